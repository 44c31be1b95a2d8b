/* The project's GError domain. A message says what failed and why; any further lines, indented by
 * two spaces, say what to do. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BC_ERROR (bc_error_quark())

typedef enum {
    BC_ERROR_FAILED,
    BC_ERROR_USAGE,
    BC_ERROR_CANCELLED,
    BC_ERROR_PERMISSION,
    BC_ERROR_NOT_FOUND,
    BC_ERROR_EMPTY,   /* a file of no bytes */
    BC_ERROR_FOREIGN, /* a file of another kind */
    BC_ERROR_NEWER,   /* a report that needs a later release */
    BC_ERROR_CUT,     /* a report that ends before anything can be shown */
    BC_ERROR_DAMAGED,
} BcError;

GQuark bc_error_quark(void);

/* Sets `error` and returns false. */
bool bc_fail(GError **error, BcError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, with the code taken from `errnum` and its description appended. */
bool bc_fail_errno(GError **error, int errnum, const char *format, ...) G_GNUC_PRINTF(3, 4);
