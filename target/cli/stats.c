/* bpfcollect stats: gathers a selection's figures, for the text and JSON printers. */
#include "target/cli/stats.h"

#include "common/analysis/samples.h"
#include "common/export/export-file.h"
#include "common/model/tally.h"
#include "target/cli/commands.h"
#include "target/cli/query.h"

enum {
    FORMAT_TEXT,
    FORMAT_JSON,
};

static void gather_threads(BcStats *self)
{
    size_t n_processes, n_threads;
    const BcProcess *processes = bc_report_processes(self->report, &n_processes);
    const BcThread *threads = bc_report_threads(self->report, &n_threads);
    g_autoptr(GArray) list = bc_thread_times_list(self->selection, NULL);
    for (size_t i = 0; i < list->len; i++) {
        const BcTimedThread *timed = &g_array_index(list, BcTimedThread, i);
        const BcThread *thread = &threads[timed->thread];
        BcStatsThread row = {timed->thread, thread, &processes[thread->process], timed->times};
        const int64_t *state_ns = row.times.state_ns;
        row.blocked_ns = state_ns[BC_STATE_SLEEPING] + state_ns[BC_STATE_UNINTERRUPTIBLE];
        self->samples += row.times.samples;
        self->switches += row.times.voluntary_switches + row.times.involuntary_switches;
        self->running_ns = bc_sum_ns(self->running_ns, state_ns[BC_STATE_RUNNING]);
        self->throttled_ns = bc_sum_ns(self->throttled_ns, state_ns[BC_STATE_THROTTLED]);
        g_array_append_val(self->threads, row);
    }
}

static void gather_samples(BcStats *self)
{
    size_t n_stacks;
    const BcStackNode *stacks = bc_report_stacks(self->report, &n_stacks);
    g_autofree uint64_t *counts = bc_samples_count_by_stack(self->selection, NULL);
    for (size_t i = 0; i < n_stacks; i++)
        self->stack_ends[stacks[i].end] += counts[i];
    g_autoptr(BcCallTree) tree = bc_call_tree_new_weighted(self->report, counts);
    self->functions = bc_functions_weigh(self->report, tree);
}

static void print_stats(const BcSelection *selection, BcStatsReport which, int format, int64_t top)
{
    BcStats stats = {selection, bc_selection_report(selection), top,
                     g_array_new(false, false, sizeof(BcStatsThread))};
    gather_threads(&stats);
    gather_samples(&stats);
    if (format == FORMAT_JSON)
        bc_stats_print_json(&stats, which);
    else
        bc_stats_print_text(&stats, which);
    g_array_unref(stats.threads);
    g_array_unref(stats.functions);
}

int bc_command_stats(char **args)
{
    g_auto(BcQuery) query = {0};
    int which = BC_STATS_SUMMARY;
    int format = FORMAT_TEXT;
    int64_t top = -1;
    const BcOption options[] = {
        {"report", 'r', BC_OPTION_CHOICE, &which, "summary|functions|threads|waits",
         "what to show (summary)"},
        {"top", 0, BC_OPTION_NUMBER, &top, "N", "how many functions or waits to list; 0 for all"},
        {"format", 'f', BC_OPTION_CHOICE, &format, "text|json", "the default is text"},
        BC_QUERY_OPTIONS(query),
        {0},
    };
    const BcSyntax syntax = {"stats", "FILE", "Shows where a report's time went.", options};
    const BcParsed parsed = bc_query_parse(&query, &syntax, args);
    if (parsed != BC_PARSED_OK)
        return parsed == BC_PARSED_HELP ? 0 : BC_EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    g_autoptr(BcSelection) selection = bc_query_open(&query, &error);
    if (selection) {
        print_stats(selection, which, format, top);
        bc_export_flush(stdout, "standard output", &error);
        bc_query_print_notices(bc_selection_report(selection));
    }
    return bc_query_exit_status(error);
}
