#include "target/record/outsiders.h"

#include "target/subject/procfs.h"

#include <string.h>

/* Beyond this a process is left to /proc. Only a JIT comes near it. */
#define MAX_MAPPINGS 2048

typedef struct {
    GPtrArray *mappings; /* of BcEvent, counted by g_rc_box; NULL once it needs none */
    uint32_t elder_pid;  /* an ancestor, older than the recording, whose image it still has; or 0 */
    bool is_elder;
} Image;

struct BcOutsiders {
    GHashTable *images; /* by pid */
};

typedef struct {
    BcRecorder *recorder;
    const BcEvent *task;
} Heir;

static void free_image(void *data)
{
    Image *image = data;
    g_clear_pointer(&image->mappings, g_ptr_array_unref);
    g_free(image);
}

BcOutsiders *bc_outsiders_new(void)
{
    BcOutsiders *self = g_new(BcOutsiders, 1);
    self->images = g_hash_table_new_full(NULL, NULL, NULL, free_image);
    return self;
}

void bc_outsiders_free(BcOutsiders *self)
{
    g_hash_table_unref(self->images);
    g_free(self);
}

static Image *find(const BcOutsiders *self, uint32_t pid)
{
    return g_hash_table_lookup(self->images, GUINT_TO_POINTER(pid));
}

static Image *start_image(BcOutsiders *self, uint32_t pid)
{
    Image *image = g_new0(Image, 1);
    image->mappings = g_ptr_array_new_with_free_func(g_rc_box_release);
    g_hash_table_insert(self->images, GUINT_TO_POINTER(pid), image);
    return image;
}

static Image *find_or_meet(BcOutsiders *self, uint32_t pid)
{
    Image *image = find(self, pid);
    if (!image) {
        image = start_image(self, pid);
        image->is_elder = true;
    }
    return image;
}

static void add_fork(BcOutsiders *self, uint32_t pid, uint32_t parent_pid)
{
    Image *image = start_image(self, pid);
    const Image *parent = find_or_meet(self, parent_pid);
    if (parent == image || !parent->mappings)
        return;
    image->elder_pid = parent->is_elder ? parent_pid : parent->elder_pid;
    for (size_t i = 0; i < parent->mappings->len; i++)
        g_ptr_array_add(image->mappings, g_rc_box_acquire(parent->mappings->pdata[i]));
}

static BcEvent *new_mapping(int64_t time_ns, const BcMappingEvent *mapping, const char *path)
{
    const size_t path_bytes = strlen(path) + 1;
    const size_t bytes = (sizeof(BcEvent) + path_bytes + 7) & ~(size_t)7;
    BcEvent *event = g_rc_box_alloc0(bytes);
    event->time_ns = time_ns;
    event->bytes = bytes;
    event->kind = BC_EVENT_MAPPING;
    event->mapping = *mapping;
    memcpy(BC_EVENT_TAIL(event, mapping), path, path_bytes);
    return event;
}

static void add_mapping(BcOutsiders *self, const BcEvent *event)
{
    Image *image = find_or_meet(self, event->tid);
    if (image->mappings && image->mappings->len >= MAX_MAPPINGS)
        g_clear_pointer(&image->mappings, g_ptr_array_unref);
    if (image->mappings)
        g_ptr_array_add(image->mappings, new_mapping(event->time_ns, &event->mapping,
                                                     BC_EVENT_TAIL(event, mapping)));
}

static void hand_down(const Heir *heir, BcEvent *mapping)
{
    mapping->tid = heir->task->task.pid;
    bc_recorder_add(heir->recorder, mapping, 0);
}

static void hand_down_from_proc(const BcProcMapping *from, void *data)
{
    const Heir *heir = data;
    const BcMappingEvent mapping = {from->start, from->end, from->file_offset, from->device,
                                    from->inode};
    BcEvent *event = new_mapping(heir->task->time_ns, &mapping, from->path);
    hand_down(heir, event);
    g_rc_box_release(event);
}

/* The recorder has just read /proc, which may show a later image. These go over that. */
static void add_task(BcOutsiders *self, const BcEvent *event, BcRecorder *recorder)
{
    Image *image = find(self, event->task.pid);
    g_autoptr(GPtrArray) mappings = image ? g_steal_pointer(&image->mappings) : NULL;
    if (!mappings || event->task.flags & BC_TASK_FORKED)
        return;
    Heir heir = {recorder, event};
    const Image *elder = find(self, image->elder_pid);
    if (image->elder_pid && elder && elder->is_elder)
        bc_procfs_each_executable_mapping(image->elder_pid, hand_down_from_proc, &heir);
    for (size_t i = 0; i < mappings->len; i++)
        hand_down(&heir, mappings->pdata[i]);
}

void bc_outsiders_add(BcOutsiders *self, const BcEvent *event, BcRecorder *recorder)
{
    switch (event->kind) {
    case BC_EVENT_ANY_FORK:
        add_fork(self, event->tid, event->fork.parent_pid);
        break;
    case BC_EVENT_ANY_EXIT:
        g_hash_table_remove(self->images, GUINT_TO_POINTER(event->tid));
        break;
    case BC_EVENT_NEW_IMAGE:
        start_image(self, event->tid);
        break;
    case BC_EVENT_MAPPING:
        add_mapping(self, event);
        break;
    case BC_EVENT_TASK:
        add_task(self, event, recorder);
        break;
    case BC_EVENT_MAPPINGS_LOST:
    case BC_EVENT_MAPPINGS_UNSEEN:
        g_hash_table_remove_all(self->images);
        break;
    default:
        break;
    }
}
