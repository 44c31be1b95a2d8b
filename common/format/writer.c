#include "common/format/writer.h"

#include "common/format/schema.h"
#include "common/format/summary.h"

/* With the collector's own delay, a killed capture loses well under a second. */
#define DEFAULT_WINDOW_NS (400 * BC_NS_PER_MS)
#define DEFAULT_WINDOW_ROWS (1U << 16)
#define DEFAULT_EPOCH_NS (60 * BC_NS_PER_S)
#define SHORTEST_EPOCH_NS (2 * BC_NS_PER_S)
/* New stacks come at a rate set by the busy CPUs. With a fixed limit a large machine would restate
 * its stacks in every window, and they would be most of the report and of the time to open it. */
#define EPOCH_STACK_NODES_PER_CPU (1U << 15)
#define FEWEST_EPOCH_CPUS 2
#define MOST_EPOCH_CPUS 64
#define CATALOG_FLUSH_BYTES (2U << 20)

#define NO_ROW SIZE_MAX

struct BcTrack {
    GList link; /* in the writer's `tracks` */
    uint32_t thread;
    BcState state;
    uint32_t cpu;
    bool in_window;
    bool ended;
    size_t opening_row;
    size_t change_row; /* its latest in this window */

    BcWaitRow wait;    /* its latest */
    size_t wait_row;   /* the change that started `wait`, where that is in this window */
    bool wait_is_news; /* it has changed since it was last written */
    bool awaits_cpu;   /* it has ended, and the thread has been runnable since */
};

struct BcWriter {
    BcSink *sink;
    BcCatalog *catalog;
    BcWriterLimits limits;
    GQueue tracks; /* in order of creation, so that equal events give equal bytes */

    int64_t now_ns;
    int64_t last_row_ns;
    uint32_t epoch;
    int64_t epoch_start_ns;
    uint32_t busy_cpus; /* the most that one window has kept busy on average */
    BcWindowRows window;
    size_t changes_room;
    GArray *waits;
    GPtrArray *window_tracks;

    uint64_t samples;
    uint64_t switches;
};

/* A flight recorder drops whole epochs, so they are no longer than what it keeps. */
static int64_t usual_epoch_ns(const BcSink *sink)
{
    const int64_t keep_ns = bc_sink_keep_ns(sink);
    return keep_ns ? CLAMP(keep_ns, SHORTEST_EPOCH_NS, DEFAULT_EPOCH_NS) : DEFAULT_EPOCH_NS;
}

BcWriter *bc_writer_new(BcSink *sink, const BcWriterLimits *limits)
{
    const BcWriterLimits given = limits ? *limits : (BcWriterLimits){0};
    BcWriter *self = g_new0(BcWriter, 1);
    self->sink = sink;
    self->catalog = bc_catalog_new();
    self->limits = (BcWriterLimits){
        .window_ns = given.window_ns ?: DEFAULT_WINDOW_NS,
        .window_rows = MIN(given.window_rows ?: DEFAULT_WINDOW_ROWS, BC_TABLE_MAX_ROWS / 2),
        .epoch_ns = given.epoch_ns ?: usual_epoch_ns(sink),
        .epoch_stack_nodes = given.epoch_stack_nodes,
    };
    self->last_row_ns = -1;
    self->window.openings = bc_table_new_rows(&bc_table_openings);
    self->window.changes = bc_table_new_rows(&bc_table_changes);
    self->window.samples = bc_table_new_rows(&bc_table_samples);
    self->waits = bc_table_new_rows(&bc_table_waits);
    self->window_tracks = g_ptr_array_new();
    return self;
}

static void drop_track(BcWriter *self, BcTrack *track)
{
    g_queue_unlink(&self->tracks, &track->link);
    g_free(track);
}

void bc_writer_free(BcWriter *self)
{
    bc_catalog_free(self->catalog);
    while (self->tracks.head)
        drop_track(self, self->tracks.head->data);
    g_array_unref(self->window.openings);
    g_array_unref(self->window.changes);
    g_array_unref(self->window.samples);
    g_array_unref(self->waits);
    g_ptr_array_unref(self->window_tracks);
    g_free(self);
}

BcCatalog *bc_writer_catalog(BcWriter *self)
{
    return self->catalog;
}

static BcChangeRow *change_at(BcWriter *self, size_t row)
{
    return &g_array_index(self->window.changes, BcChangeRow, row);
}

/* g_array_append_val() divides at each call, which took a twentieth of the collector's time. */
static BcChangeRow *add_change(BcWriter *self)
{
    GArray *changes = self->window.changes;
    const size_t row = changes->len;
    if (row == self->changes_room) {
        self->changes_room = 2 * row + 1;
        g_array_set_size(changes, self->changes_room);
    }
    changes->len = row + 1;
    return change_at(self, row);
}

static void enter_window(BcWriter *self, BcTrack *track)
{
    if (track->in_window)
        return;
    track->in_window = true;
    track->opening_row = self->window.openings->len;
    const BcOpeningRow opening = {track->thread, track->state, track->cpu};
    g_array_append_val(self->window.openings, opening);
    g_ptr_array_add(self->window_tracks, track);
}

