/* A selection in another tool's format. docs/exports.md says what each one holds.
 *
 * Events are streamed, so memory follows the number of distinct stacks and not of events. */
#pragma once

#include "common/analysis/selection.h"
#include "common/export/export-file.h"

typedef enum {
    BC_EXPORT_FOLDED,
    BC_EXPORT_PPROF,
    BC_EXPORT_PERFETTO,
    BC_EXPORT_FIREFOX,
    BC_EXPORT_SQLITE,
} BcExportType;

#define BC_EXPORT_TYPE_NAMES "folded|pprof|perfetto|firefox|sqlite"

typedef enum {
    BC_WEIGHT_CPU,
    BC_WEIGHT_WAIT,
} BcWeight;

typedef struct {
    const BcSelection *selection;
    BcWeight weight; /* the only one in folded stacks, and the first shown in pprof's */
    BcExportFile *file;
    BcProgress *progress; /* or NULL */
} BcExport;

/* It leaves the file to be finished, which is what finds a failed write. If it is cancelled, it
 * returns false with no error. */
bool bc_export_write(BcExportType type, const BcExport *export, GError **error);

/* The type that a file's ending stands for, such as .sqlite. Returns false for any other. */
bool bc_export_type_of_path(const char *path, BcExportType *type);

/* The ending that its readers expect. */
const char *bc_export_type_ending(BcExportType type);

bool bc_export_type_is_binary(BcExportType type);

/* What this type cannot hold of this report, as a message, or NULL. */
const char *bc_export_caveat(BcExportType type, const BcReport *report);
