/* Writes the report of a simulated server, through the real writer and with its usual limits.
 * Usage: generate EVENTS FILE
 *
 * An event is a sample or a change of state: a wake-up, or a switch in or out. The thread `spike`
 * sleeps throughout but for 1 ms, after 61% of the events. */
#include "common/format/writer.h"
#include "tests/bench/call-forest.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>

#define CPUS 64
#define THREADS 5000
#define STACKS 500000
#define SAMPLE_HZ 999
#define LARGEST_PROCESS 1500
#define SPIKE_NS BC_NS_PER_MS

typedef struct {
    BcTrack *track;
    uint32_t id;
    uint32_t program;
    bool is_awake;
} Thread;

typedef struct {
    Thread *running;
    Thread *next; /* runnable, and waiting for this CPU */
    int64_t switch_ns;
    int64_t tick_ns;
} Cpu;

typedef struct {
    BcWriter *writer;
    BcForest *forest;
    GRand *random;
    Thread threads[THREADS]; /* the first is the spike */
    Cpu cpus[CPUS];
    int64_t now_ns;
    int64_t spike_ns;
    uint64_t n_events;
    uint64_t wanted_events;
} Server;

static uint32_t below(Server *self, uint32_t limit)
{
    return g_rand_int(self->random) % limit;
}

/* Spread evenly over the orders of magnitude from `least_ns` to `most_ns`. */
static int64_t duration_ns(Server *self, double least_ns, double most_ns)
{
    return (int64_t)(least_ns * pow(most_ns / least_ns, g_rand_double(self->random)));
}

static void set_state(Server *self, Thread *thread, BcState state, const Cpu *cpu)
{
    bc_writer_set_state(self->writer, thread->track, state, cpu - self->cpus);
    thread->is_awake = bc_state_is_awake(state);
    self->n_events++;
}

static void block(Server *self, Thread *thread, const Cpu *cpu)
{
    const bool is_on_disk = thread->id % 8 == 0 && !below(self, 4);
    set_state(self, thread, is_on_disk ? BC_STATE_UNINTERRUPTIBLE : BC_STATE_SLEEPING, cpu);
    bc_writer_set_wait_stack(self->writer, thread->track,
                             bc_forest_wait_stack(self->forest, thread->program, thread->id));
}

/* Half of the wake-ups go to a sixteenth of the threads, and which those are drifts. */
static Thread *choose_sleeper(Server *self)
{
    if (!self->spike_ns && self->n_events > self->wanted_events / 100 * 61)
        return &self->threads[0];
    for (;;) {
        const double draw = g_rand_double(self->random);
        const uint64_t rank = (uint64_t)(draw * draw * draw * draw * THREADS);
        const uint64_t drift = self->now_ns / BC_NS_PER_S * 8;
        Thread *thread = &self->threads[1 + (rank + drift) * 2357 % (THREADS - 1)];
        if (!thread->is_awake)
            return thread;
    }
}

static void wake_one(Server *self, Cpu *cpu)
{
    const Thread *other = self->cpus[below(self, CPUS)].running;
    BcWakerRow waker = {BC_WAKER_TIMER};
    if (other)
        waker = (BcWakerRow){BC_WAKER_THREAD, other->id,
                             bc_forest_waker_stack(self->forest, other->program, other->id)};
    else if (below(self, 2))
        waker = (BcWakerRow){BC_WAKER_SOFTIRQ, .detail = 3};
    cpu->next = choose_sleeper(self);
    set_state(self, cpu->next, BC_STATE_RUNNABLE, cpu);
    bc_writer_set_waker(self->writer, cpu->next->track, &waker);
    cpu->switch_ns = self->now_ns + duration_ns(self, 2e3, 1e5);
}

static void switch_in(Server *self, Cpu *cpu)
{
    cpu->running = g_steal_pointer(&cpu->next);
    set_state(self, cpu->running, BC_STATE_RUNNING, cpu);
    const bool is_spike = cpu->running == &self->threads[0];
    cpu->switch_ns = self->now_ns + (is_spike ? SPIKE_NS : duration_ns(self, 1e4, 6e6));
}

static void switch_out(Server *self, Cpu *cpu)
{
    Thread *thread = g_steal_pointer(&cpu->running);
    if (thread != &self->threads[0] && !below(self, 10)) {
        set_state(self, cpu->next = thread, BC_STATE_RUNNABLE, cpu);
        cpu->switch_ns = self->now_ns + duration_ns(self, 1e4, 1e6);
        return;
    }
    block(self, thread, cpu);
    /* The load comes in waves. */
    const double lull = 1.1 + sin((double)self->now_ns / 3e9) * sin((double)self->now_ns / 17e9);
    cpu->switch_ns = self->now_ns + duration_ns(self, 1e4, 3e6 * lull * lull);
}

