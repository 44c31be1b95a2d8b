/* The processes that --pid names. They are only watched, never signalled. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct BcAttach BcAttach;

/* Each of `lists` is pids with commas between them. A thread's id stands for its process. */
BcAttach *bc_attach_new(const GPtrArray *lists, GError **error);
void bc_attach_free(BcAttach *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcAttach, bc_attach_free)

uint32_t bc_attach_first_pid(const BcAttach *self);

/* The processes that were named, as uint32_t. */
GArray *bc_attach_pids(const BcAttach *self);

/* Such as "process 812 (redis-server)". */
const char *bc_attach_description(const BcAttach *self);

/* The pids, as uint32_t, of those that still run and of their descendants, less our own. */
GArray *bc_attach_tree(BcAttach *self);

bool bc_attach_all_have_exited(BcAttach *self);
