/* A traced process's memory and mappings.
 *
 * Nothing tells a tracer of a new mapping, so /proc is read again whenever there may be one. New
 * code cannot run without a page fault, and that is the sign. */
#pragma once

#include "target/sources/user/outbox.h"

typedef struct BcImage BcImage;

BcImage *bc_image_new(uint32_t pid, BcOutbox *outbox);
void bc_image_free(BcImage *self);

/* One of its threads has had a page fault. */
void bc_image_suspect(BcImage *self);

/* Whether to refresh while the thread is still held, as what it runs may be gone soon after. */
bool bc_image_is_urgent(const BcImage *self, uint64_t pc);

/* Reports new executable mappings, as of `time_ns`. Unless `is_urgent`, it does so only on
 * suspicion and for a bounded share of the time. Returns whether they replaced other code. */
bool bc_image_refresh(BcImage *self, uint32_t tid, uint32_t cpu, int64_t time_ns, bool is_urgent);

/* Whether it is known to unload code, and may have done so since it was last refreshed. */
bool bc_image_is_in_doubt(const BcImage *self);

/* Whether it has reported a file that is named like a Python, since this was last asked. */
bool bc_image_take_python_hint(BcImage *self);

bool bc_image_has_go(const BcImage *self);

bool bc_image_is_64_bit(const BcImage *self);

/* Reads from `sp` to the end of its stack, or `room_bytes`. Returns how many bytes it read. */
size_t bc_image_read_stack(const BcImage *self, uint32_t tid, uint64_t sp, void *to,
                           size_t room_bytes);
