#include "common/analysis/thread-times.h"

#include "common/model/lens.h"

#include <string.h>

BcThreadTimes bc_thread_times_within(BcReport *report, uint32_t thread, BcSpan range)
{
    g_auto(BcLens) lens;
    bc_lens_init(&lens, report, (BcRow){thread});
    const BcTally tally = bc_lens_measure(&lens, range);
    BcThreadTimes times = {
        .samples = tally.samples,
        .voluntary_switches = tally.voluntary_switches,
        .involuntary_switches = tally.involuntary_switches,
    };
    if (bc_report_info(report)->has_sampled_states)
        times.voluntary_switches = times.involuntary_switches = 0;
    memcpy(times.state_ns, tally.state_ns, sizeof times.state_ns);
    return times;
}

static int busiest_first(const void *a, const void *b)
{
    const BcThreadTimes *left = &((const BcTimedThread *)a)->times;
    const BcThreadTimes *right = &((const BcTimedThread *)b)->times;
    if (left->state_ns[BC_STATE_RUNNING] != right->state_ns[BC_STATE_RUNNING])
        return left->state_ns[BC_STATE_RUNNING] > right->state_ns[BC_STATE_RUNNING] ? -1 : 1;
    return (left->samples < right->samples) - (left->samples > right->samples);
}

GArray *bc_thread_times_list(const BcSelection *selection, BcProgress *progress)
{
    BcReport *report = bc_selection_report(selection);
    const BcSpan range = bc_selection_range(selection);
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(BcTimedThread));
    size_t n_threads;
    bc_report_threads(report, &n_threads);
    for (uint32_t i = 0; i < n_threads; i++) {
        if (!bc_selection_has_thread(selection, i))
            continue;
        if (!bc_progress_step(progress, i, n_threads))
            return NULL;
        const BcTimedThread row = {i, bc_thread_times_within(report, i, range)};
        if (row.times.samples || row.times.state_ns[BC_STATE_ABSENT] < bc_span_length_ns(range))
            g_array_append_val(list, row);
    }
    g_array_sort(list, busiest_first);
    return g_steal_pointer(&list);
}
