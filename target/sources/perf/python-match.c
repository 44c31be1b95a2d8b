#include "target/sources/perf/python-match.h"

/* Readings come about a millisecond apart, and later on a busy machine. */
#define MAX_DISTANCE_NS (2 * BC_NS_PER_MS)

void bc_perf_python_match_clear(BcPerfPythonMatch *self)
{
    g_bytes_unref(self->latest);
    *self = (BcPerfPythonMatch){0};
}

static void change_state(BcPerfPythonMatch *self, int64_t time_ns, bool is_asleep)
{
    bc_perf_python_match_clear(self);
    self->is_asleep = is_asleep;
    self->since_ns = time_ns;
}

void bc_perf_python_match_sleep(BcPerfPythonMatch *self, int64_t time_ns, BcPerfTicket wait)
{
    change_state(self, time_ns, true);
    self->wait = wait;
}

void bc_perf_python_match_preempt(BcPerfPythonMatch *self, int64_t time_ns)
{
    self->preempted_ns = time_ns;
}

void bc_perf_python_match_run(BcPerfPythonMatch *self, int64_t time_ns)
{
    if (self->is_asleep)
        change_state(self, time_ns, false);
    if (self->preempted_ns)
        self->queued_ns += time_ns - self->preempted_ns;
    self->preempted_ns = 0;
}

static int64_t own_time_ns(const BcPerfPythonMatch *self, int64_t time_ns)
{
    return (self->preempted_ns ?: time_ns) - self->queued_ns;
}

static void give(BcPerfLetter *letter, GBytes *trace)
{
    if (!letter)
        return;
    g_bytes_unref(letter->python);
    letter->python = g_bytes_ref(trace);
}

void bc_perf_python_match_add_stack(BcPerfPythonMatch *self, BcPerfOutbox *outbox,
                                    BcPerfTicket ticket)
{
    BcPerfLetter *letter = bc_perf_outbox_find(outbox, ticket);
    bc_perf_python_match_run(self, letter->event.time_ns);
    const int64_t time_ns = own_time_ns(self, letter->event.time_ns);
    if (self->latest && time_ns - self->latest_ns <= MAX_DISTANCE_NS)
        give(letter, self->latest);
    const size_t slot = self->n_stacks++ % G_N_ELEMENTS(self->stacks);
    self->stacks[slot].ticket = ticket;
    self->stacks[slot].time_ns = time_ns;
}

static void give_to_nearer_stacks(BcPerfPythonMatch *self, BcPerfOutbox *outbox, GBytes *trace,
                                  int64_t time_ns)
{
    for (size_t i = 0; i < MIN(self->n_stacks, G_N_ELEMENTS(self->stacks)); i++) {
        const int64_t distance_ns = time_ns - self->stacks[i].time_ns;
        if (distance_ns <= MAX_DISTANCE_NS &&
            (!self->latest || distance_ns <= self->stacks[i].time_ns - self->latest_ns))
            give(bc_perf_outbox_find(outbox, self->stacks[i].ticket), trace);
    }
    self->n_stacks = 0;
}

void bc_perf_python_match_add_reading(BcPerfPythonMatch *self, BcPerfOutbox *outbox,
                                      BcPerfRecord *record)
{
    /* The thread fell asleep or woke while it was read, or fell asleep unseen. */
    if ((int64_t)record->value < self->since_ns || (record->is_asleep && !self->is_asleep))
        return;
    BcPythonTrace *taken = g_steal_pointer(&record->payload);
    taken->is_approximate = !self->is_asleep;
    g_autoptr(GBytes) trace = g_bytes_new_take(taken, taken->bytes);
    if (self->is_asleep) {
        give(bc_perf_outbox_find(outbox, self->wait), trace);
        return;
    }
    const int64_t time_ns = own_time_ns(self, record->time_ns);
    give_to_nearer_stacks(self, outbox, trace, time_ns);
    g_bytes_unref(self->latest);
    self->latest = g_steal_pointer(&trace);
    self->latest_ns = time_ns;
}
