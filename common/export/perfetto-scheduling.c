/* Threads' states as the kernel's sched_switch and sched_waking events, from which Perfetto makes
 * its CPU and thread tracks. Where a CPU runs nothing that is selected, it is given as idle. */
#include "common/analysis/changes.h"
#include "common/analysis/latency.h"
#include "common/analysis/waits.h"
#include "common/export/perfetto-packet.h"

#define BUNDLE_BYTES 32768

/* clang-format off */
enum { BUNDLE_CPU = 1, BUNDLE_EVENT, BUNDLE_WHOLE_SINCE = 9 };
enum { EVENT_TIME = 1, EVENT_TID, EVENT_SWITCH = 4, EVENT_FLAGS, EVENT_WAKING = 20 };
enum { SWITCH_PREV_TID = 2, SWITCH_PREV_STATE = 4, SWITCH_NEXT_TID = 6 };
enum { WAKING_TID = 2, WAKING_SUCCESS = 4 };

/* Linux's own. */
enum { TASK_RUNNING = 0, TASK_INTERRUPTIBLE = 1, TASK_UNINTERRUPTIBLE = 2, EXIT_DEAD = 16 };
enum { FLAG_HARDIRQ = 8, FLAG_SOFTIRQ = 16 };
/* clang-format on */

/* A thread's leaving and the next one's arrival are one switch, and may come in either order. So a
 * moment's changes are gathered before any is written. */
typedef struct {
    GString *events; /* yet to be written */
    uint32_t tid;    /* that the written switches leave running, or 0 */
    uint32_t next_tid;
    uint32_t task_state; /* in which `tid` leaves */
    bool is_changing;
} Cpu;

typedef struct {
    const BcThread *threads;
    BcSpan range;
    FILE *out;
    GString *packet;
    GArray *cpus;
    GArray *changing; /* their numbers */
    int64_t now_ns;
} Writer;

static Cpu *cpu_at(Writer *self, uint32_t number)
{
    while (self->cpus->len <= number)
        g_array_append_vals(self->cpus, &(Cpu){g_string_new(NULL)}, 1);
    return &g_array_index(self->cpus, Cpu, number);
}

static void write_bundle(Writer *self, uint32_t number)
{
    GString *events = cpu_at(self, number)->events;
    if (!events->len)
        return;
    const size_t packet = bc_packet_begin(self->packet);
    const size_t bundle = bc_proto_begin(self->packet, BC_PACKET_FTRACE);
    bc_proto_number(self->packet, BUNDLE_CPU, number);

    /* Otherwise Perfetto drops all that comes before the last CPU's first event. */
    bc_proto_number(self->packet, BUNDLE_WHOLE_SINCE, 0);
    g_string_append_len(self->packet, events->str, (gssize)events->len);
    bc_proto_end(self->packet, bundle);
    bc_packet_end(self->packet, packet, self->out);
    g_string_truncate(events, 0);
}

static size_t begin_event(GString *events, int64_t time_ns, uint32_t tid)
{
    const size_t start = bc_proto_begin(events, BUNDLE_EVENT);
    bc_proto_number(events, EVENT_TIME, time_ns);
    bc_proto_number(events, EVENT_TID, tid);
    return start;
}

static void end_event(Writer *self, uint32_t number, size_t start)
{
    GString *events = cpu_at(self, number)->events;
    bc_proto_end(events, start);
    if (events->len >= BUNDLE_BYTES)
        write_bundle(self, number);
}

static void put_switch(Writer *self, uint32_t number, uint32_t next_tid)
{
    Cpu *cpu = cpu_at(self, number);
    if (!cpu->tid && !next_tid)
        return;
    const size_t event = begin_event(cpu->events, self->now_ns, cpu->tid);
    const size_t fields = bc_proto_begin(cpu->events, EVENT_SWITCH);
    bc_proto_number(cpu->events, SWITCH_PREV_TID, cpu->tid);
    bc_proto_number(cpu->events, SWITCH_PREV_STATE, cpu->task_state);
    bc_proto_number(cpu->events, SWITCH_NEXT_TID, next_tid);
    bc_proto_end(cpu->events, fields);
    end_event(self, number, event);
    cpu->tid = next_tid;
    cpu->task_state = TASK_RUNNING;
}

static void put_switches(Writer *self)
{
    for (size_t i = 0; i < self->changing->len; i++) {
        const uint32_t number = g_array_index(self->changing, uint32_t, i);
        cpu_at(self, number)->is_changing = false;
        put_switch(self, number, cpu_at(self, number)->next_tid);
    }
    g_array_set_size(self->changing, 0);
}

static Cpu *change_cpu(Writer *self, uint32_t number)
{
    Cpu *cpu = cpu_at(self, number);
    if (!cpu->is_changing)
        g_array_append_val(self->changing, number);
    cpu->is_changing = true;
    return cpu;
}

