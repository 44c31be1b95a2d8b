#include "common/analysis/wake-ups.h"

#include "common/analysis/ended-waits.h"

#include <string.h>

static void measure_latency(BcReport *report, BcWait *wait)
{
    BcStay stay = {.span.end_ns = wait->span.end_ns, .state = BC_STATE_RUNNABLE};
    for (int i = 0; i < BC_WAKE_UP_REACH_STAYS && bc_state_is_ready(stay.state); i++) {
        if (!bc_timeline_thread_stay(report, wait->thread, stay.span.end_ns, &stay))
            return;
    }
    if (stay.state == BC_STATE_RUNNING && !bc_report_info(report)->has_sampled_states)
        wait->latency_ns = MAX(stay.span.start_ns - wait->span.end_ns, 0);
}

static bool find_ended_at(BcReport *report, uint32_t thread, bool as_waker, int64_t end_ns,
                          BcWait *wait, BcProgress *progress)
{
    g_autoptr(GArray) waits =
        bc_waits_ended_in(report, (BcSpan){end_ns - 1, end_ns}, thread, as_waker, progress);
    if (!waits || !waits->len)
        return false;
    *wait = g_array_index(waits, BcWait, 0);
    measure_latency(report, wait);
    return true;
}

/* The visit clips its start. */
static void keep_wait(const BcWait *wait, void *data)
{
    BcWait *kept = data;
    *kept = *wait;
    kept->span.start_ns = wait->span.end_ns - wait->whole_ns;
}

bool bc_wake_up_behind(BcReport *report, const BcStay *stay, BcWait *wait, BcProgress *progress)
{
    BcStay at = *stay;
    for (int i = 0; i < BC_WAKE_UP_REACH_STAYS && bc_state_is_awake(at.state); i++) {
        if (!bc_progress_step(progress, 0, 1) ||
            !bc_timeline_thread_stay(report, stay->thread, at.span.start_ns - 1, &at))
            return false;
    }
    if (!bc_state_is_blocked(at.state))
        return false;
    if (find_ended_at(report, stay->thread, false, at.span.end_ns, wait, progress))
        return true;

    /* No wake-up ended it, or its row is lost. */
    g_autoptr(BcSelection) selection = bc_selection_new(report);
    bc_selection_add_thread(selection, stay->thread);
    bc_selection_set_range(selection, (BcSpan){at.span.end_ns - 1, at.span.end_ns});
    *wait = (BcWait){0};
    return bc_waits_visit(selection, keep_wait, wait, progress) && wait->whole_ns;
}

bool bc_wake_up_source(BcReport *report, const BcWait *wait, BcStay *stay, int64_t *time_ns)
{
    if (!wait->ended || !bc_wait_has_recorded_waker(report, wait))
        return false;
    *time_ns = wait->span.end_ns - 1;
    if (!bc_timeline_thread_stay(report, wait->waker.thread, *time_ns, stay))
        return false;
    if (!bc_state_is_blocked(stay->state))
        return true;

    /* A wake-up that another CPU completes can land after its waker has gone to sleep. */
    *time_ns = stay->span.start_ns - 1;
    return bc_timeline_thread_stay(report, wait->waker.thread, *time_ns, stay);
}

size_t bc_wake_ups_ahead(BcReport *report, const BcStay *stay, int64_t time_ns, BcWait *waits,
                         size_t limit, BcProgress *progress)
{
    BcSpan awake = {bc_state_is_awake(stay->state) ? time_ns : stay->span.end_ns,
                    stay->span.end_ns};
    BcStay next;
    for (int i = 0; i < BC_WAKE_UP_REACH_STAYS && bc_progress_step(progress, 0, 1) &&
                    bc_timeline_thread_stay(report, stay->thread, awake.end_ns, &next) &&
                    bc_state_is_awake(next.state);
         i++)
        awake.end_ns = next.span.end_ns;

    g_autoptr(GArray) all = bc_waits_ended_in(report, awake, stay->thread, true, progress);
    if (!all || !all->len)
        return 0;
    memcpy(waits, all->data, MIN(all->len, limit) * sizeof *waits);
    return all->len;
}

bool bc_wake_up_made_at(BcReport *report, uint32_t thread, int64_t time_ns, BcWait *wait,
                        BcProgress *progress)
{
    return find_ended_at(report, thread, true, time_ns + 1, wait, progress);
}
