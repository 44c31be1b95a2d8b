#include "gui/state/ticks.h"

#include <inttypes.h>

BcTicks bc_ticks_for(BcSpan view, int max_steps)
{
    const int64_t least_ns = (bc_span_length_ns(view) - 1) / MAX(max_steps, 1) + 1;
    int64_t power_ns = 1;
    while (power_ns <= least_ns / 10)
        power_ns *= 10;

    int64_t multiple = 10;
    if (least_ns <= power_ns)
        multiple = 1;
    else if (least_ns <= 2 * power_ns)
        multiple = 2;
    else if (least_ns <= 5 * power_ns)
        multiple = 5;

    const int64_t step_ns = multiple * power_ns;
    return (BcTicks){
        .first_ns = view.start_ns - view.start_ns % step_ns,
        .step_ns = step_ns,
        .minor_ns = MAX(step_ns / (multiple == 2 ? 4 : 5), 1),
    };
}

BcQuantity bc_ticks_format(int64_t time_ns, int64_t precision_ns, int64_t latest_ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    size_t unit = 0;
    int64_t unit_ns = 1;
    for (; unit + 1 < G_N_ELEMENTS(units) && latest_ns >= unit_ns * 1000; unit++)
        unit_ns *= 1000;

    int decimals = 0;
    int64_t digit_ns = unit_ns;
    for (; digit_ns > MAX(precision_ns, 1); decimals++)
        digit_ns /= 10;

    const int64_t rounded_ns = time_ns + digit_ns / 2;
    BcQuantity result;
    if (decimals)
        g_snprintf(result.text, sizeof result.text, "%" PRId64 ".%0*" PRId64 " %s",
                   rounded_ns / unit_ns, decimals, rounded_ns % unit_ns / digit_ns, units[unit]);
    else
        g_snprintf(result.text, sizeof result.text, "%" PRId64 " %s", rounded_ns / unit_ns,
                   units[unit]);
    return result;
}