static void step(Server *self, Cpu *cpu)
{
    if (cpu->tick_ns == self->now_ns) {
        cpu->tick_ns += BC_NS_PER_S / SAMPLE_HZ;
        if (!cpu->running)
            return;
        bc_writer_add_sample(self->writer, cpu->running->track, cpu - self->cpus,
                             bc_forest_sample_stack(self->forest, cpu->running->program));
        self->n_events++;
    } else if (cpu->running) {
        switch_out(self, cpu);
    } else if (cpu->next) {
        switch_in(self, cpu);
    } else {
        wake_one(self, cpu);
        if (cpu->next == &self->threads[0])
            self->spike_ns = cpu->switch_ns;
    }
}

static void simulate(Server *self)
{
    /* A CPU's next moment, with its number in the low digits. */
    int64_t due[CPUS];
    for (int64_t i = 0; i < CPUS; i++) {
        self->cpus[i] = (Cpu){.switch_ns = 1 + i, .tick_ns = duration_ns(self, 1e3, 1e6)};
        due[i] = self->cpus[i].switch_ns * CPUS + i;
    }
    BcCatalog *catalog = bc_writer_catalog(self->writer);
    while (self->n_events < self->wanted_events) {
        int64_t first = INT64_MAX;
        for (size_t i = 0; i < CPUS; i++)
            first = MIN(first, due[i]);
        const size_t n_nodes = bc_catalog_stack_nodes(catalog);
        bc_writer_advance(self->writer, self->now_ns = first / CPUS);
        if (bc_catalog_stack_nodes(catalog) != n_nodes)
            bc_forest_forget_ids(self->forest);

        Cpu *cpu = &self->cpus[first % CPUS];
        step(self, cpu);
        due[first % CPUS] = MIN(cpu->switch_ns, cpu->tick_ns) * CPUS + first % CPUS;
    }
}

static void add_process(Server *self, uint32_t number, uint32_t first, uint32_t end)
{
    BcCatalog *catalog = bc_writer_catalog(self->writer);
    const char *name = number ? bc_forest_program_name(number % BC_FOREST_PROGRAMS) : "spike";
    g_autofree char *command = g_strdup_printf("%s --shard %u", name, number);
    g_autofree char *container = g_strdup_printf("pod-%u", number % 4);
    const BcProcessRow row = {0, 0,    1000 + first, 1000 + first,
                              0, name, command,      number % 4 ? container : ""};
    const uint32_t process = bc_catalog_put_process(catalog, &row);
    for (uint32_t i = first; i < end; i++) {
        g_autofree char *worker = g_strdup_printf("%s-%u", name, i - first);
        Thread *thread = &self->threads[i];
        thread->id = bc_catalog_put_thread(
            catalog, &(BcThreadRow){0, process, 1000 + i, i == first ? name : worker});
        thread->track = bc_writer_add_track(self->writer, thread->id);
        /* Each program's code gets an equal share, so that all of its stacks are reached. */
        thread->program = i % BC_FOREST_PROGRAMS;
        block(self, thread, self->cpus);
    }
}

static void describe(Server *self)
{
    BcCatalog *catalog = bc_writer_catalog(self->writer);
    bc_catalog_set_property(catalog, BC_PROPERTY_BACKEND, "bpf");
    bc_catalog_set_property(catalog, BC_PROPERTY_SCHED_SOURCE, "bpf");
    bc_catalog_set_property(catalog, BC_PROPERTY_HOST, "simulated");
    bc_catalog_set_property(catalog, BC_PROPERTY_TARGET, "a simulated server");
    bc_catalog_set_property(catalog, BC_PROPERTY_SCOPE, "system-wide");
    bc_catalog_set_number(catalog, BC_PROPERTY_CPUS, CPUS);
    bc_catalog_set_number(catalog, BC_PROPERTY_SAMPLE_HZ, SAMPLE_HZ);

    for (uint32_t number = 0, first = 0, end; first < THREADS; number++, first = end) {
        end = number ? first + (uint32_t)(LARGEST_PROCESS / pow(number, 1.25)) + 1 : 1;
        add_process(self, number, first, MIN(end, THREADS));
    }
}

int main(int argc, char **argv)
{
    static Server server;
    guint64 wanted;
    if (argc != 3 || !g_ascii_string_to_unsigned(argv[1], 10, 1, G_MAXINT64, &wanted, NULL)) {
        fputs("usage: generate EVENTS FILE\n", stderr);
        return 2;
    }
    const int fd = open(argv[2], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0) {
        perror(argv[2]);
        return 1;
    }
    g_autoptr(BcSink) sink = bc_sink_new(fd);
    g_autoptr(BcWriter) writer = bc_writer_new(sink, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(BcForest) forest = bc_forest_new(bc_writer_catalog(writer), STACKS, random);
    server = (Server){writer, forest, random, .wanted_events = wanted};
    describe(&server);
    simulate(&server);
    bc_writer_finish(writer);

    g_autoptr(GError) error = NULL;
    if (!bc_sink_finish(sink, &error)) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    printf("{\"samples\": %" G_GUINT64_FORMAT ", \"switches\": %" G_GUINT64_FORMAT
           ", \"stacks\": %u, \"seconds\": %.3f, \"spike_ns\": %" G_GINT64_FORMAT "}\n",
           bc_writer_samples(writer), bc_writer_switches(writer), bc_forest_count_used(forest),
           (double)server.now_ns / 1e9, server.spike_ns);
    return 0;
}
