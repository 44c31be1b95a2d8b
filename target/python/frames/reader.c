#include "target/python/frames/reader.h"

#include "kernel-bpf/python-walk.h"
#include "target/python/frames/code-table.h"
#include "target/python/frames/snapshot.h"

/* Nothing says when a thread ends. Beyond this many, all are forgotten. */
#define MAX_THREADS 4096

typedef struct {
    struct bc_python_thread python;
    GArray *blocks; /* that its last snapshot used */
} Thread;

struct BcPythonReader {
    struct python_walker walker; /* first, so that it leads to the reader */
    struct bc_python_code_record code;
    BcSnapshot *snapshot;
    BcCodeTable *codes;
    GHashTable *threads; /* Thread by tid */
    GByteArray *trace;
};

PYTHON_INLINE struct python_walker *python_walker_of(python_handle handle)
{
    return &((BcPythonReader *)handle)->walker;
}

PYTHON_INLINE struct bc_python_code_record *python_code_record_of(python_handle handle)
{
    return &((BcPythonReader *)handle)->code;
}

PYTHON_INLINE int python_read(struct python_walker *w, void *to, __u64 bytes, __u64 address)
{
    return bc_snapshot_read(((BcPythonReader *)w)->snapshot, to, bytes, address);
}

PYTHON_INLINE int python_is_known(struct python_walker *w, __u64 key)
{
    return bc_code_table_has(((BcPythonReader *)w)->codes, key);
}

PYTHON_INLINE int python_make_known(struct python_walker *w, struct bc_python_code_record *code,
                                    __u64 bytes)
{
    bc_code_table_add(((BcPythonReader *)w)->codes, code);
    return true;
}

static void free_thread(void *data)
{
    Thread *thread = data;
    g_array_unref(thread->blocks);
    g_free(thread);
}

BcPythonReader *bc_python_reader_new(void)
{
    BcPythonReader *self = g_new0(BcPythonReader, 1);
    self->snapshot = bc_snapshot_new();
    self->codes = bc_code_table_new();
    self->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    self->trace = g_byte_array_new();
    return self;
}

void bc_python_reader_free(BcPythonReader *self)
{
    bc_snapshot_free(self->snapshot);
    bc_code_table_free(self->codes);
    g_hash_table_unref(self->threads);
    g_byte_array_unref(self->trace);
    g_free(self);
}

static Thread *find_thread(BcPythonReader *self, uint32_t tid)
{
    Thread *thread = g_hash_table_lookup(self->threads, GUINT_TO_POINTER(tid));
    if (thread)
        return thread;
    if (g_hash_table_size(self->threads) >= MAX_THREADS)
        g_hash_table_remove_all(self->threads);
    thread = g_new0(Thread, 1);
    thread->blocks = g_array_new(false, false, sizeof(uint64_t));
    g_hash_table_insert(self->threads, GUINT_TO_POINTER(tid), thread);
    return thread;
}

/* A running thread reuses its frames, so those read at different moments can form a ring. */
static bool has_stopped_in_a_ring(struct python_walker *w)
{
    uint64_t frame = w->frame;
    for (int i = 0; frame && i < BC_PYTHON_RECORD_FRAMES; i++) {
        if (!python_read(w, &frame, sizeof frame, frame + w->python.layout.frame_previous))
            return false;
        if (frame == w->frame)
            return true;
    }
    return false;
}

BcPythonTrace *bc_python_reader_read(BcPythonReader *self, const struct bc_python_process *python,
                                     uint32_t tid, uint32_t ns_tid)
{
    Thread *thread = find_thread(self, tid);
    struct python_walker *walker = &self->walker;
    walker->python = *python;
    walker->thread = thread->python;
    walker->thread.ns_tid = ns_tid ?: tid;
    bc_snapshot_begin(self->snapshot, tid, thread->blocks);
    python_walk(self, walker, true);
    if (walker->stack.outcome == BC_PYTHON_WALK_TOO_DEEP && has_stopped_in_a_ring(walker))
        walker->stack.outcome = BC_PYTHON_WALK_FAILED;
    thread->python = walker->thread;
    bc_code_table_resolve(self->codes, &walker->stack, self->trace);
    return (BcPythonTrace *)self->trace->data;
}
