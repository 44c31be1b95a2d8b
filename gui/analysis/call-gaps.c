#include "gui/analysis/call-gaps.h"

#include "gui/analysis/call-text.h"

static const char *advice_for_no_samples(const BcReportInfo *info)
{
    if (!info->sample_hz)
        return "It was recorded with sampling switched off.";
    if (!info->samples)
        return "Samples are taken only while a thread is on a CPU, and these ran too briefly. "
               "Record for longer, or raise --sampling-frequency.";
    return "Samples are taken only while a thread is on a CPU. Set the weight to Waiting to see "
           "where it was blocked, or press Escape to clear the selection.";
}

BcEmptiness bc_call_gaps_emptiness(const BcCallProfile *profile)
{
    const BcReportInfo *info = bc_report_info(profile->report);
    if (profile->totals[0])
        return (BcEmptiness){0};
    if (profile->unfiltered)
        return (BcEmptiness){"The filters leave nothing",
                             "No stack here has what they focus on. Remove one above, or press "
                             "Backspace to undo."};
    if (profile->measure == BC_MEASURE_CPU)
        return (BcEmptiness){"No samples here", advice_for_no_samples(info)};
    return (BcEmptiness){
        profile->measure == BC_MEASURE_WAITING ? "No waits here" : "No samples or waits here",
        info->has_switches
            ? "None of these threads was blocked in this time. Press Escape to clear the selection."
            : "Switches were not recorded. Record again with --cpuctxsw process-tree."};
}

static bool has_losses(const BcReport *report, BcSpan range)
{
    size_t count;
    const BcLossRow *losses = bc_report_losses(report, &count);
    for (size_t i = 0; i < count; i++)
        if (!bc_span_length_ns(range) ||
            (losses[i].span.start_ns < range.end_ns && losses[i].span.end_ns >= range.start_ns))
            return true;
    return false;
}

char *bc_call_gaps_describe(const BcCallProfile *profile, BcSpan range)
{
    const BcReportInfo *info = bc_report_info(profile->report);
    GString *text = g_string_new(NULL);
    if (has_losses(profile->report, range))
        g_string_append(text, "Events were lost in this time. ");
    if (profile->measure == BC_MEASURE_BOTH && !info->sample_hz)
        g_string_append(text, "No CPU time: sampling was off. ");
    if (profile->measure != BC_MEASURE_CPU && !info->has_switches)
        g_string_append(text, "No waits: switches were not recorded. ");
    if (profile->measure != BC_MEASURE_CPU && info->has_sampled_states)
        g_string_append(text, "Waits are estimates: states were sampled. ");
    if (profile->stackless_ns)
        g_string_append_printf(text, "%s of waiting has no stack.",
                               bc_call_weight_format(profile, profile->stackless_ns).text);
    return g_strchomp(g_string_free(text, FALSE));
}
