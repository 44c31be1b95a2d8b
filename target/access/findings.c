#include "target/access/findings.h"

#include <string.h>

const BcCheckWords *bc_check_words(BcCheck check)
{
    static const BcCheckWords words[BC_N_CHECKS] = {
        {"own_processes", "Own processes", "a command, with its threads and children",
         "a command cannot be recorded"},
        {"running_processes", "Running processes", "with --pid",
         "--pid fails, even on your own processes"},
        {"system_wide", "The whole system", "with --system-wide", "--system-wide fails"},
        {"kernel_frames", "Kernel frames", "samples go on into the kernel",
         "samples do not show what the kernel was doing"},
        {"kernel_names", "Kernel names", "the kernel's functions are named",
         "the kernel's functions are not named"},
        {"switches", "Switches", "when each thread ran, waited or was preempted",
         "threads' states are sampled; short waits are missed"},
        {"wait_stacks", "Wait stacks", "where each thread blocked",
         "not every wait shows where it blocked"},
        {"wakers", "Wakers", "who ended each wait", "waits do not show who ended them"},
        {"hardware_events", "Hardware events", "with --event cycles",
         "--event cycles uses the clock instead"},
        {"branch_records", "Branch records", "the CPU has them; bpfcollect does not record them",
         "no loss: bpfcollect does not record them"},
        {"locked_memory", "Locked memory", "enough for this back end's buffers",
         "small buffers, so a burst may lose events"},
    };
    return &words[check];
}

static void pass(BcFindings *self, BcCheck check)
{
    self->checks[check] = (BcFinding){.is_made = true, .ok = true};
}

/* For what no permission changes. */
static const char *advice_for(BcCauseKind kind)
{
    switch (kind) {
    case BC_CAUSE_KERNEL:
        return "it takes another kernel";
    case BC_CAUSE_HARDWARE:
        return "in a virtual machine, switch on the hypervisor's virtual PMU";
    case BC_CAUSE_LOCKDOWN:
        return "boot with lockdown=integrity";
    case BC_CAUSE_YAMA:
        return "start with a lower kernel.yama.ptrace_scope, which takes a reboot";
    case BC_CAUSE_TARGET:
        return "record it once no debugger holds it";
    case BC_CAUSE_SECURITY_MODULE:
        return "look for the denial in the kernel's log or the audit log";
    case BC_CAUSE_BACKEND:
        return "leave out --backend";
    default:
        return NULL;
    }
}

/* Takes `cause`. */
static void fail(BcFindings *self, BcCheck check, BcCause cause, unsigned needs,
                 const BcSurroundings *around)
{
    BcRemedy remedy = bc_remedy_find(needs, around);
    if (!remedy.kind && advice_for(cause.kind))
        remedy = (BcRemedy){BC_REMEDY_MANUAL, g_strdup(advice_for(cause.kind))};
    self->checks[check] = (BcFinding){true, false, cause, needs, remedy};
}

static bool target_is_closed(const BcSurroundings *around)
{
    return around->target.is_foreign || around->target.is_undumpable;
}

static unsigned needs_of_backend(BcBackend backend, BcCheck check, const BcChoice *choice,
                                 const BcSurroundings *around)
{
    const GError *refusal = choice->refusals[backend];
    const unsigned target = target_is_closed(around) ? BC_NEED_TARGET : 0;
    const unsigned memory =
        refusal && bc_refusal_call(refusal) == BC_CALL_PERF_RING ? BC_NEED_LOCKED_MEMORY : 0;
    if (backend == BC_BACKEND_BPF)
        return BC_NEED_BPF | BC_NEED_WIDE_EVENTS | target | memory;
    if (backend == BC_BACKEND_PERF)
        return (check == BC_CHECK_SYSTEM_WIDE ? BC_NEED_WIDE_EVENTS : BC_NEED_OWN_EVENTS) | target |
               memory;
    const bool yama_objects = around->yama_scope == 1 && check == BC_CHECK_RUNNING_PROCESSES;
    return BC_NEED_PTRACE | (yama_objects ? BC_NEED_TARGET : target);
}

/* The one that asks for least, of those that a permission can make run. */
static BcBackend nearest_backend(BcCheck check, const BcChoice *choice,
                                 const BcSurroundings *around)
{
    if (choice->asked)
        return choice->asked;
    const bool can_trace = check != BC_CHECK_SYSTEM_WIDE && around->yama_scope < 3 &&
                           around->ptrace == BC_REACH_KERNEL && !around->target.tracer_pid;
    return can_trace ? BC_BACKEND_USER : BC_BACKEND_PERF;
}

