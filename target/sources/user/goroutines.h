/* Copies what an unwinder needs of a Go thread beside the stack that it is on: its other stack, and
 * the runtime's records that lead there. See kernel-bpf/go-threads.h. */
#pragma once

#include "target/stream/compose.h"

/* Whether the ELF file whose start is mapped at `address` has Go's build id. */
bool bc_goroutines_are_in_file(uint32_t tid, uint64_t address);

/* `stack` has the registers and the copy of a thread that stands still. Writes BcStackPieces to
 * `pieces`, which is aligned for them, and returns how many bytes they take. */
size_t bc_goroutines_copy(uint32_t tid, const BcTakenStack *stack, void *pieces, size_t room_bytes);
