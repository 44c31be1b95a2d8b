/* What the windows before an excerpt leave to its first one: the threads' states, the waits that
 * are open, and which threads and processes have gone. */
#pragma once

#include "common/format/summary.h"

typedef struct BcPrelude BcPrelude;

BcPrelude *bc_prelude_new(void);
void bc_prelude_free(BcPrelude *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcPrelude, bc_prelude_free)

/* Takes in the payload of a chunk. Give those of the excerpt's first epoch, in order, up to its
 * first window. */
bool bc_prelude_add(BcPrelude *self, GBytes *payload, GError **error);

/* Call it after the last of them. */
void bc_prelude_finish(BcPrelude *self);

bool bc_prelude_thread_has_gone(const BcPrelude *self, uint32_t id);
bool bc_prelude_process_has_gone(const BcPrelude *self, uint32_t id);

/* Makes the next window and its BcWaitRow stand alone: each live thread gets an opening, and each
 * open wait a change at the window's start. */
void bc_prelude_open_window(BcPrelude *self, BcWindowRows *window, GArray *waits);