/* Returns `first`, with `second` after it unless that says the same. It takes both. */
static BcCause join_causes(BcCause first, BcCause second)
{
    g_autofree char *head = first.text;
    g_autofree char *tail = second.text;
    first.text = g_str_equal(head, tail) ? g_strdup(head) : g_strconcat(head, "; ", tail, NULL);
    return first;
}

/* Only the refusals that a fix would address: perf asks for less than bpf, and user never records
 * the whole system. */
static BcCause cause_of_no_source(BcCheck check, const BcChoice *choice,
                                  const BcSurroundings *around)
{
    if (choice->asked)
        return bc_cause_of_refusal(choice->refusals[choice->asked], around);
    const BcCause perf = bc_cause_of_refusal(choice->refusals[BC_BACKEND_PERF], around);
    if (check == BC_CHECK_SYSTEM_WIDE)
        return perf;
    return join_causes(bc_cause_of_refusal(choice->refusals[BC_BACKEND_USER], around), perf);
}

void bc_findings_add_reach(BcFindings *self, BcCheck check, const BcChoice *choice,
                           const BcSurroundings *around)
{
    if (choice->source) {
        pass(self, check);
        return;
    }
    const BcBackend nearest = nearest_backend(check, choice, around);
    const BcCause cause = cause_of_no_source(check, choice, around);
    const bool is_hopeless =
        choice->asked && (cause.kind == BC_CAUSE_KERNEL || cause.kind == BC_CAUSE_LOCKDOWN ||
                          cause.kind == BC_CAUSE_UNKNOWN);
    fail(self, check, cause, is_hopeless ? 0 : needs_of_backend(nearest, check, choice, around),
         around);
}

void bc_findings_add_foreign_proc(BcFindings *self, BcCheck check)
{
    self->checks[check] = (BcFinding){
        .is_made = true,
        .cause = {BC_CAUSE_PROC, g_strdup(BC_FOREIGN_PROC_CAUSE)},
        .remedy = {BC_REMEDY_MANUAL, g_strdup(BC_FOREIGN_PROC_ADVICE)},
    };
}

/* A back end that never has the ability lacks it because a better one was refused. */
static BcCause cause_of_lack(const GError *lack, const BcChoice *choice,
                             const BcSurroundings *around)
{
    if (lack && bc_refusal_call(lack))
        return bc_cause_of_refusal(lack, around);
    const GError *refusal = choice->refusals[BC_BACKEND_PERF] ?: choice->refusals[BC_BACKEND_BPF];
    if (refusal)
        return bc_cause_of_refusal(refusal, around);
    return (BcCause){BC_CAUSE_BACKEND, g_strdup_printf("--backend %s cannot record that",
                                                       bc_backend_name(choice->asked))};
}

static bool bpf_is_hopeless(const BcChoice *choice, const BcSurroundings *around)
{
    if (!choice->refusals[BC_BACKEND_BPF])
        return choice->asked != BC_BACKEND_AUTO;
    const BcCause cause = bc_cause_of_refusal(choice->refusals[BC_BACKEND_BPF], around);
    g_free(cause.text);
    return cause.kind == BC_CAUSE_KERNEL || cause.kind == BC_CAUSE_SECURITY_MODULE;
}

static void add_ability(BcFindings *self, BcCheck check, BcAbility ability, const BcChoice *choice,
                        const BcSurroundings *around)
{
    const GError *lack = choice->source ? choice->source->lacks[ability] : NULL;
    if (choice->source && !lack) {
        pass(self, check);
        return;
    }
    /* A refusal that came first may hide a cause that would remain after its fix. */
    BcCause cause = {0};
    if (ability == BC_ABILITY_CYCLES && around->lacks_pmu)
        cause = bc_cause_of_no_pmu();
    else if (ability == BC_ABILITY_WAKERS)
        cause = bc_cause_of_no_tracepoints(around);
    const bool pair_has_it = ability != BC_ABILITY_KERNEL_FRAMES && ability != BC_ABILITY_CYCLES;
    if (!cause.text && pair_has_it && choice->source && choice->pair_refusal)
        cause = bc_cause_of_refusal(choice->pair_refusal, around);
    if (!cause.text)
        cause = cause_of_lack(lack, choice, around);

    const bool is_lasting = cause.kind == BC_CAUSE_BACKEND || cause.kind == BC_CAUSE_HARDWARE;
    const unsigned needs = bc_remedy_needs_of(ability, bpf_is_hopeless(choice, around), around);
    fail(self, check, cause, is_lasting ? 0 : needs, around);
}

