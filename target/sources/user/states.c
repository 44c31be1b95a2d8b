#include "target/sources/user/states.h"

/* Time in a ptrace stop, or stolen by a hypervisor, shows as runnable and is never accounted. */
#define MAX_UNACCOUNTED_NS (100 * BC_NS_PER_US)

typedef struct {
    BcStates *states;
    BcStateChange *changes;
    size_t count;
} Layout;

static void enter(Layout *layout, BcState state)
{
    BcStates *states = layout->states;
    if (state != states->state)
        layout->changes[layout->count++] = (BcStateChange){states->until_ns, state};
    states->state = state;
}

static void spend(Layout *layout, BcState state, int64_t duration_ns)
{
    if (duration_ns > 0)
        enter(layout, state);
    layout->states->until_ns += duration_ns;
}

size_t bc_states_advance(BcStates *self, const BcStatesReading *reading,
                         BcStateChange changes[BC_MAX_STATE_CHANGES])
{
    const bool was_blocked = bc_state_is_blocked(self->state);
    const bool is_blocked = bc_state_is_blocked(reading->state);
    const int64_t length_ns = MAX(reading->time_ns - self->until_ns, 0);
    const int64_t running_ns = CLAMP(self->owed_running_ns, 0, length_ns);
    int64_t runnable_ns = length_ns - running_ns;
    if (was_blocked || is_blocked || reading->has_slept)
        runnable_ns = CLAMP(self->owed_runnable_ns, 0, runnable_ns);
    const int64_t blocked_ns = length_ns - running_ns - runnable_ns;
    self->owed_running_ns -= running_ns;
    self->owed_runnable_ns -= runnable_ns;
    if (reading->is_settled)
        self->owed_runnable_ns = MAX(self->owed_runnable_ns, -MAX_UNACCOUNTED_NS);

    /* The blocked stretch joins a wait that was seen, at either end. */
    Layout layout = {self, changes};
    if (was_blocked || !is_blocked)
        spend(&layout, was_blocked ? self->state : BC_STATE_SLEEPING, blocked_ns);
    const bool ran_first = reading->ran_first && !was_blocked && !is_blocked;
    spend(&layout, BC_STATE_RUNNABLE, ran_first ? 0 : runnable_ns);
    spend(&layout, BC_STATE_RUNNING, running_ns);
    spend(&layout, BC_STATE_RUNNABLE, ran_first ? runnable_ns : 0);
    if (is_blocked && reading->has_slept && bc_state_is_blocked(self->state))
        self->state = BC_STATE_UNKNOWN; /* it ran too briefly to show, but this is another wait */
    if (is_blocked || self->state != BC_STATE_RUNNING)
        enter(&layout, reading->state);
    self->until_ns = MAX(self->until_ns, reading->time_ns);
    return layout.count;
}
