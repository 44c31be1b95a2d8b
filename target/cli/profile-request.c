#include "target/cli/profile-request.h"

#include <signal.h>

#define MAX_HZ 50000
#define NOT_GIVEN (-1)
#define HZ_NOT_GIVEN INT64_MIN

/* In the order of enum bc_scope. */
#define SCOPES "process-tree|system-wide|none"

/* The options whose values need more than storing. */
typedef struct {
    bool system_wide;
    int sample;
    int cpuctxsw;
    int64_t hz;
    int backtrace;
    int kill;
    int backend;
    int event;
} Choices;

static const char *contradiction_in(const BcProfileRequest *self, const Choices *choices)
{
    const BcSourceOptions *source = &self->source;
    const bool has_tree = self->command || self->pid_lists || self->cgroup;
    if (self->command && self->pid_lists)
        return "give a command or --pid, not both";
    if (self->cgroup && (self->command || self->pid_lists))
        return "give --cgroup without a command or --pid";
    if (source->sample_scope == BC_SCOPE_NONE && source->switch_scope == BC_SCOPE_NONE)
        return "with --sample none and --cpuctxsw none there is nothing to record";
    if (!has_tree &&
        (source->sample_scope == BC_SCOPE_TREE || source->switch_scope == BC_SCOPE_TREE))
        return "say what to record: a command, --pid PID, --cgroup PATH or --system-wide";
    if (self->run_as && !self->command)
        return "--run-as needs a command to run";
    if (choices->hz != HZ_NOT_GIVEN && (choices->hz < 1 || choices->hz > MAX_HZ))
        return "--sampling-frequency takes 1 to " G_STRINGIFY(MAX_HZ) " Hz";
    return NULL;
}

static void apply(BcProfileRequest *self, const Choices *choices)
{
    static const int kill_signals[] = {SIGTERM, SIGKILL, 0};
    static const enum bc_backtrace backtraces[] = {BC_BACKTRACE_RULES, BC_BACKTRACE_RULES,
                                                   BC_BACKTRACE_FRAME_POINTERS, BC_BACKTRACE_NONE};
    const bool has_tree = self->command || self->pid_lists || self->cgroup;
    const bool names_system =
        choices->sample == BC_SCOPE_SYSTEM || choices->cpuctxsw == BC_SCOPE_SYSTEM;
    const int usual =
        choices->system_wide || (names_system && !has_tree) ? BC_SCOPE_SYSTEM : BC_SCOPE_TREE;
    static const char *const standard_output[] = {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1",
                                                  NULL};
    if (self->output && g_strv_contains(standard_output, self->output))
        self->output = "-";
    self->backend = choices->backend;
    self->kill_signal = kill_signals[choices->kill];
    self->source = (BcSourceOptions){
        .sample_scope = choices->sample == NOT_GIVEN ? usual : choices->sample,
        .switch_scope = choices->cpuctxsw == NOT_GIVEN ? usual : choices->cpuctxsw,
        .backtrace = backtraces[choices->backtrace],
        .sample_hz = choices->hz == HZ_NOT_GIVEN ? 0 : choices->hz,
        .wants_cycles = choices->event,
    };
}

BcParsed bc_profile_request_parse(BcProfileRequest *self, char **args)
{
    *self = (BcProfileRequest){.shows_output = true, .command = g_ptr_array_new()};
    Choices choices = {.sample = NOT_GIVEN, .cpuctxsw = NOT_GIVEN, .hz = HZ_NOT_GIVEN};
    const BcOption options[] = {
        {"pid", 'p', BC_OPTION_LIST, &self->pid_lists, "PID[,PID]",
         "record running processes and their descendants"},
        {"cgroup", 0, BC_OPTION_TEXT, &self->cgroup, "PATH",
         "record a cgroup and all below it, newcomers too"},
        {"system-wide", 'a', BC_OPTION_BOOLEAN, &choices.system_wide, NULL, "record every process"},
        {"output", 'o', BC_OPTION_TEXT, &self->output, "FILE|-",
         "the report; expands %h, %p, %q{VAR}, %% (reportN)"},
        {"force-overwrite", 'f', BC_OPTION_BOOLEAN, &self->may_replace, NULL,
         "replace an existing report"},
        {"duration", 'd', BC_OPTION_DURATION, &self->duration_ns, "SECONDS",
         "stop after this long (0, for no limit)"},
        {"delay", 'y', BC_OPTION_DURATION, &self->delay_ns, "SECONDS", "start after this long"},
        {"kill", 0, BC_OPTION_CHOICE, &choices.kill, "sigterm|sigkill|none",
         "for a command that outlives the recording (sigterm)"},
        {"sampling-frequency", 'F', BC_OPTION_NUMBER, &choices.hz, "HZ",
         "samples in a second of CPU time (999; user: 199)"},
        {"sample", 's', BC_OPTION_CHOICE, &choices.sample, SCOPES, "whose stacks to sample"},
        {"cpuctxsw", 0, BC_OPTION_CHOICE, &choices.cpuctxsw, SCOPES,
         "whose switches and waits to record"},
        {"backtrace", 'b', BC_OPTION_CHOICE, &choices.backtrace, "auto|dwarf|fp|none",
         "how to unwind user stacks (auto, which is dwarf)"},
        {"backend", 0, BC_OPTION_CHOICE, &choices.backend, "auto|bpf|perf|user",
         "the source of events (auto, the best that is allowed)"},
        {"event", 0, BC_OPTION_CHOICE, &choices.event, "cpu-clock|cycles",
         "what times the samples (cpu-clock)"},
        {"run-as", 0, BC_OPTION_TEXT, &self->run_as, "USER", "run the command as this user"},
        {"show-output", 'w', BC_OPTION_BOOLEAN, &self->shows_output, NULL,
         "show the command's output (true)"},
        {"stats", 0, BC_OPTION_BOOLEAN, &self->prints_stats, NULL, "print a summary afterwards"},
        {0},
    };
    const BcSyntax syntax = {
        "profile",
        "[--] COMMAND... | --pid PID[,PID] | --cgroup PATH | --system-wide",
        "Records samples, switches and waits, until the command ends or Ctrl+C.",
        options,
        .stops_at_operand = true,
    };
    const BcParsed parsed = bc_options_parse(&syntax, args, self->command);
    if (parsed != BC_PARSED_OK)
        return parsed;

    if (self->command->len)
        g_ptr_array_add(self->command, NULL);
    else
        g_clear_pointer(&self->command, g_ptr_array_unref);
    apply(self, &choices);
    const char *contradiction = contradiction_in(self, &choices);
    if (contradiction)
        bc_options_complain(&syntax, "%s", contradiction);
    return contradiction ? BC_PARSED_ERROR : BC_PARSED_OK;
}

void bc_profile_request_clear(BcProfileRequest *self)
{
    g_clear_pointer(&self->command, g_ptr_array_unref);
    g_clear_pointer(&self->pid_lists, g_ptr_array_unref);
}