static void add_kernel_names(BcFindings *self, const BcChoice *choice, const GError *names_error,
                             const BcSurroundings *around)
{
    const BcFinding *frames = &self->checks[BC_CHECK_KERNEL_FRAMES];
    if (bc_choice_sees_kernel(choice) && !names_error) {
        pass(self, BC_CHECK_KERNEL_NAMES);
    } else if (bc_choice_sees_kernel(choice)) {
        fail(self, BC_CHECK_KERNEL_NAMES, bc_cause_of_no_kernel_names(names_error, around),
             BC_NEED_KERNEL_NAMES, around);
    } else if (frames->is_made) {
        const BcCause cause = {frames->cause.kind, g_strdup(frames->cause.text)};
        fail(self, BC_CHECK_KERNEL_NAMES, cause,
             frames->needs && cause.kind != BC_CAUSE_KERNEL ? frames->needs | BC_NEED_KERNEL_NAMES
                                                            : 0,
             around);
    }
}

/* Too little locked memory shrinks a back end's rings, or else keeps it from running. */
static void add_locked_memory(BcFindings *self, const BcChoice *choice,
                              const BcSurroundings *around)
{
    const GError *const errors[] = {
        choice->source ? choice->source->lacks[BC_ABILITY_FULL_RINGS] : NULL,
        choice->refusals[BC_BACKEND_PERF],
    };
    if (errors[0] || (errors[1] && bc_refusal_call(errors[1]) == BC_CALL_PERF_RING))
        fail(self, BC_CHECK_LOCKED_MEMORY, bc_cause_of_refusal(errors[0] ?: errors[1], around),
             BC_NEED_LOCKED_MEMORY, around);
    else
        pass(self, BC_CHECK_LOCKED_MEMORY);
}

void bc_findings_add_abilities(BcFindings *self, const BcChoice *choice,
                               const BcSourceOptions *options, const GError *names_error,
                               const BcSurroundings *around)
{
    if (options->sample_scope != BC_SCOPE_NONE) {
        add_ability(self, BC_CHECK_KERNEL_FRAMES, BC_ABILITY_KERNEL_FRAMES, choice, around);
        if (options->wants_cycles)
            add_ability(self, BC_CHECK_HARDWARE_EVENTS, BC_ABILITY_CYCLES, choice, around);
    }
    if (options->switch_scope != BC_SCOPE_NONE) {
        add_ability(self, BC_CHECK_SWITCHES, BC_ABILITY_SWITCHES, choice, around);
        add_ability(self, BC_CHECK_WAIT_STACKS, BC_ABILITY_WAIT_STACKS, choice, around);
        add_ability(self, BC_CHECK_WAKERS, BC_ABILITY_WAKERS, choice, around);
    }
    add_kernel_names(self, choice, names_error, around);
    add_locked_memory(self, choice, around);
}

void bc_findings_add_branches(BcFindings *self, const GError *refusal, const BcSurroundings *around)
{
    /* It has no remedy, since nothing would be gained. */
    if (refusal)
        self->checks[BC_CHECK_BRANCH_RECORDS] = (BcFinding){
            .is_made = true,
            .cause =
                around->lacks_pmu ? bc_cause_of_no_pmu() : bc_cause_of_refusal(refusal, around),
        };
    else
        pass(self, BC_CHECK_BRANCH_RECORDS);
}

void bc_findings_clear(BcFindings *self)
{
    for (size_t i = 0; i < BC_N_CHECKS; i++) {
        g_free(self->checks[i].cause.text);
        bc_remedy_clear(&self->checks[i].remedy);
    }
    memset(self, 0, sizeof *self);
}

const char *bc_findings_detail(const BcFindings *self, BcCheck check)
{
    return self->checks[check].cause.text ?: bc_check_words(check)->gain;
}

const char *bc_findings_fix(const BcFindings *self, BcCheck check)
{
    return self->checks[check].remedy.command ?: self->checks[check].remedy.advice;
}
