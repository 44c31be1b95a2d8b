/* `stats` as text: the summary, functions and threads. */
#include "common/base/quantity.h"
#include "target/cli/stats-table.h"
#include "target/cli/stats.h"

#include <stdio.h>

#define SUMMARY_FUNCTIONS 10
#define SUMMARY_THREADS 8
#define USUAL_FUNCTIONS 25

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_time(const BcStats *self)
{
    const BcSpan capture = bc_report_info(self->report)->span;
    const BcSpan range = bc_selection_range(self->selection);
    printf("Duration  %s", bc_quantity_duration(bc_span_length_ns(range)).text);
    if (!bc_span_equal(range, capture))
        printf(", from %s into a capture of %s", bc_quantity_duration(range.start_ns).text,
               bc_quantity_duration(bc_span_length_ns(capture)).text);
    putchar('\n');
}

static void print_samples(const BcStats *self)
{
    const BcReportInfo *info = bc_report_info(self->report);
    if (!info->sample_hz && !self->samples) {
        puts("Samples   not recorded");
        return;
    }
    uint64_t truncated = 0;
    for (uint32_t end = 0; end < BC_N_STACK_ENDS; end++)
        truncated += bc_stack_end_is_truncated(end) ? self->stack_ends[end] : 0;
    printf("Samples   %s at %u Hz", bc_quantity_count(self->samples).text, info->sample_hz);
    if (truncated)
        printf(", %.1f%% with a truncated stack", percent(truncated, self->samples));
    putchar('\n');
}

static void print_overview(const BcStats *self)
{
    const BcReportInfo *info = bc_report_info(self->report);
    if (*info->target)
        printf("Target    %s\n", info->target);
    if (*info->backend)
        printf("Recorded  on %s (%s, Linux %s), back end %s\n", info->host, info->arch,
               info->kernel, info->backend);
    print_time(self);
    print_samples(self);
    if (info->has_switches) {
        const int64_t length_ns = bc_span_length_ns(bc_selection_range(self->selection));
        printf("Switches  %s\n", info->has_sampled_states
                                     ? "not counted: threads' states were sampled"
                                     : bc_quantity_count(self->switches).text);
        printf("CPU time  %s, which is %.2f of %u CPU%s\n",
               bc_quantity_duration(self->running_ns).text,
               percent(self->running_ns, length_ns) / 100, info->n_cpus,
               info->n_cpus == 1 ? "" : "s");
    } else {
        puts("Switches  not recorded, so threads' times and waits are not known");
    }
    if (self->throttled_ns)
        printf("Throttled %s, summed over threads: ready to run, but out of CPU quota\n",
               bc_quantity_duration(self->throttled_ns).text);
    if (info->lost)
        printf("Lost      %s events\n", bc_quantity_count(info->lost).text);
}

static void print_functions(const BcStats *self, size_t limit, const char *how_to_see_all)
{
    if (!self->functions->len) {
        puts("\nThere are no samples, so no functions.");
        return;
    }
    static const char *const headings[] = {"Self", "Total", "Samples", "<Module", "<Function"};
    BcTextTable *table = bc_text_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        bc_text_table_add_column(table, headings[i]);

    size_t count;
    const BcFunction *functions = bc_report_functions(self->report, &count);
    for (size_t i = 0; i < self->functions->len && i < limit; i++) {
        const BcFunctionWeight *row = &g_array_index(self->functions, BcFunctionWeight, i);
        bc_text_table_add(table, "%.1f%%", percent(row->self, self->samples));
        bc_text_table_add(table, "%.1f%%", percent(row->total, self->samples));
        bc_text_table_add(table, "%s", bc_quantity_count(row->self).text);
        bc_text_table_add(table, "%s", functions[row->function].module);
        bc_text_table_add(table, "%s", functions[row->function].name);
    }
    bc_text_table_finish(table, self->functions->len, how_to_see_all);
}

static bool any_thread_was(const BcStats *self, BcState state)
{
    for (size_t i = 0; i < self->threads->len; i++)
        if (g_array_index(self->threads, BcStatsThread, i).times.state_ns[state])
            return true;
    return false;
}

