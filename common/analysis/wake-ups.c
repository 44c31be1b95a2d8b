#include "common/analysis/wake-ups.h"

/* For a wait whose end was not clipped. */
static BcWait made_whole(const BcWait *wait)
{
    BcWait whole = *wait;
    whole.span.start_ns = wait->span.end_ns - wait->whole_ns;
    return whole;
}

static void keep_wait(const BcWait *wait, void *kept)
{
    *(BcWait *)kept = made_whole(wait);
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

typedef struct {
    uint32_t waker;
    int64_t clipped_ns;
    BcWait *waits;
    size_t limit;
    size_t count;
} Woken;

static void keep_if_early(const BcWait *wait, void *data)
{
    Woken *self = data;
    if (!wait->ended || wait->waker.thread != self->waker || wait->span.end_ns >= self->clipped_ns)
        return;
    size_t place = MIN(self->count, self->limit);
    for (; place && self->waits[place - 1].span.end_ns > wait->span.end_ns; place--)
        if (place < self->limit)
            self->waits[place] = self->waits[place - 1];
    if (place < self->limit)
        self->waits[place] = made_whole(wait);
    self->count++;
}

static size_t find_woken(BcReport *report, uint32_t waker, BcSpan span, BcWait *waits, size_t limit,
                         BcProgress *progress)
{
    /* One more nanosecond tells the waits that end with `span` from those that go on. */
    span.end_ns++;
    g_autoptr(BcSelection) selection = bc_selection_new(report);
    bc_selection_set_range(selection, span);
    Woken woken = {waker, span.end_ns, waits, limit};
    return bc_waits_visit(selection, keep_if_early, &woken, progress) ? woken.count : 0;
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
    return find_woken(report, stay->thread, awake, waits, limit, progress);
}

bool bc_wake_up_made_at(BcReport *report, uint32_t thread, int64_t time_ns, BcWait *wait,
                        BcProgress *progress)
{
    return find_woken(report, thread, (BcSpan){time_ns, time_ns + 1}, wait, 1, progress) > 0;
}
