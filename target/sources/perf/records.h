/* The records of a perf ring, decoded. It does no I/O and trusts no length. */
#pragma once

#include "target/stream/event.h"
#include "target/unwind/arch.h"

#include <linux/perf_event.h>

/* Every event has these, so that any record can be placed before its event is known. */
#define BC_PERF_COMMON_SAMPLE_TYPE (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* What an event is for. */
typedef enum {
    BC_PERF_LIVES, /* forks, exits, names, mappings and switches; a sample shows only who runs */
    BC_PERF_SAMPLES,
    BC_PERF_WAIT_STACKS,
    BC_PERF_WAKER_STACKS, /* the value is the woken thread */
    BC_PERF_N_TASK_ROLES,

    /* Tracepoints on whole CPUs, without stacks. */
    BC_PERF_LEAVING = BC_PERF_N_TASK_ROLES, /* the value is the state; its switch follows */
    BC_PERF_WAKING,
    BC_PERF_TIMER_EXIT,
    BC_PERF_TIMER_ENTRY,
    BC_PERF_IRQ_EXIT,
    BC_PERF_IRQ_ENTRY, /* this and the next two have a number as their value */
    BC_PERF_SOFTIRQ_ENTRY,
    BC_PERF_SOFTIRQ_RAISE,
    BC_PERF_N_ROLES,
} BcPerfRole;

/* Where a number lies in a tracepoint's data. */
typedef struct {
    uint16_t offset;
    uint16_t bytes; /* at most 8; 0 for none */
} BcPerfField;

/* What the samples of one event hold. */
typedef struct {
    BcPerfRole role;
    uint64_t sample_type;
    const BcArch *arch;
    BcPerfField flags, host_tid, value;
    bool is_of_cgroup;
} BcPerfLayout;

typedef enum {
    BC_PERF_RECORD_IGNORED,
    BC_PERF_RECORD_SAMPLE,
    BC_PERF_RECORD_SWITCH_IN, /* of one task. A CPU's switch-out names the next thread itself */
    BC_PERF_RECORD_SWITCH_OUT,
    BC_PERF_RECORD_FORK,
    BC_PERF_RECORD_EXIT,
    BC_PERF_RECORD_RENAME,
    BC_PERF_RECORD_EXEC,
    BC_PERF_RECORD_MAPPING,
    BC_PERF_RECORD_KERNEL_CODE,
    BC_PERF_RECORD_LOST, /* the value is how many records */
    BC_PERF_RECORD_THROTTLE,

    /* The kernel does not write these. A loss's value is its count, and `end_ns` its end. */
    BC_PERF_RECORD_LOSS,
    BC_PERF_RECORD_LOSS_OVER,
    BC_PERF_RECORD_PYTHON, /* a BcPythonTrace, read from the time in the value to its own */
} BcPerfRecordKind;

typedef struct {
    BcRegisters registers;
    bool has_registers;
    bool is_32_bit;
    uint32_t n_kernel, n_user;
    uint32_t copy_bytes;
    uint64_t words[]; /* the kernel's frames, the user's, and the copy of the stack from its sp */
} BcPerfStack;

/* Ids are those of our pid namespace: 0 for the idle task and for one outside the namespace, and
 * this for one that has been reaped. */
#define BC_PERF_TID_GONE UINT32_MAX

typedef struct {
    int64_t time_ns;
    uint64_t event_id;
    uint8_t kind; /* BcPerfRecordKind */
    uint8_t role; /* BcPerfRole */
    uint8_t trace_flags;
    bool is_in_user;
    bool was_preempted;
    bool is_asleep;                /* of a reading, where /proc was asked */
    bool is_of_cgroup;             /* from an event on one */
    uint32_t pid, tid;             /* the task that was running */
    uint32_t host_tid;             /* the same, as a tracepoint knows it */
    uint32_t other_pid, other_tid; /* the one that is forked, renamed or switched to */
    uint64_t value;
    int64_t end_ns;

    /* To be freed: a sample's BcPerfStack, a new name, or for mappings and kernel code the
     * kernel's own record, checked so that side-band.h can take it. May be NULL. */
    void *payload;
} BcPerfRecord;

/* The id of the event that wrote the record, or 0. */
uint64_t bc_perf_record_event_id(const void *data, size_t bytes);

/* Returns false, and leaves nothing to free, for a record that is malformed or of no interest. */
bool bc_perf_record_parse(const void *data, size_t bytes, const BcPerfLayout *layout,
                          BcPerfRecord *record);

/* Returns the path of a mapping, which lasts as long as the payload. */
const char *bc_perf_record_mapping(const BcPerfRecord *record, uint64_t *start, uint64_t *end);

/* The registers that a sample must be asked for. */
uint64_t bc_perf_register_mask(const BcArch *arch);
