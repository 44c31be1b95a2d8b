#include "gui/timeline/mark-store.h"

#include "gui/base/job.h"

#define FRAME_SHARE_US 3500
#define MOST_PARTS_IN_A_FRAME 8
#define MOST_KEPT_ROWS 256

/* A worker's backdrop reaches a view to either side, and is renewed when little of that is left or
 * it has become this many views long. */
#define LONGEST_BACKDROP_VIEWS 6
#define HASTY_COLUMN_PX 8 /* of a backdrop that a frame makes after its time is spent */

typedef struct {
    BcTimelineRow row; /* it holds a reference to the members */
    int scale;
    uint64_t serial; /* of the view that it is for */
    uint64_t frame;  /* that last used it */
    BcRowPicture picture;
} Entry;

typedef struct {
    BcReport *report;
    BcColumns columns;
    int scale;
    GPtrArray *entries;
} Batch;

struct BcMarkStore {
    BcReport *report;
    void (*arrived)(void *widget);
    void *widget;
    GHashTable *entries;
    BcJob *job;

    BcColumns columns;
    int scale;
    uint64_t serial, frame;
    bool is_current;

    /* Only during a frame. */
    BcMarks *scratch;
    GPtrArray *deferred;
    int64_t spent_us;
};

static guint hash_entry(const void *data)
{
    const Entry *entry = data;
    return entry->row.index * 8 + entry->row.kind;
}

static gboolean entries_equal(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return a->row.kind == b->row.kind && a->row.index == b->row.index &&
           a->row.height == b->row.height && a->row.members == b->row.members &&
           a->scale == b->scale;
}

static Entry *entry_new(const BcMarkStore *self, const BcTimelineRow *row)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){*row, self->scale};
    if (row->members)
        g_array_ref(row->members);
    return entry;
}

static void marks_clear(BcRowMarks *marks)
{
    g_clear_pointer(&marks->marks, g_array_unref);
    g_clear_pointer(&marks->captions, g_array_unref);
}

static void entry_free(void *data)
{
    Entry *entry = data;
    g_clear_pointer(&entry->row.members, g_array_unref);
    marks_clear(&entry->picture.sharp);
    marks_clear(&entry->picture.backdrop);
    g_free(entry);
}

static void decide(BcRowMarks *out, const BcTimelineRow *row, BcMarks *scratch, BcColumns columns)
{
    marks_clear(out);
    bc_marks_decide(scratch, row);
    *out = (BcRowMarks){columns, g_array_copy(scratch->marks), g_array_copy(scratch->captions)};
}

static void decide_backdrop(Entry *entry, BcReport *report, BcColumns columns)
{
    g_autoptr(BcMarks) scratch = bc_marks_new(report, columns, entry->scale);
    decide(&entry->picture.backdrop, &entry->row, scratch, columns);
}

static bool covers(const BcRowMarks *marks, BcSpan span)
{
    return marks->marks && bc_span_equal(bc_span_clip(span, marks->columns.span), span);
}

static BcSpan with_margin(const BcReport *report, BcSpan view, int64_t margin_ns)
{
    const BcSpan capture = bc_report_info(report)->span;
    return (BcSpan){MIN(view.start_ns, MAX(view.start_ns - margin_ns, capture.start_ns)),
                    MAX(view.end_ns, MIN(view.end_ns + margin_ns, capture.end_ns))};
}

/* What a worker should put in place of `kept`, or no columns where that still serves. */
static BcColumns plan_backdrop(const BcMarkStore *self, const BcRowMarks *kept)
{
    const BcSpan view = self->columns.span;
    const int64_t length_ns = bc_span_length_ns(view);
    const BcSpan around = with_margin(self->report, view, length_ns);
    const bool serves = covers(kept, with_margin(self->report, view, length_ns / 2)) &&
                        bc_span_length_ns(kept->columns.span) / LONGEST_BACKDROP_VIEWS < length_ns;
    return (BcColumns){around, serves || bc_span_equal(around, view) ? 0 : self->columns.count};
}

static void batch_run(void *data, BcProgress *progress)
{
    Batch *batch = data;
    g_autoptr(BcMarks) scratch = bc_marks_new(batch->report, batch->columns, batch->scale);
    for (guint i = 0; i < batch->entries->len && bc_progress_step(progress, i, batch->entries->len);
         i++) {
        Entry *entry = batch->entries->pdata[i];
        decide(&entry->picture.sharp, &entry->row, scratch, batch->columns);
        if (entry->picture.backdrop.columns.count)
            decide_backdrop(entry, batch->report, entry->picture.backdrop.columns);
    }
}

static void take_marks(BcRowMarks *kept, BcRowMarks *newer)
{
    marks_clear(kept);
    *kept = *newer;
    *newer = (BcRowMarks){0};
}

