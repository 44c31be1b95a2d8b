/* `stats -r waits` as text: each stall with its cause, then the other waits in a line each. */
#include "common/analysis/meanwhile.h"
#include "common/analysis/stack-summary.h"
#include "common/analysis/stalls.h"
#include "common/base/quantity.h"
#include "target/cli/stats-table.h"
#include "target/cli/stats.h"

#include <stdio.h>

#define USUAL_STALLS 5
#define USUAL_OTHERS 10
#define STALL_FRAMES 5
#define OTHER_FRAMES 3

static const BcThread *thread_at(const BcReport *report, uint32_t thread)
{
    size_t count;
    return &bc_report_threads(report, &count)[thread];
}

static void print_stall(const BcReport *report, const BcWaitGroup *group,
                        const BcMeanwhile *meanwhile)
{
    const BcWait *wait = &group->longest;
    const BcThread *thread = thread_at(report, wait->thread);
    const BcThread *waker = thread_at(report, wait->waker.thread);
    g_autofree char *stack = bc_stack_summarize(report, wait->stack, STALL_FRAMES);
    g_autofree char *waker_stack = bc_stack_summarize(report, wait->waker.stack, STALL_FRAMES);

    printf("\n%s (%u) stalled for %s in %s wait%s %s\n", thread->name, thread->tid,
           bc_quantity_duration(group->totals.blocked_ns).text,
           bc_quantity_count(group->totals.count).text, group->totals.count == 1 ? "" : "s",
           group->kind == BC_WAIT_ON_LOCK ? "on a lock" : "far longer than usual");
    printf("  blocked in  %s\n", stack);
    printf("  longest     %s, at %.6f s\n",
           bc_quantity_duration(bc_span_length_ns(wait->span)).text,
           (double)wait->span.start_ns / BC_NS_PER_S);
    printf("  woken by    %s (%u)%s%s\n", waker->name, waker->tid,
           wait->waker.stack == BC_NO_INDEX ? "" : " in ",
           wait->waker.stack == BC_NO_INDEX ? "" : waker_stack);
    for (size_t i = 0; i < meanwhile->count; i++) {
        const BcActivity *activity = &meanwhile->heaviest[i];
        g_autofree char *where = bc_stack_summarize(report, activity->stack, STALL_FRAMES);
        printf("  %-10s  it %s for %s in %s\n", i ? "" : "meanwhile",
               activity->is_wait ? "waited" : "ran", bc_quantity_duration(activity->ns).text,
               where);
    }
}

static void print_stalls(const BcStats *self, const BcWaitGroup *groups, size_t n_stalls)
{
    const size_t n_shown = MIN(n_stalls, bc_stats_limit(self, USUAL_STALLS));
    g_autofree BcWait *waits = g_new(BcWait, n_shown + 1);
    for (size_t i = 0; i < n_shown; i++)
        waits[i] = groups[i].longest;
    g_autofree BcMeanwhile *meanwhile =
        bc_meanwhile_find_summarized(self->report, waits, n_shown, STALL_FRAMES, NULL);
    for (size_t i = 0; i < n_shown; i++)
        print_stall(self->report, &groups[i], &meanwhile[i]);
    if (bc_report_info(self->report)->has_sampled_states)
        puts("\nStalls cannot be told from idle waits, because wakers were not recorded.");
    else if (!n_stalls)
        puts("\nNo stalls: no recorded thread ended a wait on a lock, or an unusually long one.");
    else if (n_shown < n_stalls)
        printf("\n... and %s more (--top 0 lists all)\n",
               bc_quantity_count(n_stalls - n_shown).text);
}

static void print_others(const BcStats *self, const BcWaitGroup *groups, size_t count)
{
    const bool is_sampled = bc_report_info(self->report)->has_sampled_states;
    const char *const headings[] = {
        "Blocked", "Waits",     "Longest",
        "<Thread", "<Woken by", is_sampled ? "<Blocked in" : "<Idle and routine waits",
    };
    BcTextTable *table = bc_text_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        bc_text_table_add_column(table, headings[i]);

    for (size_t i = 0; i < count && i < bc_stats_limit(self, USUAL_OTHERS); i++) {
        const BcWait *wait = &groups[i].longest;
        const BcThread *thread = thread_at(self->report, wait->thread);
        g_autofree char *end = bc_wait_group_name_waker(self->report, &groups[i]);
        g_autofree char *stack = bc_stack_summarize(self->report, wait->stack, OTHER_FRAMES);
        bc_text_table_add(table, "%s", bc_quantity_duration(groups[i].totals.blocked_ns).text);
        bc_text_table_add(table, "%s", bc_quantity_count(groups[i].totals.count).text);
        bc_text_table_add(table, "%s", bc_quantity_duration(bc_span_length_ns(wait->span)).text);
        bc_text_table_add(table, "%s (%u)", thread->name, thread->tid);
        bc_text_table_add(table, "%s", end);
        bc_text_table_add(table, "%s", stack);
    }
    bc_text_table_finish(table, count, "--top 0 lists all");
}

void bc_stats_print_waits(const BcStats *self)
{
    BcWaitTotals totals;
    g_autoptr(GArray) found = bc_stalls_group_waits(self->selection, &totals, NULL);
    const bool is_sampled = bc_report_info(self->report)->has_sampled_states;
    printf("Waits     %s%s, of which %s without a stack\n", bc_quantity_count(totals.count).text,
           is_sampled ? " seen (short ones are merged, and lengths are estimates)" : "",
           bc_quantity_count(totals.without_stack).text);
    if (!found->len)
        return;

    const BcWaitGroup *groups = (const BcWaitGroup *)found->data;
    size_t n_stalls = 0;
    while (n_stalls < found->len && bc_wait_kind_is_stall(groups[n_stalls].kind))
        n_stalls++;
    print_stalls(self, groups, n_stalls);
    if (n_stalls < found->len)
        print_others(self, groups + n_stalls, found->len - n_stalls);
}
