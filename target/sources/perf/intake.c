#include "target/sources/perf/intake.h"

#include "target/sources/perf/backlog.h"
#include "target/sources/perf/perf-event.h"

#define EARLY_STACK_LIFE_NS (200 * BC_NS_PER_MS)

/* A stack at every switch of a storm would slow it many times over. So on each CPU the kernel may
 * copy one in this time, with a reserve, and beyond that its ring is paused. */
#define STACK_INTERVAL_NS (200 * BC_NS_PER_US)
#define STACK_RESERVE 2000

typedef struct {
    bool may_have_lost;
    bool is_paused;
    int64_t spent_until_ns;
} Cpu;

struct BcPerfIntake {
    BcPerfRingSet *rings;
    const BcPerfEventSet *events;
    BcPerfTranslator *translator;
    BcPerfBacklog *backlog;
    unsigned n_cpus;
    unsigned ring; /* being pulled */
    Cpu *cpus;
    uint64_t lost_stacks;
    int64_t next_forgetting_ns;
    int64_t until_ns; /* of the latest translation */
    BcPerfObserver observer;
    void *observer_data;
};

typedef struct {
    uint32_t tid;
    bool may_have_run;
} Search;

/* Readings have a queue of their own in the backlog, after those of the rings. */
static unsigned readings_queue(const BcPerfIntake *self)
{
    return self->n_cpus * BC_PERF_RINGS_PER_CPU;
}

BcPerfIntake *bc_perf_intake_new(BcPerfRingSet *rings, const BcPerfEventSet *events,
                                 BcPerfTranslator *translator)
{
    BcPerfIntake *self = g_new(BcPerfIntake, 1);
    *self = (BcPerfIntake){rings, events, translator, .n_cpus = bc_perf_event_cpu_count()};
    self->backlog = bc_perf_backlog_new(readings_queue(self) + 1);
    self->cpus = g_new0(Cpu, self->n_cpus);
    return self;
}

void bc_perf_intake_free(BcPerfIntake *self)
{
    bc_perf_backlog_free(self->backlog);
    g_free(self->cpus);
    g_free(self);
}

void bc_perf_intake_set_observer(BcPerfIntake *self, BcPerfObserver observer, void *data)
{
    self->observer = observer;
    self->observer_data = data;
}

void bc_perf_intake_add_reading(BcPerfIntake *self, BcPerfRecord record, const BcPythonTrace *trace)
{
    record.payload = memcpy(g_malloc(trace->bytes), trace, trace->bytes);
    bc_perf_backlog_add(self->backlog, readings_queue(self), &record);
}

/* Records that the ring skipped count as one that was lost. */
static bool parse(const BcPerfIntake *self, const struct perf_event_header *header,
                  BcPerfRecord *record)
{
    static const BcPerfLayout of_ring = {BC_PERF_LIVES};
    if (!header) {
        *record =
            (BcPerfRecord){.time_ns = self->until_ns, .kind = BC_PERF_RECORD_LOST, .value = 1};
        return true;
    }
    const BcPerfLayout *layout =
        header->type == PERF_RECORD_LOST
            ? &of_ring
            : bc_perf_event_set_layout(self->events, bc_perf_record_event_id(header, header->size));
    return layout && bc_perf_record_parse(header, header->size, layout, record);
}

static void pull_record(const struct perf_event_header *header, void *data)
{
    BcPerfIntake *self = data;
    BcPerfRecord record;
    if (!parse(self, header, &record))
        return;
    if (self->ring % BC_PERF_RINGS_PER_CPU == BC_PERF_STACK_RING) {
        if (record.kind == BC_PERF_RECORD_LOST) {
            self->lost_stacks += record.value;
            return;
        }
        Cpu *cpu = &self->cpus[self->ring / BC_PERF_RINGS_PER_CPU];
        cpu->spent_until_ns = MAX(cpu->spent_until_ns, record.time_ns) + STACK_INTERVAL_NS;
    }
    if (self->observer)
        self->observer(&record, self->observer_data);
    bc_perf_backlog_add(self->backlog, self->ring, &record);
}

static bool pull_ring(BcPerfIntake *self, unsigned cpu, BcPerfRingKind kind)
{
    self->ring = cpu * BC_PERF_RINGS_PER_CPU + kind;
    return bc_perf_ring_set_drain(self->rings, cpu, kind, pull_record, self);
}

void bc_perf_intake_pull(BcPerfIntake *self)
{
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        self->cpus[cpu].may_have_lost |= pull_ring(self, cpu, BC_PERF_MAIN_RING);
        pull_ring(self, cpu, BC_PERF_STACK_RING);
    }
}

static void forget_old_stack(BcPerfRecord *record, unsigned ring, void *data)
{
    if (record->kind == BC_PERF_RECORD_SAMPLE && record->time_ns < *(const int64_t *)data)
        g_clear_pointer(&record->payload, g_free);
}

void bc_perf_intake_pull_early(BcPerfIntake *self, int64_t now_ns)
{
    bc_perf_intake_pull(self);
    if (now_ns < self->next_forgetting_ns)
        return;
    self->next_forgetting_ns = now_ns + EARLY_STACK_LIFE_NS;
    int64_t before_ns = now_ns - EARLY_STACK_LIFE_NS;
    bc_perf_backlog_each(self->backlog, forget_old_stack, &before_ns);
}

static void translate(BcPerfRecord *record, unsigned ring, void *data)
{
    bc_perf_translator_add(data, ring / BC_PERF_RINGS_PER_CPU, record);
}

static void ration_stacks(BcPerfIntake *self, unsigned number, int64_t now_ns)
{
    Cpu *cpu = &self->cpus[number];
    const bool is_spent = cpu->spent_until_ns > now_ns + STACK_RESERVE * STACK_INTERVAL_NS;
    if (is_spent != cpu->is_paused)
        bc_perf_ring_set_pause_stacks(self->rings, number, is_spent);
    cpu->is_paused = is_spent;
}

void bc_perf_intake_translate(BcPerfIntake *self, int64_t until_ns)
{
    self->until_ns = until_ns;
    bc_perf_intake_pull(self);
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        ration_stacks(self, cpu, until_ns);
        if (self->cpus[cpu].may_have_lost) {
            bc_perf_ring_set_prompt(self->rings, cpu);
            self->cpus[cpu].may_have_lost = pull_ring(self, cpu, BC_PERF_MAIN_RING);
        }
    }
    bc_perf_backlog_take(self->backlog, until_ns, translate, self->translator);
}

static void look_for_run(BcPerfRecord *record, unsigned ring, void *data)
{
    Search *search = data;
    if (record->kind == BC_PERF_RECORD_PYTHON)
        return;
    search->may_have_run |=
        record->tid == search->tid || record->kind == BC_PERF_RECORD_LOSS ||
        (record->kind == BC_PERF_RECORD_SWITCH_OUT && record->other_tid == search->tid);
}

bool bc_perf_intake_may_have_run(BcPerfIntake *self, uint32_t tid)
{
    Search search = {tid};
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        search.may_have_run |= self->cpus[cpu].may_have_lost;
    bc_perf_backlog_each(self->backlog, look_for_run, &search);
    return search.may_have_run;
}

uint64_t bc_perf_intake_lost_stacks(const BcPerfIntake *self)
{
    return self->lost_stacks;
}
