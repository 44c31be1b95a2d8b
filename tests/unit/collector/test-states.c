/* How accounted times are laid out as states. */
#include "target/sources/user/states.h"

static void assert_change(const BcStateChange *change, int64_t time_ns, BcState state)
{
    g_assert_cmpint(change->time_ns, ==, time_ns);
    g_assert_cmpint(change->state, ==, state);
}

static void a_burst_between_two_waits_ends_the_first(void)
{
    BcStates states = {0, BC_STATE_SLEEPING, .owed_running_ns = 30, .owed_runnable_ns = 10};
    BcStateChange changes[BC_MAX_STATE_CHANGES];
    const BcStatesReading reading = {100, BC_STATE_SLEEPING, .has_slept = true, .is_settled = true};
    g_assert_cmpuint(bc_states_advance(&states, &reading, changes), ==, 3);
    assert_change(&changes[0], 60, BC_STATE_RUNNABLE);
    assert_change(&changes[1], 70, BC_STATE_RUNNING);
    assert_change(&changes[2], 100, BC_STATE_SLEEPING);
}

static void a_thread_that_never_slept_is_never_blocked(void)
{
    BcStates states = {0, BC_STATE_RUNNING, .owed_running_ns = 30};
    BcStateChange changes[BC_MAX_STATE_CHANGES];
    const BcStatesReading reading = {100, BC_STATE_RUNNABLE, .ran_first = true};
    g_assert_cmpuint(bc_states_advance(&states, &reading, changes), ==, 1);
    assert_change(&changes[0], 30, BC_STATE_RUNNABLE);
    g_assert_cmpint(states.owed_runnable_ns, ==, -70);
}

static void time_that_does_not_fit_is_shown_later(void)
{
    BcStates states = {0, BC_STATE_RUNNING, .owed_running_ns = 130};
    BcStateChange changes[BC_MAX_STATE_CHANGES];
    const BcStatesReading first = {100, BC_STATE_RUNNABLE};
    const BcStatesReading second = {200, BC_STATE_UNINTERRUPTIBLE, .has_slept = true};
    g_assert_cmpuint(bc_states_advance(&states, &first, changes), ==, 0);
    g_assert_cmpuint(bc_states_advance(&states, &second, changes), ==, 1);
    assert_change(&changes[0], 130, BC_STATE_UNINTERRUPTIBLE);
}

static void a_new_wait_starts_even_if_no_time_was_accounted(void)
{
    BcStates states = {0, BC_STATE_SLEEPING};
    BcStateChange changes[BC_MAX_STATE_CHANGES];
    const BcStatesReading reading = {100, BC_STATE_SLEEPING, .has_slept = true};
    g_assert_cmpuint(bc_states_advance(&states, &reading, changes), ==, 1);
    assert_change(&changes[0], 100, BC_STATE_SLEEPING);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/states/a-burst-between-two-waits-ends-the-first",
                    a_burst_between_two_waits_ends_the_first);
    g_test_add_func("/states/a-thread-that-never-slept-is-never-blocked",
                    a_thread_that_never_slept_is_never_blocked);
    g_test_add_func("/states/time-that-does-not-fit-is-shown-later",
                    time_that_does_not_fit_is_shown_later);
    g_test_add_func("/states/a-new-wait-starts-even-if-no-time-was-accounted",
                    a_new_wait_starts_even_if_no_time_was_accounted);
    return g_test_run();
}
