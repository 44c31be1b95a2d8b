#include "common/model/read-ahead.h"

#include <stdbool.h>

#define DEPTH 8
#define MOST_HELPERS 3
#define ITEMS_FOR_A_HELPER 4

typedef struct {
    void *item;
    bool is_made;
} Slot;

struct BcReadAhead {
    BcMakeFunc make;
    GDestroyNotify free_item;
    void *data;
    GThread *helpers[MOST_HELPERS];

    GMutex lock;
    GCond changed;
    size_t next_to_take;
    size_t next_to_make;
    size_t end;
    Slot slots[DEPTH];
};

/* With the lock held. Where there is nothing to make, it waits for a change. */
static void make_or_wait(BcReadAhead *self)
{
    if (self->next_to_make >= MIN(self->end, self->next_to_take + DEPTH)) {
        g_cond_wait(&self->changed, &self->lock);
        return;
    }
    const size_t number = self->next_to_make++;
    g_mutex_unlock(&self->lock);
    void *item = self->make(number, self->data);
    g_mutex_lock(&self->lock);
    self->slots[number % DEPTH] = (Slot){item, true};
    g_cond_broadcast(&self->changed);
}

static void *help(void *data)
{
    BcReadAhead *self = data;
    g_mutex_lock(&self->lock);
    while (self->next_to_make < self->end)
        make_or_wait(self);
    g_mutex_unlock(&self->lock);
    return NULL;
}

BcReadAhead *bc_read_ahead_new(size_t first, size_t end, BcMakeFunc make, GDestroyNotify free_item,
                               void *data)
{
    BcReadAhead *self = g_new(BcReadAhead, 1);
    *self = (BcReadAhead){make,      free_item, data, .next_to_take = first, .next_to_make = first,
                          .end = end};
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    const size_t n_wanted = MIN((MAX(end, first) - first) / ITEMS_FOR_A_HELPER, MOST_HELPERS);
    for (size_t i = 0; i < n_wanted && i + 1 < g_get_num_processors(); i++)
        self->helpers[i] = g_thread_try_new("bc-read", help, self, NULL);
    return self;
}

void bc_read_ahead_free(BcReadAhead *self)
{
    g_mutex_lock(&self->lock);
    self->end = 0;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
    for (size_t i = 0; i < MOST_HELPERS; i++)
        if (self->helpers[i])
            g_thread_join(self->helpers[i]);
    for (size_t i = 0; i < DEPTH; i++)
        if (self->slots[i].item && self->free_item)
            self->free_item(self->slots[i].item);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    g_free(self);
}

void *bc_read_ahead_take(BcReadAhead *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_assert(self->next_to_take < self->end);
    Slot *slot = &self->slots[self->next_to_take % DEPTH];
    while (!slot->is_made)
        make_or_wait(self);
    slot->is_made = false;
    self->next_to_take++;
    g_cond_broadcast(&self->changed);
    return g_steal_pointer(&slot->item);
}
