/* The processes and threads that are alive at the recorder's time, and their rows in the report. */
#pragma once

#include "common/format/writer.h"
#include "kernel-bpf/python-layout.h"
#include "target/jit/jit.h"
#include "target/space/address-space.h"

typedef struct BcRoster BcRoster;

typedef struct {
    uint32_t module; /* 0 for none */
    uint64_t bias;
} BcLoadedFile;

/* What pythons.h knows of a process. */
typedef struct {
    BcLoadedFile program;
    BcLoadedFile interpreter;
    struct bc_python_process place;
} BcLivePython;

typedef struct {
    uint32_t pid;
    BcProcessRow row; /* owns its text, but for the container's name */
    unsigned n_threads;
    BcHome *home;     /* its container, or NULL */
    bool is_unplaced; /* it had gone before we could see whether it was in one */
    BcAddressSpace *space;
    BcJitProcess *jit;
    uint64_t rule_space; /* its name in the rule table; 0 until a rule is added */
    bool had_code_replaced;
    bool is_in_exec; /* its registers are still those of the old image */
    BcLivePython python;
    GHashTable *threads; /* by ns_tid */
} BcLiveProcess;

typedef struct {
    uint32_t tid;
    uint32_t ns_tid; /* as it sees itself */
    BcThreadRow row; /* owns its text */
    BcLiveProcess *process;
    BcTrack *track;
    uint64_t handle; /* see BcTaskEvent */
    bool is_traced;

    /* The scheduler's. */
    BcState state;
    uint32_t cpu;
    int64_t since_ns;
    bool may_be_running; /* /proc said runnable, which it also says of a running thread */
    bool was_woken_early;
    bool was_seen_waking; /* by its switch, whose time can be just before the wake-up's */
    BcWakerRow waker;
    bool lacks_wait_stack; /* these three are of its latest wait */
    bool was_woken_by_thread;
    uint32_t lock_holder;
} BcLiveThread;

typedef void (*BcProcessEndFunc)(BcLiveProcess *process, void *data);

BcRoster *bc_roster_new(BcWriter *writer);
void bc_roster_free(BcRoster *self);

/* It is called just before a process is ended. */
void bc_roster_watch_ends(BcRoster *self, BcProcessEndFunc func, void *data);

BcLiveProcess *bc_roster_process(const BcRoster *self, uint32_t pid);
BcLiveThread *bc_roster_thread(BcRoster *self, uint32_t tid);
BcLiveThread *bc_roster_thread_within(const BcLiveProcess *process, uint32_t ns_tid);

/* Copies, so that the caller may end threads as it goes. */
GPtrArray *bc_roster_list_processes(const BcRoster *self);
GPtrArray *bc_roster_list_threads(const BcRoster *self);

/* It starts as a copy of `parent`, which may be NULL. One that had the same pid is ended. Change
 * its `row` as needed: the row is written with its first thread. */
BcLiveProcess *bc_roster_add_process(BcRoster *self, uint32_t pid, const BcLiveProcess *parent);
BcLiveThread *bc_roster_add_thread(BcRoster *self, BcLiveProcess *process, uint32_t tid,
                                   uint32_t ns_tid, const char *name);

/* 0, for one that is not known, changes nothing. */
void bc_roster_set_ns_tid(BcLiveThread *thread, uint32_t ns_tid);

/* A process ends with its last thread. */
void bc_roster_end_thread(BcRoster *self, BcLiveThread *thread);

/* A process has the name of its leader. */
void bc_roster_rename(BcRoster *self, BcLiveThread *thread, const char *name);
void bc_roster_set_command(BcRoster *self, BcLiveProcess *process, const char *command);

/* NULL changes nothing: no process leaves its container. */
void bc_roster_set_home(BcRoster *self, BcLiveProcess *process, BcHome *home);

/* The thread has made an exec and so replaced its leader. Events now call it `tid`. */
void bc_roster_promote(BcRoster *self, BcLiveThread *thread, uint32_t tid);

/* An id as the report shows it: 0 for one that is hidden from us. */
uint32_t bc_roster_shown_id(uint32_t id);
