#include "common/model/groups.h"

#include "common/model/read-ahead.h"
#include "common/model/report-private.h"
#include "common/model/room.h"

#include <string.h>

#define EVENTS_PER_MARK 64
#define NOWHERE BC_GROUP_VALUES /* where a sample comes from */

/* First each entry holds only what its own window changes, with `total` as in a track's shift. */
static void add_history(const BcReport *report, const BcHistory *history, BcGroupEntry *by_window)
{
    BcHistoryCursor cursor;
    size_t window = 0;
    for (bc_history_start(history, &cursor); cursor.entry.span.start_ns < report->info.span.end_ns;
         bc_history_step(&cursor)) {
        const BcHistoryEntry *own = &cursor.entry;
        window = bc_report_window_from(report, window, own->span.start_ns);
        BcGroupEntry *entry = &by_window[window];
        entry->span = bc_report_window_at(report, window)->span;
        entry->opening[cursor.before.state]--;
        entry->opening[own->opening_state]++;
        entry->closing[own->opening_state]--;
        entry->closing[own->closing_state]++;
        for (size_t i = 0; i < BC_GROUP_VALUES; i++)
            entry->total[i] += own->tally.values[i];
        entry->total[own->opening_state] -= bc_span_length_ns(own->span);
    }
}

static void accumulate(BcGroupEntry *entry, const BcGroupEntry *last)
{
    for (size_t state = 0; state < BC_N_STATES; state++) {
        entry->opening[state] += last->closing[state];
        entry->closing[state] += entry->opening[state];
        entry->total[state] += last->total[state] +
                               last->closing[state] * (entry->span.start_ns - last->span.end_ns) +
                               entry->opening[state] * bc_span_length_ns(entry->span);
    }
    entry->total[BC_GROUP_SAMPLES] += last->total[BC_GROUP_SAMPLES];
}

typedef struct {
    const BcReport *report;
    BcGroup *groups; /* the processes, then the containers */
    GMutex lock;     /* for the containers' entries */
} Work;

static bool needs_entries(const BcReport *report, const BcGroup *group)
{
    /* Only a forged report lasts long enough for the sums to overflow. */
    return group->n_threads >= BC_GROUP_LEAST_THREADS &&
           report->info.span.end_ns < BC_MAX_TIME_NS / group->n_threads;
}

static void start_entries(const BcReport *report, BcGroup *group)
{
    group->entries = g_new0(BcGroupEntry, report->windows->len + 1);
}

static void add_threads(const BcReport *report, const BcGroup *from, BcGroup *to)
{
    for (size_t i = 0; i < from->n_threads; i++)
        add_history(report, &g_array_index(report->thread_histories, BcHistory, from->threads[i]),
                    to->entries + 1);
}

/* Before either is finished. */
static void add_entries(const BcReport *report, const BcGroup *from, BcGroup *to)
{
    for (size_t window = 1; window <= report->windows->len; window++) {
        const BcGroupEntry *own = &from->entries[window];
        BcGroupEntry *entry = &to->entries[window];
        if (!own->span.end_ns)
            continue;
        entry->span = own->span;
        for (size_t state = 0; state < BC_N_STATES; state++) {
            entry->opening[state] += own->opening[state];
            entry->closing[state] += own->closing[state];
        }
        for (size_t i = 0; i < BC_GROUP_VALUES; i++)
            entry->total[i] += own->total[i];
    }
}

static void finish_entries(const BcReport *report, BcGroup *group)
{
    BcGroupEntry *entries = group->entries;
    entries[0].span = (BcSpan){report->info.span.start_ns, report->info.span.start_ns};
    entries[0].closing[BC_STATE_ABSENT] = group->n_threads;
    size_t count = 1;
    for (size_t i = 1; i <= report->windows->len; i++) {
        if (entries[i].span.end_ns) {
            accumulate(&entries[i], &entries[count - 1]);
            memmove(&entries[count++], &entries[i], sizeof *entries);
        }
    }
    group->entries = g_renew(BcGroupEntry, entries, count);
    group->n_entries = count;
}

/* A container takes its processes' sums, so that each history is read once. */
static void *sum_process(size_t number, void *data)
{
    Work *work = data;
    const BcReport *report = work->report;
    BcGroup *process = &work->groups[number];
    if (needs_entries(report, process)) {
        start_entries(report, process);
        add_threads(report, process, process);
    }
    const uint32_t place = report->container_of[number];
    BcGroup *container = place ? &work->groups[report->processes->len + place - 1] : NULL;
    if (container && needs_entries(report, container)) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&work->lock);
        if (!container->entries)
            start_entries(report, container);
        (process->entries ? add_entries : add_threads)(report, process, container);
    }
    if (process->entries)
        finish_entries(report, process);
    return NULL;
}

