#include "common/analysis/thread-times.h"

#include "common/model/lens.h"

#include <string.h>

BcThreadTimes bc_thread_times_within(BcReport *report, uint32_t thread, BcSpan range)
{
    g_auto(BcLens) lens;
    bc_lens_init(&lens, report, (BcRow){thread}, BC_LENS_EXACT);
    const BcTally tally = bc_lens_measure(&lens, range, NULL);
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
