/* What is read of a thread for one stack. The recorder unwinds it later. */
#pragma once

#include "target/python/frames/reader.h"
#include "target/sources/user/tracees.h"

#define BC_SNAPSHOT_STACK_BYTES (BC_MAX_PIECES * BC_PIECE_BYTES)

typedef struct {
    /* The caller sets these, once. */
    enum bc_backtrace backtrace;
    BcPythonTable *pythons;
    BcPythonReader *reader;

    int64_t time_ns;
    BcRegisters registers;
    bool has_stack;
    bool has_fresh_mappings;
    const BcPythonTrace *python; /* the reader's, or NULL */
    size_t stack_bytes;
    uint8_t stack[BC_SNAPSHOT_STACK_BYTES];
    size_t go_pieces_bytes;
    uint64_t go_pieces[BC_SNAPSHOT_STACK_BYTES / sizeof(uint64_t)];
    uint64_t frames[BC_MAX_USER_FRAMES];
} BcSnapshot;

/* The one place where a held thread is read. It stands still for as long as this takes, so only
 * what would not hold afterwards belongs here. Returns false if its memory is closed to us. */
bool bc_snapshot_take_held(BcSnapshot *self, const BcTracee *thread, const BcMachine *machine);

/* Reads a blocked thread, which is not disturbed. Returns false if it has run since its reading. */
bool bc_snapshot_take_sleeper(BcSnapshot *self, BcTracee *thread);

/* Reports it as that many samples, or with 0 as the stack of the thread's wait. Returns false
 * where the code that it ran is in doubt, and nothing was reported. */
bool bc_snapshot_report(BcSnapshot *self, const BcTracee *thread, unsigned samples,
                        BcOutbox *outbox);
