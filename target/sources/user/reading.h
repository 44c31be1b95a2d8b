/* The kernel's accounts of one thread, from /proc, without disturbing it.
 *
 * There are three parts, from the cheapest to the dearest. Each function fills in its own part, and
 * returns false for a thread that has gone. */
#pragma once

#include "kernel-bpf/record.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    /* The clocks. A running thread's CPU time is behind by up to a scheduler tick, and a wait for a
     * CPU is counted when it ends. A kernel without schedstat gives CPU time in steps of 10 ms, and
     * no waits. */
    int64_t cpu_ns;
    int64_t queued_ns;
    uint64_t turns; /* on a CPU */

    /* The state. */
    char letter; /* as ps shows it */
    uint32_t cpu;
    uint64_t faults;
    char name[BC_COMM_BYTES + 1];

    /* The status. */
    uint64_t sleeps; /* voluntary switches, of which a ptrace stop is one */
    uint64_t caught_signals;
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t ns_tid;
} BcReading;

/* A thread's files. They stay open until closed, for as many threads as a small budget allows. */
typedef struct {
    uint32_t tid;
    int fds[3];
} BcThreadFiles;

BcThreadFiles bc_thread_files(uint32_t tid);
void bc_thread_files_close(BcThreadFiles *self);

bool bc_reading_take_clocks(BcReading *self, BcThreadFiles *files);
bool bc_reading_take_state(BcReading *self, BcThreadFiles *files);
bool bc_reading_take_status(BcReading *self, BcThreadFiles *files);

/* Whether this kernel has schedstat. */
bool bc_reading_has_fine_clocks(void);

static inline bool bc_reading_has_run_since(const BcReading *self, const BcReading *earlier)
{
    return self->turns != earlier->turns || self->cpu_ns != earlier->cpu_ns;
}

static inline bool bc_reading_is_dead(const BcReading *self)
{
    return self->letter == 'Z' || self->letter == 'X';
}
