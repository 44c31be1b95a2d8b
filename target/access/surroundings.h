/* What bears on this process's right to record: its capabilities, the kernel's settings, filters
 * and the container around it.
 *
 * They never decide what is tried. They only explain a refusal (cause.h) and shape its fix
 * (remedy.h). Gathering them changes nothing. */
#pragma once

#include "target/sources/source.h"

/* The kernel's numbers, since older headers lack the last two. */
#define BC_CAP_IPC_LOCK (UINT64_C(1) << 14)
#define BC_CAP_SYS_PTRACE (UINT64_C(1) << 19)
#define BC_CAP_SYS_ADMIN (UINT64_C(1) << 21)
#define BC_CAP_SYSLOG (UINT64_C(1) << 34)
#define BC_CAP_PERFMON (UINT64_C(1) << 38)
#define BC_CAP_BPF (UINT64_C(1) << 39)

#define BC_NO_SYSCTL INT32_MIN
#define BC_UNLIMITED UINT64_MAX

typedef enum {
    BC_ENGINE_NONE,
    BC_ENGINE_DOCKER,
    BC_ENGINE_PODMAN,
    BC_ENGINE_LXC,
    BC_ENGINE_KUBERNETES,
    BC_ENGINE_OTHER,
} BcEngine;

/* How far a system call gets. */
typedef enum {
    BC_REACH_KERNEL,
    BC_REACH_FILTERED, /* by seccomp */
    BC_REACH_ABSENT,   /* the kernel was built without it */
} BcReach;

/* How bpfcollect was run, so that a fix can run it again. */
typedef struct {
    const char *name;        /* "profile" */
    char *const *args;       /* ends with NULL */
    bool launches_as_caller; /* so that under sudo it would need --run-as */
    bool sets_variables;     /* whose values must stay out of the report */

    /* For a server: the name that its client was run by, and the host that it gave ssh. Or NULL. */
    const char *client;
    const char *ssh_host;
} BcInvocation;

typedef struct {
    uint32_t uid;
    char *user; /* as --run-as takes it */
    uint64_t effective_caps;
    uint64_t bounding_caps;
    bool in_user_namespace;
    bool has_no_new_privs;
    bool has_seccomp;
    BcEngine engine;
    uint64_t memlock_bytes;
    uint64_t memlock_hard_bytes;
    unsigned n_cpus;

    BcReach bpf;
    BcReach perf;
    BcReach ptrace;

    int paranoid;
    bool paranoid_forbids_all; /* as Debian's and Ubuntu's kernels do, above 2 */
    int kptr_restrict;
    int yama_scope;
    int unprivileged_bpf_disabled;
    bool is_locked_down; /* for confidentiality; integrity takes nothing that we use */

    bool predates_cap_bpf; /* Linux 5.8, which also brought BPF's ring buffer */
    bool bpf_locks_memory; /* before Linux 5.11 */
    bool lacks_tracing;
    bool lacks_tracefs_mount;
    bool lacks_pmu;

    /* Of the processes to record, the first that has an obstacle of its own. */
    struct {
        uint32_t pid;
        bool is_foreign; /* another user's */
        bool is_undumpable;
        uint32_t tracer_pid;
    } target;

    /* The invocation, quoted for a shell. */
    char *command;
    char *command_for_root;
    char *private_words; /* the end of both, where a report must not hold it; or NULL */
    bool is_served;      /* so that --sudo gives root, and `command_for_root` has it */
    char *ssh;           /* what runs a further command on this machine; or NULL */
} BcSurroundings;

void bc_surroundings_gather(BcSurroundings *self, const BcInvocation *invocation);
void bc_surroundings_look_at_targets(BcSurroundings *self, const BcSourceOptions *options);
void bc_surroundings_clear(BcSurroundings *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BcSurroundings, bc_surroundings_clear)

/* Those of `wanted` that `held` does not give. CAP_SYS_ADMIN stands in for CAP_PERFMON and CAP_BPF.
 */
uint64_t bc_caps_missing(uint64_t wanted, uint64_t held);

/* The names of the BC_CAP_ ones among `caps`, each after `prefix`, with `separator` between. */
char *bc_caps_join(uint64_t caps, const char *prefix, const char *separator);

/* The capabilities that count. In a user namespace only CAP_SYS_PTRACE does. */
uint64_t bc_surroundings_caps(const BcSurroundings *self);

/* Such as "Docker", or NULL for none. */
const char *bc_engine_name(BcEngine engine);
