/* Chooses the back end, by trying each one's real calls: bpf, perf, user-mode samples with BPF's
 * switches, user. No version and no sysctl has a say.
 *
 * perf goes before the pair even where it is held to user code, and so has no wakers: samples come
 * first, and its own do not stop the program. */
#pragma once

#include "target/sources/source.h"

#define BC_N_BACKENDS (BC_BACKEND_USER + 1)

typedef struct {
    BcBackend asked;
    BcSource *source;                /* NULL where none can run */
    GError *refusals[BC_N_BACKENDS]; /* of those that were tried and cannot run */
    GError *pair_refusal;
} BcChoice;

/* Fails only where the options are at fault. findings.h explains a choice with no source. */
bool bc_choice_make(BcChoice *self, BcBackend asked, const BcSourceOptions *options,
                    GError **error);

void bc_choice_clear(BcChoice *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BcChoice, bc_choice_clear)

const char *bc_backend_name(BcBackend backend);

/* Whether any of its stacks can hold the kernel's addresses, which need /proc/kallsyms. */
bool bc_choice_sees_kernel(const BcChoice *self);
