#include "gui/timeline/mark-store.h"

#include "gui/base/job.h"

#define FRAME_SHARE_US 4000
#define MOST_PARTS_IN_A_FRAME 8
#define MOST_KEPT_ROWS 256

typedef struct {
    BcTimelineRow row; /* it holds a reference to the members */
    int scale;
    uint64_t serial; /* of the view that it is for */
    uint64_t frame;  /* that last used it */
    BcRowMarks decided;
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
    *entry = (Entry){*row, self->scale, self->serial, self->frame, {self->columns}};
    if (row->members)
        g_array_ref(row->members);
    return entry;
}

static void entry_free(void *data)
{
    Entry *entry = data;
    if (!entry)
        return;
    g_clear_pointer(&entry->row.members, g_array_unref);
    g_clear_pointer(&entry->decided.marks, g_array_unref);
    g_clear_pointer(&entry->decided.captions, g_array_unref);
    g_free(entry);
}

static void decide(Entry *entry, BcMarks *scratch)
{
    bc_marks_decide(scratch, &entry->row);
    entry->decided.marks = g_array_copy(scratch->marks);
    entry->decided.captions = g_array_copy(scratch->captions);
}

static void batch_run(void *data, BcProgress *progress)
{
    Batch *batch = data;
    g_autoptr(BcMarks) scratch = bc_marks_new(batch->report, batch->columns, batch->scale);
    for (guint i = 0; i < batch->entries->len && bc_progress_step(progress, i, batch->entries->len);
         i++)
        decide(batch->entries->pdata[i], scratch);
}

static void batch_done(void *data, void *owner)
{
    Batch *batch = data;
    BcMarkStore *self = owner;
    self->job = NULL;
    for (guint i = 0; i < batch->entries->len; i++) {
        const Entry *entry = batch->entries->pdata[i];
        const Entry *kept = g_hash_table_lookup(self->entries, entry);
        if (!kept || kept->serial < entry->serial)
            g_hash_table_add(self->entries, g_steal_pointer(&batch->entries->pdata[i]));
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

const BcRowMarks *bc_mark_store_get(BcMarkStore *self, const BcTimelineRow *row)
{
    Entry *entry = g_hash_table_lookup(self->entries, &(Entry){*row, self->scale});
    const bool is_old = !entry || entry->serial != self->serial;
    if (is_old && bc_row_cost(row) <= MOST_PARTS_IN_A_FRAME && self->spent_us < FRAME_SHARE_US) {
        const int64_t start_us = g_get_monotonic_time();
        entry = entry_new(self, row);
        decide(entry, self->scratch);
        g_hash_table_add(self->entries, entry);
        self->spent_us += g_get_monotonic_time() - start_us;
    } else if (is_old) {
        g_ptr_array_add(self->deferred, entry_new(self, row));
    }
    if (!entry)
        return NULL;
    entry->frame = self->frame;
    return &entry->decided;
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
