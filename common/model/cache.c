#include "common/model/cache.h"

#include "common/model/report-private.h"

#define DEFAULT_LIMIT_BYTES (128U << 20)

/* A range's two edges stay, whatever their size, as each thread's times need both. */
#define MIN_WINDOWS 2

typedef struct {
    GList link;
    BcTracks *tracks;
    uint64_t bytes; /* a guess, until it has been decoded once */
} Slot;

struct BcCache {
    BcReport *report;
    size_t limit_bytes;

    GMutex lock;
    Slot *slots;   /* by window */
    GQueue recent; /* the slots that have tracks, last used first */
    size_t bytes;
};

BcCache *bc_cache_new(BcReport *report, size_t limit_bytes)
{
    BcCache *self = g_new0(BcCache, 1);
    self->report = report;
    self->limit_bytes = limit_bytes ?: DEFAULT_LIMIT_BYTES;
    g_mutex_init(&self->lock);
    self->slots = g_new0(Slot, report->windows->len);
    for (size_t i = 0; i < report->windows->len; i++) {
        self->slots[i].link.data = &self->slots[i];
        self->slots[i].bytes =
            BC_TRACKS_EMPTY_BYTES + BC_TRACKS_EVENT_BYTES * bc_report_window_at(report, i)->n_rows;
    }
    return self;
}

void bc_cache_free(BcCache *self)
{
    for (GList *link = self->recent.head; link; link = link->next)
        bc_tracks_unref(((Slot *)link->data)->tracks);
    g_mutex_clear(&self->lock);
    g_free(self->slots);
    g_free(self);
}

BcTracks *bc_cache_peek(BcCache *self, size_t window)
{
    /* Zoomed out, a painter asks for thousands of windows that are not there. */
    Slot *slot = &self->slots[window];
    if (!g_atomic_pointer_get(&slot->tracks))
        return NULL;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (!slot->tracks)
        return NULL;
    g_queue_unlink(&self->recent, &slot->link);
    g_queue_push_head_link(&self->recent, &slot->link);
    return bc_tracks_ref(slot->tracks);
}

/* Returns the tracks that had to go, for the caller to free outside the lock. */
static GSList *store(BcCache *self, Slot *slot, BcTracks *tracks)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (slot->tracks)
        return NULL;
    g_atomic_pointer_set(&slot->tracks, bc_tracks_ref(tracks));
    slot->bytes = bc_tracks_bytes(tracks);
    self->bytes += slot->bytes;
    g_queue_push_head_link(&self->recent, &slot->link);

    GSList *evicted = NULL;
    while (self->bytes > self->limit_bytes && self->recent.length > MIN_WINDOWS) {
        Slot *oldest = g_queue_pop_tail_link(&self->recent)->data;
        self->bytes -= oldest->bytes;
        evicted = g_slist_prepend(evicted, oldest->tracks);
        g_atomic_pointer_set(&oldest->tracks, NULL);
    }
    return evicted;
}

BcTracks *bc_cache_fetch(BcCache *self, size_t window)
{
    BcTracks *tracks = bc_cache_peek(self, window);
    if (!tracks) {
        tracks = bc_tracks_new(self->report, window);
        g_slist_free_full(store(self, &self->slots[window], tracks),
                          (GDestroyNotify)bc_tracks_unref);
    }
    return tracks;
}

bool bc_cache_could_add(BcCache *self, size_t first, size_t end, int64_t width_ns)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    uint64_t bytes = 0;
    bool lacks_one = false;
    for (size_t i = first; i < end && bytes <= self->limit_bytes; i++) {
        bytes += self->slots[i].bytes;
        lacks_one |= !self->slots[i].tracks &&
                     bc_span_length_ns(bc_report_window_at(self->report, i)->span) > width_ns;
    }
    return lacks_one && bytes <= self->limit_bytes;
}
