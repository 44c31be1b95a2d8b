#include "target/record/roster.h"

#include "kernel-bpf/record.h"

struct BcRoster {
    BcWriter *writer;
    BcCatalog *catalog;
    GHashTable *processes;
    GHashTable *threads;
    BcLiveThread *recent[256]; /* by the low bits of the tid; a switch looks up four threads */
    BcProcessEndFunc on_end;
    void *on_end_data;
};

static void set_text(const char **field, const char *text)
{
    char *old = (char *)*field;
    *field = g_strdup(text);
    g_free(old);
}

static void free_process(void *data)
{
    BcLiveProcess *process = data;
    g_clear_pointer(&process->jit, bc_jit_process_end);
    bc_address_space_free(process->space);
    set_text(&process->row.name, NULL);
    set_text(&process->row.command, NULL);
    g_clear_pointer(&process->home, bc_home_unref);
    g_hash_table_unref(process->threads);
    g_free(process);
}

static void free_thread(void *data)
{
    BcLiveThread *thread = data;
    set_text(&thread->row.name, NULL);
    g_free(thread);
}

BcRoster *bc_roster_new(BcWriter *writer)
{
    BcRoster *self = g_new0(BcRoster, 1);
    self->writer = writer;
    self->catalog = bc_writer_catalog(writer);
    self->processes = g_hash_table_new_full(NULL, NULL, NULL, free_process);
    self->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    return self;
}

void bc_roster_free(BcRoster *self)
{
    g_hash_table_unref(self->threads);
    g_hash_table_unref(self->processes);
    g_free(self);
}

void bc_roster_watch_ends(BcRoster *self, BcProcessEndFunc func, void *data)
{
    self->on_end = func;
    self->on_end_data = data;
}

uint32_t bc_roster_shown_id(uint32_t id)
{
    return id & BC_ID_HIDDEN ? 0 : id;
}

BcLiveProcess *bc_roster_process(const BcRoster *self, uint32_t pid)
{
    return g_hash_table_lookup(self->processes, GUINT_TO_POINTER(pid));
}

static BcLiveThread **recent_slot(BcRoster *self, uint32_t tid)
{
    return &self->recent[tid % G_N_ELEMENTS(self->recent)];
}

BcLiveThread *bc_roster_thread(BcRoster *self, uint32_t tid)
{
    BcLiveThread **recent = recent_slot(self, tid);
    if (!*recent || (*recent)->tid != tid)
        *recent = g_hash_table_lookup(self->threads, GUINT_TO_POINTER(tid));
    return *recent;
}

BcLiveThread *bc_roster_thread_within(const BcLiveProcess *process, uint32_t ns_tid)
{
    return g_hash_table_lookup(process->threads, GUINT_TO_POINTER(ns_tid));
}

static void forget_ns_tid(const BcLiveThread *thread)
{
    if (bc_roster_thread_within(thread->process, thread->ns_tid) == thread)
        g_hash_table_remove(thread->process->threads, GUINT_TO_POINTER(thread->ns_tid));
}

void bc_roster_set_ns_tid(BcLiveThread *thread, uint32_t ns_tid)
{
    if (!ns_tid)
        return;
    forget_ns_tid(thread);
    thread->ns_tid = ns_tid;
    g_hash_table_insert(thread->process->threads, GUINT_TO_POINTER(ns_tid), thread);
}

static GPtrArray *list_values(GHashTable *table)
{
    GPtrArray *values = g_ptr_array_sized_new(g_hash_table_size(table));
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, table);
    for (void *value; g_hash_table_iter_next(&iter, NULL, &value);)
        g_ptr_array_add(values, value);
    return values;
}

GPtrArray *bc_roster_list_processes(const BcRoster *self)
{
    return list_values(self->processes);
}

GPtrArray *bc_roster_list_threads(const BcRoster *self)
{
    return list_values(self->threads);
}

static void put_process(BcRoster *self, BcLiveProcess *process)
{
    process->row.id = bc_catalog_put_process(self->catalog, &process->row);
}

static void end_threads_of(BcRoster *self, uint32_t pid)
{
    g_autoptr(GPtrArray) threads = bc_roster_list_threads(self);
    for (size_t i = 0; i < threads->len; i++) {
        BcLiveThread *thread = threads->pdata[i];
        if (thread->process->pid == pid)
            bc_roster_end_thread(self, thread);
    }
}

