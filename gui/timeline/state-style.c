#include "gui/timeline/state-style.h"

/* A lone spike must catch the eye: no bar is under this many pixels, or this part of its lane. */
#define THINNEST_BAR 2
#define THINNEST_SHARE 0.2

const BcStateStyle bc_state_styles[BC_N_STATE_STYLES] = {
    {BC_STATE_SLEEPING, BC_INK_SLEEPING, "Sleeping", "waiting for an event, a lock or a timer", 0},
    {BC_STATE_RUNNING, BC_INK_RUNNING, "Running", "on a CPU", 1},
    {BC_STATE_RUNNABLE, BC_INK_RUNNABLE, "Runnable", "ready, and waiting for a CPU", 0.5},
    {BC_STATE_THROTTLED, BC_INK_THROTTLED, "Throttled", "ready, but out of CPU quota", 0.5, true},
    {BC_STATE_UNINTERRUPTIBLE, BC_INK_UNINTERRUPTIBLE, "Uninterruptible",
     "blocked in the kernel, often on a disk", 0.5},
    {BC_STATE_UNKNOWN, BC_INK_UNKNOWN, "Unknown", "events were lost, or switches were not recorded",
     1, true},
};

const BcStateStyle *bc_state_style(BcState state)
{
    for (int i = 0; i < BC_N_STATE_STYLES; i++) {
        if (bc_state_styles[i].state == state)
            return &bc_state_styles[i];
    }
    return NULL;
}

/* For what is not negative. A frame does this 100,000 times, and lround() is a call. */
static int round_px(double px)
{
    return (int)(2 * px + 1) / 2;
}

int bc_bar_height_px(double share, int full_px, int scale)
{
    const int height_px = round_px(CLAMP(share, THINNEST_SHARE, 1) * full_px);
    return MAX(height_px, THINNEST_BAR * scale);
}

static BcBand *tallest(BcBand *bands, int count)
{
    BcBand *found = bands;
    for (int i = 1; i < count; i++) {
        if (bands[i].height_px > found->height_px)
            found = &bands[i];
    }
    return found;
}

int bc_state_bands(const int64_t state_ns[BC_N_STATES], int64_t column_ns, int height_px, int scale,
                   BcBand bands[BC_N_STATE_STYLES])
{
    int count = 0, used_px = 0;
    for (int i = 0; i < BC_N_STATE_STYLES; i++) {
        const BcStateStyle *style = &bc_state_styles[i];
        if (state_ns[style->state] <= 0)
            continue;
        const double share = (double)state_ns[style->state] / (double)MAX(column_ns, 1);
        const int full_px = round_px(style->height * height_px);
        const int band_px = full_px ? bc_bar_height_px(share, full_px, scale) : scale;
        bands[count++] = (BcBand){style, band_px};
        used_px += band_px;
    }
    /* The room that thin bands borrowed comes from those that can spare it. */
    for (; count && used_px > height_px; used_px--)
        tallest(bands, count)->height_px--;
    return count;
}