static void batch_done(void *data, void *owner)
{
    Batch *batch = data;
    BcMarkStore *self = owner;
    self->job = NULL;
    for (guint i = 0; i < batch->entries->len; i++) {
        Entry *entry = batch->entries->pdata[i];
        Entry *kept = g_hash_table_lookup(self->entries, entry);
        if (kept && entry->picture.backdrop.marks)
            take_marks(&kept->picture.backdrop, &entry->picture.backdrop);
        if (kept && kept->serial < entry->serial) {
            take_marks(&kept->picture.sharp, &entry->picture.sharp);
            kept->serial = entry->serial;
        }
    }
    self->arrived(self->widget);
}

static void batch_free(void *data)
{
    Batch *batch = data;
    bc_report_unref(batch->report);
    g_ptr_array_unref(batch->entries);
    g_free(batch);
}

BcMarkStore *bc_mark_store_new(BcReport *report, void (*arrived)(void *widget), void *widget)
{
    BcMarkStore *self = g_new(BcMarkStore, 1);
    *self = (BcMarkStore){report, arrived, widget,
                          g_hash_table_new_full(hash_entry, entries_equal, entry_free, NULL)};
    return self;
}

void bc_mark_store_free(BcMarkStore *self)
{
    g_clear_pointer(&self->job, bc_job_cancel);
    g_hash_table_unref(self->entries);
    g_free(self);
}

void bc_mark_store_outdate(BcMarkStore *self)
{
    self->serial++;
}

void bc_mark_store_begin(BcMarkStore *self, BcColumns columns, int scale)
{
    if (!bc_span_equal(columns.span, self->columns.span) || columns.count != self->columns.count)
        self->serial++;
    self->columns = columns;
    self->scale = scale;
    self->frame++;
    self->scratch = bc_marks_new(self->report, columns, scale);
    self->deferred = g_ptr_array_new_with_free_func(entry_free);
    self->spent_us = 0;
}

static bool is_plain(const BcTimelineRow *row)
{
    return bc_row_cost(row) <= MOST_PARTS_IN_A_FRAME;
}

static void defer(BcMarkStore *self, Entry *kept)
{
    const BcColumns columns = self->columns;
    const BcRowPicture *picture = &kept->picture;
    if (is_plain(&kept->row) && !covers(&picture->sharp, columns.span) &&
        !covers(&picture->backdrop, columns.span))
        decide_backdrop(
            kept, self->report,
            (BcColumns){columns.span, columns.count / (HASTY_COLUMN_PX * self->scale) + 1});

    Entry *entry = entry_new(self, &kept->row);
    entry->serial = self->serial;
    entry->picture.backdrop.columns = plan_backdrop(self, &picture->backdrop);
    g_ptr_array_add(self->deferred, entry);
}

const BcRowPicture *bc_mark_store_get(BcMarkStore *self, const BcTimelineRow *row)
{
    Entry *entry = g_hash_table_lookup(self->entries, &(Entry){*row, self->scale});
    if (!entry)
        g_hash_table_add(self->entries, entry = entry_new(self, row));
    entry->frame = self->frame;
    if (entry->serial == self->serial)
        return &entry->picture;

    entry->row = *row;
    if (is_plain(row) && self->spent_us < FRAME_SHARE_US) {
        const int64_t start_us = g_get_monotonic_time();
        decide(&entry->picture.sharp, row, self->scratch, self->columns);
        marks_clear(&entry->picture.backdrop);
        entry->serial = self->serial;
        self->spent_us += g_get_monotonic_time() - start_us;
    } else {
        defer(self, entry);
    }
    return &entry->picture;
}

static gboolean is_out_of_sight(void *key, void *value, void *store)
{
    return ((const Entry *)key)->frame != ((const BcMarkStore *)store)->frame;
}

/* One batch runs at a time; the frame that follows it starts the next, if the view has moved. */
void bc_mark_store_end(BcMarkStore *self)
{
    static const BcJobType type = {batch_run, batch_done, batch_free};
    g_autoptr(GPtrArray) deferred = g_steal_pointer(&self->deferred);
    g_clear_pointer(&self->scratch, bc_marks_free);
    if (g_hash_table_size(self->entries) > MOST_KEPT_ROWS)
        g_hash_table_foreach_remove(self->entries, is_out_of_sight, self);

    self->is_current = !deferred->len;
    if (self->is_current || self->job)
        return;
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){bc_report_ref(self->report), self->columns, self->scale,
                     g_steal_pointer(&deferred)};
    self->job = bc_job_start(&type, batch, self);
}

bool bc_mark_store_is_current(const BcMarkStore *self)
{
    return self->is_current;
}