static void carry_wait(BcWriter *self, BcTrack *track)
{
    if (track->wait_row != NO_ROW)
        change_at(self, track->wait_row)->carried = 1;
    if (track->wait_is_news)
        g_array_append_val(self->waits, track->wait);
    track->wait_row = NO_ROW;
    track->wait_is_news = false;
}

static void put_tables(BcWriter *self, BcChunkType type, const BcTable *first_table,
                       const GArray *first, const BcTable *second_table, const GArray *second)
{
    g_autoptr(GByteArray) payload = g_byte_array_new();
    bc_table_encode(first_table, first->data, first->len, payload);
    if (second)
        bc_table_encode(second_table, second->data, second->len, payload);
    /* Even when empty, each of these two lets a reader do without the other. */
    if (payload->len || type == BC_CHUNK_STATES || type == BC_CHUNK_SUMMARY)
        bc_sink_put(self->sink, type, self->epoch, self->window.span, g_steal_pointer(&payload));
}

static uint32_t count_busy_cpus(const GArray *totals, BcSpan span)
{
    double count = 0.5;
    for (size_t i = 0; i < totals->len; i++)
        count += (double)g_array_index(totals, BcCpuTotalRow, i).busy_ns /
                 (double)MAX(bc_span_length_ns(span), 1);
    return (uint32_t)count;
}

static void write_window(BcWriter *self, int64_t end_ns)
{
    BcWindowRows *window = &self->window;
    window->span.end_ns = end_ns;
    for (size_t i = 0; i < self->window_tracks->len; i++)
        carry_wait(self, self->window_tracks->pdata[i]);

    g_autoptr(GArray) threads = bc_table_new_rows(&bc_table_thread_totals);
    g_autoptr(GArray) cpus = bc_table_new_rows(&bc_table_cpu_totals);
    bc_summary_compute(window, threads, cpus);
    self->samples += window->samples->len;
    self->busy_cpus = MAX(self->busy_cpus, count_busy_cpus(cpus, window->span));
    for (size_t i = 0; i < threads->len; i++) {
        const BcThreadTotalRow *total = &g_array_index(threads, BcThreadTotalRow, i);
        self->switches += total->voluntary_switches + total->involuntary_switches;
    }

    bc_catalog_flush(self->catalog, self->sink, self->epoch, window->span);
    put_tables(self, BC_CHUNK_STATES, &bc_table_openings, window->openings, &bc_table_changes,
               window->changes);
    put_tables(self, BC_CHUNK_SAMPLES, &bc_table_samples, window->samples, NULL, NULL);
    put_tables(self, BC_CHUNK_WAITS, &bc_table_waits, self->waits, NULL, NULL);
    put_tables(self, BC_CHUNK_SUMMARY, &bc_table_thread_totals, threads, &bc_table_cpu_totals,
               cpus);
}

static void start_window(BcWriter *self)
{
    self->window.span.start_ns = self->window.span.end_ns;
    g_array_set_size(self->window.openings, 0);
    g_array_set_size(self->window.changes, 0);
    g_array_set_size(self->window.samples, 0);
    g_array_set_size(self->waits, 0);

    g_autoptr(GPtrArray) previous = self->window_tracks;
    self->window_tracks = g_ptr_array_new();
    for (size_t i = 0; i < previous->len; i++) {
        BcTrack *track = previous->pdata[i];
        track->in_window = false;
        track->change_row = NO_ROW;
        if (track->ended)
            drop_track(self, track);
        else if (track->state == BC_STATE_RUNNING)
            enter_window(self, track);
    }
}

static void start_epoch(BcWriter *self)
{
    self->epoch++;
    self->epoch_start_ns = self->window.span.start_ns;

    g_autoptr(GPtrArray) kept_stacks = g_ptr_array_new();
    for (GList *link = self->tracks.head; link; link = link->next) {
        BcTrack *track = link->data;
        enter_window(self, track);
        track->wait_is_news = bc_state_is_blocked(track->state);
        g_ptr_array_add(kept_stacks, &track->wait.stack);
        g_ptr_array_add(kept_stacks, &track->wait.waker.stack);
    }
    bc_catalog_start_epoch(self->catalog, (uint32_t *const *)kept_stacks->pdata, kept_stacks->len);
}

static size_t most_stack_nodes(const BcWriter *self)
{
    const size_t n_cpus = CLAMP(self->busy_cpus, FEWEST_EPOCH_CPUS, MOST_EPOCH_CPUS);
    return self->limits.epoch_stack_nodes ?: n_cpus * EPOCH_STACK_NODES_PER_CPU;
}

static void next_window(BcWriter *self, int64_t boundary_ns)
{
    write_window(self, boundary_ns);
    start_window(self);
    if (boundary_ns - self->epoch_start_ns >= self->limits.epoch_ns ||
        bc_catalog_stack_nodes(self->catalog) >= most_stack_nodes(self))
        start_epoch(self);
}

