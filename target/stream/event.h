/* The events that every source gives and the recorder takes.
 *
 * An event is one block of memory: the head, the member of the union that its kind names, and then
 * that member's tail. Times are the kernel's CLOCK_MONOTONIC. Ids are those of the collector's pid
 * namespace, with the marks of kernel-bpf/record.h. */
#pragma once

#include "common/format/rows.h"
#include "kernel-bpf/record.h"
#include "target/stream/python-trace.h"
#include "target/unwind/registers.h"

typedef enum {
    BC_EVENT_TASK,
    BC_EVENT_NEW_IMAGE, /* an exec has dropped the old mappings; `tid` is the pid */
    BC_EVENT_MAPPING,   /* `tid` is the pid */
    BC_EVENT_EXEC,      /* the new image is ready */
    BC_EVENT_RENAME,
    BC_EVENT_SWITCH,
    BC_EVENT_STATE, /* from a source that samples states, and sees no switches */
    BC_EVENT_WAKE,
    BC_EVENT_STACK,
    BC_EVENT_KERNEL_CODE,
    BC_EVENT_LOSS,
    BC_EVENT_LOSS_OVER,
    BC_EVENT_STACKS_LOST, /* a loss that leaves the states known */
    BC_EVENT_MAPPINGS_LOST,
    BC_EVENT_MAPPINGS_UNSEEN, /* a CPU came online, and went unwatched until now */

    /* Only while cgroups are followed. `tid` is the pid. */
    BC_EVENT_FOUND,    /* a running process has joined the tree, and may never be heard from */
    BC_EVENT_ANY_FORK, /* these two are of every process, recorded or not */
    BC_EVENT_ANY_EXIT,
} BcEventKind;

typedef struct {
    uint64_t handle; /* by which its source can find it again */
    uint32_t pid;
    uint32_t ns_tid;
    uint32_t creator_pid;
    uint32_t flags; /* enum bc_task_flags */
    char name[BC_COMM_BYTES + 1];
} BcTaskEvent;

typedef struct {
    bool is_traced;
} BcFoundEvent;

typedef struct {
    uint32_t parent_pid;
} BcForkEvent;

/* The tail is the path, with a NUL. */
typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    uint64_t device;
    uint64_t inode;
} BcMappingEvent;

/* The tail is the arguments, each with a NUL. */
typedef struct {
    uint32_t old_tid;
    uint32_t args_bytes;
    bool args_are_cut;
} BcExecEvent;

typedef struct {
    char name[BC_COMM_BYTES + 1];
} BcRenameEvent;

typedef struct {
    uint32_t next_tid;
    uint32_t left_as; /* enum bc_left_as */
} BcSwitchEvent;

typedef struct {
    uint32_t state; /* BcState */
} BcStateEvent;

/* For a waker that is not recorded, the tail is its name, with a NUL. */
typedef struct {
    uint32_t kind;   /* BcWakerKind */
    uint32_t source; /* a tid, or an interrupt's number */
    uint32_t stranger_pid;
} BcWakeEvent;

/* Stack memory. The next piece follows at a multiple of 8 bytes. */
typedef struct {
    uint64_t address;
    uint64_t bytes;
    uint8_t data[];
} BcStackPiece;

static inline size_t bc_stack_piece_size(size_t data_bytes)
{
    return sizeof(BcStackPiece) + (data_bytes + 7) / 8 * 8;
}

/* The tail is the kernel's frames, the user's, and where the walk was handed over, BcRegisters and
 * the pieces of the stack; and last any BcPythonTrace. See struct bc_stack_record. */
typedef struct {
    uint64_t space;
    uint64_t step_sum;
    uint32_t pieces_bytes;
    uint32_t python_bytes;
    uint32_t woken_tid;
    uint16_t n_kernel;
    uint16_t n_user;
    uint8_t purpose; /* enum bc_stack_purpose */
    uint8_t walk;    /* enum bc_walk */

    /* Of a thread that was stopped for it, and so is not running: how many samples it stands for.
     * Otherwise 0. */
    uint8_t held_samples;
} BcStackEvent;

/* The tail is the name, with a NUL. */
typedef struct {
    uint64_t address;
    uint32_t bytes;
    bool is_bpf;
    bool is_unloaded;
} BcKernelCodeEvent;

typedef struct {
    int64_t end_ns;
    uint64_t events;
} BcLossEvent;

typedef struct {
    int64_t time_ns;
    uint32_t bytes : 24; /* of the whole block, a multiple of 8 */
    uint32_t kind : 8;
    uint32_t tid;
    union {
        BcTaskEvent task;
        BcFoundEvent found;
        BcForkEvent fork;
        BcMappingEvent mapping;
        BcExecEvent exec;
        BcRenameEvent rename;
        BcSwitchEvent change;
        BcStateEvent state;
        BcWakeEvent wake;
        BcStackEvent stack;
        BcKernelCodeEvent kernel_code;
        BcLossEvent loss;
    };
} BcEvent;

/* The tail of `event->member`. */
#define BC_EVENT_TAIL(event, member) ((void *)(&(event)->member + 1))

static inline const uint64_t *bc_stack_event_kernel(const BcEvent *event)
{
    return BC_EVENT_TAIL(event, stack);
}

static inline const uint64_t *bc_stack_event_user(const BcEvent *event)
{
    return bc_stack_event_kernel(event) + event->stack.n_kernel;
}

static inline const BcRegisters *bc_stack_event_registers(const BcEvent *event)
{
    return (const BcRegisters *)(bc_stack_event_user(event) + event->stack.n_user);
}

static inline const uint8_t *bc_stack_event_pieces(const BcEvent *event)
{
    return (const uint8_t *)(bc_stack_event_registers(event) + 1);
}

/* NULL where the source did not look. */
static inline const BcPythonTrace *bc_stack_event_python(const BcEvent *event)
{
    const uint32_t bytes = event->stack.python_bytes;
    return bytes ? (const BcPythonTrace *)((const uint8_t *)event + event->bytes - bytes) : NULL;
}
