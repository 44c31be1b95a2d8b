/* What every back end is to the capture: a source of events, and an account of what it lacks.
 *
 * A back end's struct starts with a BcSource. Its constructor makes every call that can be refused
 * and records nothing, so a source that exists will work, and `status` can ask it what it has. The
 * constructor fails with a refusal (refusal.h), or with BC_ERROR_USAGE where no other back end
 * should be tried. Call it, and all else here, from the main thread. */
#pragma once

#include "target/sources/refusal.h"
#include "target/stream/live-source.h"
#include "target/stream/stream.h"
#include "target/subject/cgroup.h"

#define BC_DEFAULT_SAMPLE_HZ 999

/* With no samples, a slow timer still finds the threads that run without ever switching. */
#define BC_PRESENCE_HZ 20

typedef enum {
    BC_BACKEND_AUTO,
    BC_BACKEND_BPF,
    BC_BACKEND_PERF,
    BC_BACKEND_USER,
} BcBackend;

typedef struct {
    enum bc_scope sample_scope;
    enum bc_scope switch_scope;
    enum bc_backtrace backtrace;
    uint32_t sample_hz; /* 0 for the back end's default */
    bool wants_cycles;  /* where there is no PMU the source uses the clock, and says that it lacks
                           one */

    /* Our child, held before its exec, at which it joins the tree; or 0. */
    uint32_t launch_pid;

    /* Or the running processes that the user named, as uint32_t, to check the right to record them.
     * They and their descendants are given to add_root() later. */
    const GArray *targets;

    /* Cgroups may be added to the tree, alone or beside either of those. */
    bool follows_cgroup;
} BcSourceOptions;

/* What a source that runs may still lack. */
typedef enum {
    BC_ABILITY_KERNEL_FRAMES,
    BC_ABILITY_SWITCHES, /* every one, traced and not sampled */
    BC_ABILITY_WAIT_STACKS,
    BC_ABILITY_WAKERS,
    BC_ABILITY_CYCLES,     /* tried only where they are wanted */
    BC_ABILITY_FULL_RINGS, /* locked memory allowed rings of the usual size */
    BC_N_ABILITIES,
} BcAbility;

typedef struct BcSource BcSource;

typedef struct {
    /* Adds a running process to the tree, before or after start(). It may have gone. */
    void (*add_root)(BcSource *self, uint32_t pid);

    bool (*start)(BcSource *self, GError **error);

    /* Adds all that has happened so far, and returns how long the next drain can wait. */
    int64_t (*drain)(BcSource *self, BcStream *stream);

    /* Lets go of the target. It may be called twice, or without a start. */
    void (*stop)(BcSource *self);

    void (*free)(BcSource *self);

    /* These two may be NULL, and are for after start(). */

    /* From now on, a process that runs in the cgroup or below it joins the tree. Returns false
     * where the source cannot see that, and newcomers must be given to add_root(). */
    bool (*follow_cgroup)(BcSource *self, const BcCgroup *cgroup);

    /* Being in a cgroup is not to bring this process, or its later children, into the tree. */
    void (*keep_out)(BcSource *self, uint32_t pid);
} BcSourceMethods;

struct BcSource {
    const BcSourceMethods *methods;
    BcLiveSource live;
    int fd; /* readable when a drain should not wait for its time */

    /* It signals itself often, and any signal wakes a thread that polls a signalfd. So that is left
     * out of the wait between drains, which the source keeps short. */
    bool raises_signals;

    /* Set by a drain, where the source dates events back: more may come from this time on. */
    int64_t open_since_ns;

    const char *backend;      /* of the samples: "bpf", "perf" or "user" */
    const char *sched_source; /* the same, or "none" */
    uint32_t sample_hz;
    bool uses_cycles;

    /* Why it lacks each, or NULL. An error that is no refusal means that this back end never has
     * it. The source owns them. */
    GError *lacks[BC_N_ABILITIES];
};

/* The clock of the events. Any thread may call it. */
int64_t bc_source_now_ns(const BcSource *self);

void bc_source_free(BcSource *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcSource, bc_source_free)

/* Raises an RLIMIT_ as far as anyone may. The command is forked by then, with the old limit. */
void bc_source_raise_limit(int resource);
