#include "target/sources/perf/ring.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct BcPerfRing {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t bytes;
};

BcPerfRing *bc_perf_ring_new(int fd, size_t bytes)
{
    void *pages = mmap(NULL, getpagesize() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (pages == MAP_FAILED)
        return NULL;
    BcPerfRing *self = g_new(BcPerfRing, 1);
    *self = (BcPerfRing){pages, (const uint8_t *)pages + getpagesize(), bytes};
    return self;
}

void bc_perf_ring_free(BcPerfRing *self)
{
    munmap(self->control, getpagesize() + self->bytes);
    g_free(self);
}

void bc_perf_ring_drain(BcPerfRing *self, BcPerfRecordFunc func, void *data)
{
    const uint64_t head = __atomic_load_n(&self->control->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = self->control->data_tail; tail < head;) {
        const size_t at = tail & (self->bytes - 1);
        const struct perf_event_header *record = (const void *)(self->data + at);
        const size_t bytes = record->size;
        if (bytes < sizeof *record || bytes % sizeof(uint64_t) || bytes > head - tail) {
            func(NULL, data);
            __atomic_store_n(&self->control->data_tail, head, __ATOMIC_RELEASE);
            return;
        }
        const size_t before_wrap = self->bytes - at;
        g_autofree uint8_t *joined = bytes > before_wrap ? g_malloc(bytes) : NULL;
        if (joined)
            memcpy(mempcpy(joined, record, before_wrap), self->data, bytes - before_wrap);
        func(joined ? (const void *)joined : record, data);
        tail += bytes;
        __atomic_store_n(&self->control->data_tail, tail, __ATOMIC_RELEASE);
    }
}