static void sum_groups(const BcReport *report, GArray *all)
{
    Work work = {report, (BcGroup *)all->data};
    g_mutex_init(&work.lock);
    const size_t n_processes = report->processes->len;
    BcReadAhead *ahead = bc_read_ahead_new(0, n_processes, sum_process, NULL, &work);
    for (size_t i = 0; i < n_processes; i++)
        bc_read_ahead_take(ahead);
    bc_read_ahead_free(ahead);
    g_mutex_clear(&work.lock);
    for (size_t i = n_processes; i < all->len; i++)
        if (work.groups[i].entries)
            finish_entries(report, &work.groups[i]);
}

static void clear_group(void *data)
{
    g_free(((BcGroup *)data)->entries);
}

GArray *bc_groups_list(const BcReport *report)
{
    GArray *all = g_array_new(false, false, sizeof(BcGroup));
    g_array_set_clear_func(all, clear_group);
    for (size_t i = 0; i < report->processes->len; i++) {
        const BcProcess *process = &g_array_index(report->processes, BcProcess, i);
        g_array_append_vals(all, &(BcGroup){process->threads, process->n_threads}, 1);
    }
    for (size_t i = 0; i < report->containers->len; i++) {
        const BcContainerGroup *container = &g_array_index(report->containers, BcContainerGroup, i);
        g_array_append_vals(all, &(BcGroup){container->threads, container->n_threads}, 1);
    }
    sum_groups(report, all);
    return all;
}

typedef struct __attribute__((packed)) {
    int64_t time_ns;
    uint8_t from : 4;
    uint8_t to : 4;
} Event;

typedef struct {
    int64_t time_ns; /* of the last event that it has passed */
    BcGroupCursor cursor;
} Mark;

struct BcGroupTrack {
    Event *events;
    size_t n_events;
    Mark *marks;
    size_t n_marks;
};

BcGroupTrack *bc_group_track_new(void)
{
    return g_new0(BcGroupTrack, 1);
}

void bc_group_track_free(BcGroupTrack *self)
{
    g_free(self->events);
    g_free(self->marks);
    g_free(self);
}

static void add_event(BcGroupTrack *self, Event event)
{
    self->events = bc_make_room(self->events, self->n_events, sizeof event);
    self->events[self->n_events++] = event;
}

void bc_group_track_add_change(BcGroupTrack *self, int64_t time_ns, BcState from, BcState to)
{
    add_event(self, (Event){time_ns, from, to});
}

void bc_group_track_add_sample(BcGroupTrack *self, int64_t time_ns)
{
    add_event(self, (Event){time_ns, NOWHERE, BC_GROUP_SAMPLES});
}

static inline void pass_event(BcGroupCursor *cursor, Event event)
{
    cursor->count[event.from]--;
    cursor->time_ns[event.from] -= event.time_ns;
    cursor->count[event.to]++;
    cursor->time_ns[event.to] += event.time_ns;
    cursor->next++;
}

size_t bc_group_track_finish(BcGroupTrack *self)
{
    self->events = g_renew(Event, self->events, self->n_events);
    self->n_marks = self->n_events / EVENTS_PER_MARK;
    self->marks = g_new(Mark, self->n_marks);
    BcGroupCursor cursor = {0};
    for (size_t i = 0; i < self->n_marks; i++) {
        while (cursor.next < (i + 1) * EVENTS_PER_MARK)
            pass_event(&cursor, self->events[cursor.next]);
        self->marks[i] = (Mark){self->events[cursor.next - 1].time_ns, cursor};
    }
    return sizeof *self + self->n_events * sizeof(Event) + self->n_marks * sizeof(Mark);
}

static void pass_events_before(const BcGroupTrack *self, BcGroupCursor *cursor, int64_t time_ns)
{
    const size_t passed = cursor->next / EVENTS_PER_MARK;
    if (passed < self->n_marks && self->marks[passed].time_ns < time_ns) {
        const size_t last =
            BC_LAST_UP_TO_FROM(self->marks, self->n_marks, passed, time_ns, time_ns - 1);
        *cursor = self->marks[last].cursor;
    }
    while (cursor->next < self->n_events && self->events[cursor->next].time_ns < time_ns)
        pass_event(cursor, self->events[cursor->next]);
}

void bc_group_track_seek(const BcGroupTrack *self, BcGroupCursor *cursor, int64_t time_ns,
                         int64_t shift[BC_GROUP_VALUES])
{
    if (self)
        pass_events_before(self, cursor, time_ns);
    for (size_t state = 0; state < BC_N_STATES; state++)
        shift[state] = (int64_t)(cursor->count[state] * time_ns - cursor->time_ns[state]);
    shift[BC_GROUP_SAMPLES] = (int64_t)cursor->count[BC_GROUP_SAMPLES];
}
