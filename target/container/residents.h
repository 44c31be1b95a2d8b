/* Which container each recorded process lives in. Any thread may call any of this.
 *
 * A process may be gone by the time that its events are read, and its container too. So a
 * container's name and root folder are taken at the first sight of it, and kept. The container that
 * the collector itself is in counts as none. */
#pragma once

#include "target/container/container.h"

#include <stdint.h>

typedef struct BcResidents BcResidents;

/* A container, for as long as anything refers to it. */
typedef struct BcHome BcHome;

BcResidents *bc_residents_new(void);
void bc_residents_free(BcResidents *self);

/* Returns a reference, or NULL for a process that is in no container or `has_gone`. */
BcHome *bc_residents_locate(BcResidents *self, uint32_t pid, bool *has_gone);

/* Returns a reference. With `is_sole`, the recording can reach no other container than this. */
BcHome *bc_residents_introduce(BcResidents *self, const BcContainer *container, bool is_sole);

/* Returns a reference to that sole container, or NULL. */
BcHome *bc_residents_sole_home(BcResidents *self);

BcHome *bc_home_ref(BcHome *self);
void bc_home_unref(BcHome *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcHome, bc_home_unref)

const char *bc_home_label(const BcHome *self);

/* Its root folder, which the home owns; or -1 where no process has been seen in it yet. Each call
 * tries again. */
int bc_home_root_fd(BcHome *self);

/* Whether it is known to number its processes itself. */
bool bc_home_has_own_pids(BcHome *self);