BcLiveProcess *bc_roster_add_process(BcRoster *self, uint32_t pid, const BcLiveProcess *parent)
{
    BcLiveProcess *process = g_new0(BcLiveProcess, 1);
    process->pid = pid;
    process->threads = g_hash_table_new(NULL, NULL);
    process->row.pid = process->row.ns_pid = bc_roster_shown_id(pid);
    process->space = parent ? bc_address_space_copy(parent->space) : bc_address_space_new();
    if (parent) {
        process->row.parent = parent->row.id;
        set_text(&process->row.command, parent->row.command);
        bc_roster_set_home(self, process, parent->home);
    }
    if (bc_roster_process(self, pid))
        end_threads_of(self, pid);
    g_hash_table_insert(self->processes, GUINT_TO_POINTER(pid), process);
    return process;
}

BcLiveThread *bc_roster_add_thread(BcRoster *self, BcLiveProcess *process, uint32_t tid,
                                   uint32_t ns_tid, const char *name)
{
    process->n_threads++;
    BcLiveThread *old = bc_roster_thread(self, tid);
    if (old)
        bc_roster_end_thread(self, old);

    if (!process->row.id || tid == process->pid) {
        set_text(&process->row.name, name);
        put_process(self, process);
    }
    BcLiveThread *thread = g_new0(BcLiveThread, 1);
    thread->tid = tid;
    thread->process = process;
    bc_roster_set_ns_tid(thread, ns_tid);
    thread->state = BC_STATE_ABSENT;
    thread->row = (BcThreadRow){0, process->row.id, bc_roster_shown_id(tid), g_strdup(name)};
    thread->row.id = bc_catalog_put_thread(self->catalog, &thread->row);
    thread->track = bc_writer_add_track(self->writer, thread->row.id);
    g_hash_table_insert(self->threads, GUINT_TO_POINTER(tid), thread);
    return thread;
}

void bc_roster_end_thread(BcRoster *self, BcLiveThread *thread)
{
    BcLiveProcess *process = thread->process;
    bc_writer_end_track(self->writer, thread->track);
    bc_catalog_retire_thread(self->catalog, thread->row.id);
    *recent_slot(self, thread->tid) = NULL;
    forget_ns_tid(thread);
    g_hash_table_remove(self->threads, GUINT_TO_POINTER(thread->tid));
    if (--process->n_threads == 0) {
        if (self->on_end)
            self->on_end(process, self->on_end_data);
        bc_catalog_retire_process(self->catalog, process->row.id);
        g_hash_table_remove(self->processes, GUINT_TO_POINTER(process->pid));
    }
}

static bool is_leader(const BcLiveThread *thread)
{
    return thread->tid == thread->process->pid || thread->tid & BC_ID_HEIR;
}

void bc_roster_rename(BcRoster *self, BcLiveThread *thread, const char *name)
{
    set_text(&thread->row.name, name);
    bc_catalog_put_thread(self->catalog, &thread->row);
    if (is_leader(thread)) {
        set_text(&thread->process->row.name, thread->row.name);
        put_process(self, thread->process);
    }
}

void bc_roster_set_command(BcRoster *self, BcLiveProcess *process, const char *command)
{
    set_text(&process->row.command, command);
    if (process->row.id)
        put_process(self, process);
}

void bc_roster_set_home(BcRoster *self, BcLiveProcess *process, BcHome *home)
{
    if (!home || home == process->home)
        return;
    g_clear_pointer(&process->home, bc_home_unref);
    process->home = bc_home_ref(home);
    process->row.container = bc_home_label(home);
    if (process->row.id)
        put_process(self, process);
}

void bc_roster_promote(BcRoster *self, BcLiveThread *thread, uint32_t tid)
{
    BcLiveThread *old = bc_roster_thread(self, tid);
    if (old)
        bc_roster_end_thread(self, old);
    *recent_slot(self, thread->tid) = NULL;
    g_hash_table_steal(self->threads, GUINT_TO_POINTER(thread->tid));
    g_hash_table_insert(self->threads, GUINT_TO_POINTER(tid), thread);
    thread->tid = tid;
    thread->row.tid = thread->process->row.pid;
    bc_roster_set_ns_tid(thread, thread->process->row.ns_pid);
    bc_roster_rename(self, thread, thread->row.name);
}