static uint32_t task_state_after(const Writer *self, const BcStateChange *change)
{
    switch (change->state) {
    case BC_STATE_SLEEPING:
        return TASK_INTERRUPTIBLE;
    case BC_STATE_UNINTERRUPTIBLE:
        return TASK_UNINTERRUPTIBLE;
    case BC_STATE_ABSENT:
        return change->before.span.end_ns < self->range.end_ns ? EXIT_DEAD : TASK_RUNNING;
    default:
        return TASK_RUNNING;
    }
}

/* Perfetto sees a state start only as a thread leaves a CPU or is woken, and end only as it runs.
 * For any other change, the thread passes over the first CPU in no time. */
static void pass_over_cpu(Writer *self, const BcStateChange *change, uint32_t tid)
{
    const Cpu resumed = *cpu_at(self, 0);
    cpu_at(self, 0)->task_state = TASK_RUNNING;
    put_switch(self, 0, tid);
    cpu_at(self, 0)->task_state = task_state_after(self, change);
    put_switch(self, 0, resumed.tid);
    cpu_at(self, 0)->task_state = resumed.task_state;
}

static bool is_known(BcState state)
{
    return state != BC_STATE_ABSENT && state != BC_STATE_UNKNOWN;
}

static void add_change(const BcStateChange *change, void *data)
{
    Writer *self = data;
    const BcStay *before = &change->before;
    if (before->span.end_ns != self->now_ns)
        put_switches(self);
    self->now_ns = before->span.end_ns;

    const uint32_t tid = self->threads[before->thread].tid;
    if (before->state != BC_STATE_RUNNING && change->state != BC_STATE_RUNNING &&
        is_known(before->state) != is_known(change->state))
        pass_over_cpu(self, change, tid);
    if (before->state == BC_STATE_RUNNING && before->cpu < BC_MAX_CPUS) {
        Cpu *cpu = change_cpu(self, before->cpu);
        if (cpu->tid == tid)
            cpu->task_state = task_state_after(self, change);
        if (cpu->next_tid == tid)
            cpu->next_tid = 0;
    }
    if (change->state == BC_STATE_RUNNING && change->cpu < BC_MAX_CPUS)
        change_cpu(self, change->cpu)->next_tid = tid;
}

/* A report does not have the CPU on which a wake-up happened. Perfetto takes the waker from the
 * event itself, so they all go under the first. */
static void add_wake_up(const BcWait *wait, void *data)
{
    Writer *self = data;
    const BcWakerRow *waker = &wait->waker;
    if (!wait->ended || wait->span.end_ns >= self->range.end_ns)
        return;
    const bool is_thread = waker->kind == BC_WAKER_THREAD && waker->thread != BC_NO_INDEX;
    GString *events = cpu_at(self, 0)->events;
    const size_t event =
        begin_event(events, wait->span.end_ns, is_thread ? self->threads[waker->thread].tid : 0);
    if (waker->kind != BC_WAKER_THREAD && waker->kind != BC_WAKER_NONE)
        bc_proto_number(events, EVENT_FLAGS,
                        waker->kind == BC_WAKER_SOFTIRQ ? FLAG_SOFTIRQ : FLAG_HARDIRQ);
    const size_t fields = bc_proto_begin(events, EVENT_WAKING);
    bc_proto_number(events, WAKING_TID, self->threads[wait->thread].tid);
    bc_proto_number(events, WAKING_SUCCESS, true);
    bc_proto_end(events, fields);
    end_event(self, 0, event);
}

static void clear_cpu(void *cpu)
{
    g_string_free(((Cpu *)cpu)->events, true);
}

bool bc_perfetto_write_scheduling(const BcExport *export)
{
    const BcReport *report = bc_selection_report(export->selection);
    if (!bc_report_info(report)->has_switches || bc_report_info(report)->has_sampled_states)
        return true;
    size_t count;
    g_autoptr(GString) packet = g_string_new(NULL);
    g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(Cpu));
    g_array_set_clear_func(cpus, clear_cpu);
    g_autoptr(GArray) changing = g_array_new(false, false, sizeof(uint32_t));
    Writer writer = {bc_report_threads(report, &count),
                     bc_selection_range(export->selection),
                     bc_export_file_stream(export->file),
                     packet,
                     cpus,
                     changing};

    /* Perfetto keeps the file's order within a moment, and a wake-up comes before its switch. */
    bc_progress_stage(export->progress, 200, 500);
    if (bc_latency_is_recorded(report) &&
        !bc_waits_visit(export->selection, add_wake_up, &writer, export->progress))
        return false;
    write_bundle(&writer, 0);
    bc_progress_stage(export->progress, 500, 1000);
    if (!bc_changes_visit(export->selection, add_change, &writer, export->progress))
        return false;
    put_switches(&writer);
    for (uint32_t number = 0; number < cpus->len; number++)
        write_bundle(&writer, number);
    return true;
}
