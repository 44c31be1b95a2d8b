#include "target/sources/python-table.h"

#include "common/format/rows.h"

/* That a process has no Python is kept for longer than the recorder runs behind. */
#define ABSENCE_LIFE_NS (5 * BC_NS_PER_S)

typedef struct {
    int64_t since_ns;
    bool has_python;
    struct bc_python_process python;
} Entry;

struct BcPythonTable {
    GMutex lock;
    GHashTable *entries; /* by pid */
    int n_pythons;       /* atomic */
    int64_t swept_ns;
};

BcPythonTable *bc_python_table_new(void)
{
    BcPythonTable *self = g_new0(BcPythonTable, 1);
    g_mutex_init(&self->lock);
    self->entries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return self;
}

void bc_python_table_free(BcPythonTable *self)
{
    g_hash_table_unref(self->entries);
    g_mutex_clear(&self->lock);
    g_free(self);
}

static gboolean is_old_absence(void *pid, void *value, void *data)
{
    const Entry *entry = value;
    return !entry->has_python && entry->since_ns < ((const BcPythonTable *)data)->swept_ns;
}

static void sweep(BcPythonTable *self, int64_t time_ns)
{
    if (time_ns - self->swept_ns < ABSENCE_LIFE_NS)
        return;
    g_hash_table_foreach_remove(self->entries, is_old_absence, self);
    self->swept_ns = time_ns;
}

void bc_python_table_set(BcPythonTable *self, uint32_t pid, const struct bc_python_process *python,
                         int64_t time_ns)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    sweep(self, time_ns);
    const Entry *old = g_hash_table_lookup(self->entries, GUINT_TO_POINTER(pid));
    if (old && old->since_ns > time_ns)
        return;
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){time_ns, python != NULL};
    if (python)
        entry->python = *python;
    g_atomic_int_add(&self->n_pythons, entry->has_python - (old && old->has_python));
    g_hash_table_insert(self->entries, GUINT_TO_POINTER(pid), entry);
}

void bc_python_table_fork(BcPythonTable *self, uint32_t parent_pid, uint32_t pid, int64_t time_ns)
{
    struct bc_python_process python;
    if (bc_python_table_get(self, parent_pid, &python))
        bc_python_table_set(self, pid, &python, time_ns);
    else if (bc_python_table_get(self, pid, NULL)) /* an earlier process had the id */
        bc_python_table_set(self, pid, NULL, time_ns);
}

bool bc_python_table_get(BcPythonTable *self, uint32_t pid, struct bc_python_process *python)
{
    if (bc_python_table_is_empty(self))
        return false;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    const Entry *entry = g_hash_table_lookup(self->entries, GUINT_TO_POINTER(pid));
    if (entry && python)
        *python = entry->python;
    return entry && entry->has_python;
}

bool bc_python_table_is_empty(BcPythonTable *self)
{
    return !g_atomic_int_get(&self->n_pythons);
}
