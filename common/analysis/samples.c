#include "common/analysis/samples.h"

#include "common/model/events.h"
#include "common/model/large-array.h"
#include "common/model/read-ahead.h"
#include "common/model/stack-weights.h"
#include "common/model/stacks.h"

typedef struct {
    BcReport *report;
    const bool *mentions;
} Source;

static void *read_samples(size_t window, void *data)
{
    const Source *source = data;
    return source->mentions[window] ? bc_report_read_samples(source->report, window) : NULL;
}

bool bc_samples_visit(const BcSelection *selection, BcSampleFunc func, void *data,
                      BcProgress *progress)
{
    BcReport *report = bc_selection_report(selection);
    const BcSpan range = bc_selection_range(selection);
    size_t first, end;
    bc_report_find_windows(report, range, &first, &end);
    g_autofree bool *mentions =
        bc_report_windows_mentioning(report, bc_selection_threads(selection));
    Source source = {report, mentions};
    g_autoptr(BcReadAhead) ahead =
        bc_read_ahead_new(first, end, read_samples, (GDestroyNotify)g_array_unref, &source);
    for (size_t window = first; window < end; window++) {
        if (!bc_progress_step(progress, window - first, end - first))
            return false;
        g_autoptr(GArray) samples = bc_read_ahead_take(ahead);
        for (size_t i = 0; samples && i < samples->len; i++) {
            const BcSampleRow *sample = &g_array_index(samples, BcSampleRow, i);
            if (bc_span_contains(range, sample->time_ns) &&
                bc_selection_has_thread(selection, sample->thread))
                func(sample, data);
        }
    }
    return true;
}

uint64_t *bc_samples_count_by_stack(const BcSelection *selection, BcProgress *progress)
{
    size_t n_stacks;
    bc_report_stacks(bc_selection_report(selection), &n_stacks);
    g_autofree uint64_t *counts = bc_large_array_new(n_stacks, sizeof *counts);
    return bc_report_add_samples(bc_selection_report(selection), bc_selection_range(selection),
                                 bc_selection_threads(selection), counts, progress)
               ? g_steal_pointer(&counts)
               : NULL;
}