void bc_writer_advance(BcWriter *self, int64_t time_ns)
{
    if (time_ns <= self->now_ns)
        return;
    self->now_ns = time_ns;
    while (time_ns - self->window.span.start_ns >= self->limits.window_ns)
        next_window(self, self->window.span.start_ns + self->limits.window_ns);
    if (self->window.changes->len + self->window.samples->len >= self->limits.window_rows)
        next_window(self, time_ns);
    else if (bc_catalog_pending_bytes(self->catalog) >= CATALOG_FLUSH_BYTES)
        bc_writer_flush_catalog(self);
}

void bc_writer_flush_catalog(BcWriter *self)
{
    const int64_t time_ns = self->window.span.end_ns;
    bc_catalog_flush(self->catalog, self->sink, self->epoch, (BcSpan){time_ns, time_ns});
}

BcTrack *bc_writer_add_track(BcWriter *self, uint32_t thread)
{
    BcTrack *track = g_new(BcTrack, 1);
    *track = (BcTrack){
        .link.data = track,
        .thread = thread,
        .state = BC_STATE_ABSENT,
        .change_row = NO_ROW,
        .wait_row = NO_ROW,
    };
    g_queue_push_tail_link(&self->tracks, &track->link);
    return track;
}

void bc_writer_end_track(BcWriter *self, BcTrack *track)
{
    bc_writer_set_state(self, track, BC_STATE_ABSENT, track->cpu);
    enter_window(self, track);
    track->ended = true;
}

void bc_writer_add_sample(BcWriter *self, BcTrack *track, uint32_t cpu, uint32_t stack)
{
    enter_window(self, track);
    const BcSampleRow sample = {self->now_ns, track->thread, cpu, stack};
    g_array_append_val(self->window.samples, sample);
    self->last_row_ns = self->now_ns;
}

static void start_wait(BcWriter *self, BcTrack *track, BcState state)
{
    if (track->wait_row == NO_ROW) {
        carry_wait(self, track);
    } else {
        BcChangeRow *change = change_at(self, track->wait_row);
        change->stack = track->wait.stack;
        change->waker = track->wait.waker;
    }
    track->wait = (BcWaitRow){track->thread, state, self->now_ns, BC_NOT_YET, BC_NOT_YET};
    track->wait_row = self->window.changes->len;
    track->wait_is_news = true;
}

static void follow_wait(BcWriter *self, BcTrack *track, BcState state)
{
    BcWaitRow *wait = &track->wait;
    if (bc_state_is_blocked(track->state)) {
        wait->blocked_ns = self->now_ns - wait->start_ns;
        wait->woken = bc_state_is_awake(state);
        track->wait_is_news = track->awaits_cpu = true;
    }
    if (track->awaits_cpu && state == BC_STATE_RUNNING) {
        wait->latency_ns = self->now_ns - wait->start_ns - wait->blocked_ns;
        track->wait_is_news = true;
    }
    track->awaits_cpu &= bc_state_is_ready(state);
    if (bc_state_is_blocked(state))
        start_wait(self, track, state);
}

void bc_writer_set_state(BcWriter *self, BcTrack *track, BcState state, uint32_t cpu)
{
    if (state == track->state && !bc_state_is_blocked(state) &&
        (state != BC_STATE_RUNNING || cpu == track->cpu))
        return;
    enter_window(self, track);
    follow_wait(self, track, state);
    track->state = state;
    track->cpu = cpu;
    track->change_row = self->window.changes->len;
    *add_change(self) = (BcChangeRow){self->now_ns, track->thread, state, cpu};
    self->last_row_ns = self->now_ns;
}

void bc_writer_correct_to_running(BcWriter *self, BcTrack *track, uint32_t cpu)
{
    g_return_if_fail(track->state == BC_STATE_RUNNABLE && !track->awaits_cpu);
    enter_window(self, track);
    track->state = BC_STATE_RUNNING;
    track->cpu = cpu;
    if (track->change_row == NO_ROW) {
        g_array_index(self->window.openings, BcOpeningRow, track->opening_row) =
            (BcOpeningRow){track->thread, track->state, cpu};
    } else {
        change_at(self, track->change_row)->state = track->state;
        change_at(self, track->change_row)->cpu = cpu;
    }
}

static bool amend_wait(BcWriter *self, BcTrack *track)
{
    if (!track->wait.thread)
        return false;
    enter_window(self, track);
    track->wait_is_news = true;
    return true;
}

void bc_writer_set_wait_stack(BcWriter *self, BcTrack *track, uint32_t stack)
{
    if (amend_wait(self, track))
        track->wait.stack = stack;
}

void bc_writer_set_waker(BcWriter *self, BcTrack *track, const BcWakerRow *waker)
{
    if (amend_wait(self, track))
        track->wait.waker = *waker;
}

void bc_writer_finish(BcWriter *self)
{
    write_window(self, MAX(self->now_ns, self->last_row_ns + 1));
}

uint64_t bc_writer_samples(const BcWriter *self)
{
    return self->samples;
}

uint64_t bc_writer_switches(const BcWriter *self)
{
    return self->switches;
}
