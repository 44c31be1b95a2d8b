#include "common/format/prelude.h"

#include "common/format/schema.h"

typedef struct {
    BcOpeningRow now;
    uint32_t process;
    BcWaitRow wait; /* its latest */
    bool has_gone;

    /* In the excerpt's first window. */
    bool has_opening;
    bool waits_again;
} Thread;

struct BcPrelude {
    GPtrArray *threads; /* in order of appearance, so that equal reports give equal excerpts */
    GHashTable *by_id;
    GHashTable *gone_processes;
};

BcPrelude *bc_prelude_new(void)
{
    BcPrelude *self = g_new(BcPrelude, 1);
    *self = (BcPrelude){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL),
                        g_hash_table_new(NULL, NULL)};
    return self;
}

void bc_prelude_free(BcPrelude *self)
{
    g_hash_table_unref(self->gone_processes);
    g_hash_table_unref(self->by_id);
    g_ptr_array_unref(self->threads);
    g_free(self);
}

static Thread *thread_for(BcPrelude *self, uint32_t id)
{
    Thread *thread = g_hash_table_lookup(self->by_id, GUINT_TO_POINTER(id));
    if (!thread) {
        thread = g_new(Thread, 1);
        *thread = (Thread){.now = {id, BC_STATE_ABSENT}};
        g_ptr_array_add(self->threads, thread);
        g_hash_table_insert(self->by_id, GUINT_TO_POINTER(id), thread);
    }
    return thread;
}

static void follow_states(BcPrelude *self, const GArray *openings, const GArray *changes)
{
    for (size_t i = 0; i < openings->len; i++) {
        const BcOpeningRow *row = &g_array_index(openings, BcOpeningRow, i);
        thread_for(self, row->thread)->now = *row;
    }
    for (size_t i = 0; i < changes->len; i++) {
        const BcChangeRow *row = &g_array_index(changes, BcChangeRow, i);
        Thread *thread = thread_for(self, row->thread);
        thread->now = (BcOpeningRow){row->thread, row->state, row->cpu};
        thread->has_gone = row->state == BC_STATE_ABSENT;
    }
}

bool bc_prelude_add(BcPrelude *self, GBytes *payload, GError **error)
{
    g_autoptr(GArray) threads = bc_table_decode(&bc_table_threads, payload, error);
    g_autoptr(GArray) openings =
        threads ? bc_table_decode(&bc_table_openings, payload, error) : NULL;
    g_autoptr(GArray) changes =
        openings ? bc_table_decode(&bc_table_changes, payload, error) : NULL;
    g_autoptr(GArray) waits = changes ? bc_table_decode(&bc_table_waits, payload, error) : NULL;
    if (!waits)
        return false;

    for (size_t i = 0; i < threads->len; i++) {
        const BcThreadRow *row = &g_array_index(threads, BcThreadRow, i);
        thread_for(self, row->id)->process = row->process;
    }
    follow_states(self, openings, changes);
    for (size_t i = 0; i < waits->len; i++) {
        const BcWaitRow *row = &g_array_index(waits, BcWaitRow, i);
        thread_for(self, row->thread)->wait = *row;
    }
    return true;
}

void bc_prelude_finish(BcPrelude *self)
{
    for (size_t i = 0; i < self->threads->len; i++) {
        const Thread *thread = self->threads->pdata[i];
        g_hash_table_add(self->gone_processes, GUINT_TO_POINTER(thread->process));
    }
    for (size_t i = 0; i < self->threads->len; i++) {
        const Thread *thread = self->threads->pdata[i];
        if (!thread->has_gone)
            g_hash_table_remove(self->gone_processes, GUINT_TO_POINTER(thread->process));
    }
}

bool bc_prelude_thread_has_gone(const BcPrelude *self, uint32_t id)
{
    const Thread *thread = g_hash_table_lookup(self->by_id, GUINT_TO_POINTER(id));
    return thread && thread->has_gone;
}

bool bc_prelude_process_has_gone(const BcPrelude *self, uint32_t id)
{
    return g_hash_table_contains(self->gone_processes, GUINT_TO_POINTER(id));
}

/* Takes the rows of the waits that started before the window out of `waits`. */
static void look_at_window(BcPrelude *self, const BcWindowRows *window, GArray *waits)
{
    for (size_t i = 0; i < window->openings->len; i++) {
        const BcOpeningRow *row = &g_array_index(window->openings, BcOpeningRow, i);
        Thread *thread = thread_for(self, row->thread);
        thread->now = *row;
        thread->has_opening = true;
    }
    for (size_t i = 0; i < window->changes->len; i++) {
        const BcChangeRow *row = &g_array_index(window->changes, BcChangeRow, i);
        thread_for(self, row->thread)->waits_again |= bc_state_is_blocked(row->state);
    }
    size_t n_kept = 0;
    for (size_t i = 0; i < waits->len; i++) {
        const BcWaitRow row = g_array_index(waits, BcWaitRow, i);
        if (row.start_ns < window->span.start_ns)
            thread_for(self, row.thread)->wait = row;
        else
            g_array_index(waits, BcWaitRow, n_kept++) = row;
    }
    g_array_set_size(waits, n_kept);
}

void bc_prelude_open_window(BcPrelude *self, BcWindowRows *window, GArray *waits)
{
    look_at_window(self, window, waits);
    g_autoptr(GArray) changes = bc_table_new_rows(&bc_table_changes);
    for (size_t i = 0; i < self->threads->len; i++) {
        const Thread *thread = self->threads->pdata[i];
        const BcOpeningRow *now = &thread->now;
        if (!thread->has_opening && now->state != BC_STATE_ABSENT)
            g_array_append_vals(window->openings, now, 1);
        if (!bc_state_is_blocked(now->state) || !thread->wait.thread)
            continue;

        BcChangeRow change = {window->span.start_ns, now->thread, now->state, now->cpu};
        if (thread->waits_again) {
            change.stack = thread->wait.stack;
            change.waker = thread->wait.waker;
        } else {
            change.carried = 1;
            g_array_append_vals(waits, &thread->wait, 1);
        }
        g_array_append_val(changes, change);
    }
    g_array_prepend_vals(window->changes, changes->data, changes->len);
}
