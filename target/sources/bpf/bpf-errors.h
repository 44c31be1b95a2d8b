/* Turns a failure of libbpf into a refusal. */
#pragma once

#include "target/sources/refusal.h"

/* Keeps libbpf's warnings off the terminal, for bc_bpf_errors_fail() to quote. With
 * BPFCOLLECT_DEBUG in the environment, all that libbpf says is printed. */
void bc_bpf_errors_capture(void);

/* `action` completes "cannot ...". Returns false. */
bool bc_bpf_errors_fail(GError **error, int errnum, const char *action);