static bool is_in_container(const BcProcess *process)
{
    return *process->container;
}

static bool any_process(const BcStats *self, bool (*test)(const BcProcess *process))
{
    for (size_t i = 0; i < self->threads->len; i++)
        if (test(g_array_index(self->threads, BcStatsThread, i).process))
            return true;
    return false;
}

static void add_time(BcTextTable *table, bool is_shown, int64_t ns)
{
    if (is_shown)
        bc_text_table_add(table, "%s", ns ? bc_quantity_duration(ns).text : "0");
}

static void print_threads(const BcStats *self, size_t limit)
{
    if (!self->threads->len) {
        puts("\nNo recorded thread was alive.");
        return;
    }
    const bool timed = bc_report_info(self->report)->has_switches;
    const bool counted = timed && !bc_report_info(self->report)->has_sampled_states;
    const bool throttled = timed && any_thread_was(self, BC_STATE_THROTTLED);
    const bool unknown = timed && any_thread_was(self, BC_STATE_UNKNOWN);
    const bool nested = any_process(self, bc_process_has_inner_pid);
    const bool contained = any_process(self, is_in_container);
    const char *const headings[] = {
        "PID",
        nested ? "NSPID" : NULL,
        "TID",
        "Samples",
        timed ? "Running" : NULL,
        timed ? "Runnable" : NULL,
        timed ? "Blocked" : NULL,
        throttled ? "Throttled" : NULL,
        unknown ? "Unknown" : NULL,
        counted ? "Switches" : NULL,
        contained ? "<Container" : NULL,
        "<Thread",
    };
    BcTextTable *table = bc_text_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        bc_text_table_add_column(table, headings[i]);

    for (size_t i = 0; i < self->threads->len && i < limit; i++) {
        const BcStatsThread *row = &g_array_index(self->threads, BcStatsThread, i);
        const BcThreadTimes *times = &row->times;
        const uint64_t switches = times->voluntary_switches + times->involuntary_switches;
        bc_text_table_add(table, "%u", row->process->pid);
        if (nested)
            bc_text_table_add(table, "%u", row->process->ns_pid);
        bc_text_table_add(table, "%u", row->thread->tid);
        bc_text_table_add(table, "%s", bc_quantity_count(times->samples).text);
        add_time(table, timed, times->state_ns[BC_STATE_RUNNING]);
        add_time(table, timed, times->state_ns[BC_STATE_RUNNABLE]);
        add_time(table, timed, row->blocked_ns);
        add_time(table, throttled, times->state_ns[BC_STATE_THROTTLED]);
        add_time(table, unknown, times->state_ns[BC_STATE_UNKNOWN]);
        if (counted)
            bc_text_table_add(table, "%s", bc_quantity_count(switches).text);
        if (contained)
            bc_text_table_add(table, "%s",
                              is_in_container(row->process) ? row->process->container : "-");
        if (g_str_equal(row->thread->name, row->process->name))
            bc_text_table_add(table, "%s", row->thread->name);
        else
            bc_text_table_add(table, "%s (%s)", row->thread->name, row->process->name);
    }
    bc_text_table_finish(table, self->threads->len, "-r threads lists all");
}

void bc_stats_print_text(const BcStats *self, BcStatsReport which)
{
    print_overview(self);
    switch (which) {
    case BC_STATS_SUMMARY:
        print_functions(self, bc_stats_limit(self, SUMMARY_FUNCTIONS), "-r functions lists more");
        print_threads(self, SUMMARY_THREADS);
        break;
    case BC_STATS_FUNCTIONS:
        print_functions(self, bc_stats_limit(self, USUAL_FUNCTIONS), "--top 0 lists all");
        break;
    case BC_STATS_THREADS:
        print_threads(self, SIZE_MAX);
        break;
    case BC_STATS_WAITS:
        if (bc_report_info(self->report)->has_switches)
            bc_stats_print_waits(self);
        break;
    }
}
