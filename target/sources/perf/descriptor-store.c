#include "target/sources/perf/descriptor-store.h"

#include <glib.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

/* A keeper closes every other number below the limit, so a large one is not worth it. */
#define MAX_LIMIT (1U << 20)

struct BcDescriptorStore {
    GArray *fds; /* in our own table */
    unsigned limit;
    bool cannot_hand_over;
    GPtrArray *keepers;
    GAsyncQueue *ready;    /* a keeper has taken its copy, or has failed to */
    GAsyncQueue *released; /* one item for each keeper */
};

static void close_all(GArray *fds)
{
    for (size_t i = 0; i < fds->len; i++)
        close(g_array_index(fds, int, i));
}

static void close_all_but(const GArray *fds, unsigned limit)
{
    g_autofree bool *is_kept = g_new0(bool, limit);
    for (size_t i = 0; i < fds->len; i++)
        is_kept[g_array_index(fds, int, i)] = true;
    for (unsigned fd = 0; fd < limit; fd++)
        if (!is_kept[fd])
            close((int)fd);
}

static void *keep(void *data)
{
    BcDescriptorStore *self = data;
    g_autoptr(GArray) fds = g_array_copy(self->fds);
    const bool has_own_table = unshare(CLONE_FILES) == 0;
    if (has_own_table)
        close_all_but(fds, self->limit);
    self->cannot_hand_over = !has_own_table;
    g_async_queue_push(self->ready, self);

    g_async_queue_pop(self->released);
    if (has_own_table)
        close_all(fds);
    return NULL;
}

static void hand_over(BcDescriptorStore *self)
{
    GThread *keeper = g_thread_try_new("bc-keeper", keep, self, NULL);
    if (!keeper) {
        self->cannot_hand_over = true;
        return;
    }
    g_ptr_array_add(self->keepers, keeper);
    g_async_queue_pop(self->ready);
    if (!self->cannot_hand_over) {
        close_all(self->fds);
        g_array_set_size(self->fds, 0);
    }
}

BcDescriptorStore *bc_descriptor_store_new(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    BcDescriptorStore *self = g_new0(BcDescriptorStore, 1);
    self->fds = g_array_new(false, false, sizeof(int));
    self->limit = MIN(limit.rlim_cur, MAX_LIMIT);
    self->cannot_hand_over = limit.rlim_cur > MAX_LIMIT;
    self->keepers = g_ptr_array_new();
    self->ready = g_async_queue_new();
    self->released = g_async_queue_new();
    return self;
}

void bc_descriptor_store_free(BcDescriptorStore *self)
{
    for (size_t i = 0; i < self->keepers->len; i++)
        g_async_queue_push(self->released, self);
    close_all(self->fds);
    for (size_t i = 0; i < self->keepers->len; i++)
        g_thread_join(self->keepers->pdata[i]);
    g_ptr_array_unref(self->keepers);
    g_async_queue_unref(self->ready);
    g_async_queue_unref(self->released);
    g_array_unref(self->fds);
    g_free(self);
}

bool bc_descriptor_store_has_room(const BcDescriptorStore *self)
{
    /* A new descriptor takes the lowest free number. */
    return !self->cannot_hand_over || !self->fds->len ||
           (unsigned)g_array_index(self->fds, int, self->fds->len - 1) < self->limit / 4 * 3;
}

void bc_descriptor_store_add(BcDescriptorStore *self, int fd)
{
    g_array_append_val(self->fds, fd);
    self->cannot_hand_over |= (unsigned)fd >= self->limit;
    if (!self->cannot_hand_over && self->fds->len >= self->limit / 2)
        hand_over(self);
}
