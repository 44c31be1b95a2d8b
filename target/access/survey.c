#include "target/access/survey.h"

#include "common/symbols/kallsyms.h"
#include "target/sources/perf/perf-event.h"
#include "target/subject/launch.h"
#include "target/subject/procfs.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

static bool check_reach(BcSurvey *self, BcCheck check, const BcSourceOptions *options,
                        BcChoice *choice, GError **error)
{
    bc_surroundings_look_at_targets(&self->around, options);
    if (!bc_choice_make(choice, BC_BACKEND_AUTO, options, error))
        return false;
    bc_findings_add_reach(&self->findings, check, choice, &self->around);
    return true;
}

static bool check_command(BcSurvey *self, uint32_t pid, GError **error)
{
    const BcSourceOptions options = {
        BC_SCOPE_TREE, BC_SCOPE_TREE, BC_BACKTRACE_RULES, .wants_cycles = true, .launch_pid = pid,
    };
    g_auto(BcChoice) choice = {0};
    if (!check_reach(self, BC_CHECK_OWN_PROCESSES, &options, &choice, error))
        return false;

    g_autoptr(GError) names_error = NULL;
    if (bc_choice_sees_kernel(&choice))
        bc_kallsyms_free(bc_kallsyms_load(BC_KALLSYMS_PATH, &names_error));
    bc_findings_add_abilities(&self->findings, &choice, &options, names_error, &self->around);
    if (choice.source) {
        self->backend = g_strdup(choice.source->backend);
        self->sched_source = g_strdup(choice.source->sched_source);
    }
    if (choice.refusals[BC_BACKEND_BPF])
        self->why_not_bpf =
            bc_cause_of_refusal(choice.refusals[BC_BACKEND_BPF], &self->around).text;
    return true;
}

/* The child is never released, and exits once the launch is freed. */
static bool check_held_child(BcSurvey *self, GError **error)
{
    BcLaunch *launch = bc_launch_new((char *[]){"true", NULL}, &(BcLaunchSetting){0}, error);
    if (!launch)
        return false;
    const uint32_t pid = bc_launch_pid(launch);
    const bool is_checked = check_command(self, pid, error);
    bc_launch_free(launch);
    TEMP_FAILURE_RETRY(waitpid((pid_t)pid, NULL, 0));
    return is_checked;
}

static bool check_scope(BcSurvey *self, BcCheck check, enum bc_scope scope, const GArray *targets,
                        GError **error)
{
    if (!bc_procfs_is_ours()) {
        bc_findings_add_foreign_proc(&self->findings, check);
        return true;
    }
    const BcSourceOptions options = {scope, scope, BC_BACKTRACE_RULES, .targets = targets};
    g_auto(BcChoice) choice = {0};
    return check_reach(self, check, &options, &choice, error);
}

static void check_branches(BcSurvey *self)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_HARDWARE,
        .config = PERF_COUNT_HW_CPU_CYCLES,
        .sample_period = 1000000,
        .sample_type = PERF_SAMPLE_BRANCH_STACK,
        .branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    g_autoptr(GError) refusal = NULL;
    const int fd = bc_perf_event_open(&attr, 0, -1);
    if (fd < 0)
        bc_refuse(&refusal, BC_CALL_PERF_BRANCHES, errno, "cannot ask for branch records");
    else
        close(fd);
    bc_findings_add_branches(&self->findings, refusal, &self->around);
}

bool bc_survey_make(BcSurvey *self, const BcInvocation *invocation, uint32_t bystander_pid,
                    GError **error)
{
    *self = (BcSurvey){0};
    bc_surroundings_gather(&self->around, invocation);
    check_branches(self);
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_val(targets, bystander_pid);
    return check_held_child(self, error) &&
           check_scope(self, BC_CHECK_RUNNING_PROCESSES, BC_SCOPE_TREE, targets, error) &&
           check_scope(self, BC_CHECK_SYSTEM_WIDE, BC_SCOPE_SYSTEM, NULL, error);
}

void bc_survey_clear(BcSurvey *self)
{
    bc_surroundings_clear(&self->around);
    bc_findings_clear(&self->findings);
    g_clear_pointer(&self->backend, g_free);
    g_clear_pointer(&self->sched_source, g_free);
    g_clear_pointer(&self->why_not_bpf, g_free);
}
