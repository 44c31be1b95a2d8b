#include "target/sources/mapping-source.h"

#include "target/sources/bpf-errors.h"
#include "target/sources/perf-event.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#define RING_BYTES (256U << 10)

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, bytes, file_offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
} Mmap2Record;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
} CommRecord;

typedef struct {
    struct perf_event_header header;
    uint64_t address;
    uint32_t bytes;
    uint16_t type, flags;
    char name[];
} KsymbolRecord;

struct BcMappingSource {
    GArray *fds;
    struct perf_event_mmap_page **rings;
    size_t mapped_bytes;
    int64_t start_ns;
    uint64_t record[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

BcMappingSource *bc_mapping_source_new(int epoll_fd, GError **error)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .ksymbol = 1,
        .watermark = 1,
        .wakeup_watermark = RING_BYTES / 8,
    };
    GArray *fds = bc_perf_event_open_per_cpu(&attr);
    if (!fds) {
        bc_bpf_errors_fail(error, errno, "open the perf events that report mappings");
        return NULL;
    }

    BcMappingSource *self = g_new0(BcMappingSource, 1);
    self->fds = fds;
    self->start_ns = INT64_MAX;
    self->rings = g_new0(struct perf_event_mmap_page *, fds->len);
    self->mapped_bytes = RING_BYTES + getpagesize();
    for (unsigned cpu = 0; cpu < fds->len; cpu++) {
        const int fd = g_array_index(fds, int, cpu);
        if (fd < 0)
            continue;
        void *ring = mmap(NULL, self->mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (ring == MAP_FAILED) {
            bc_fail_errno(error, errno, "cannot map a perf ring (see ulimit -l)");
            bc_mapping_source_free(self);
            return NULL;
        }
        self->rings[cpu] = ring;
        epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    }
    return self;
}

void bc_mapping_source_free(BcMappingSource *self)
{
    for (unsigned cpu = 0; cpu < self->fds->len; cpu++)
        if (self->rings[cpu])
            munmap(self->rings[cpu], self->mapped_bytes);
    g_free(self->rings);
    g_array_unref(self->fds);
    g_free(self);
}

static void control_all(BcMappingSource *self, unsigned long request)
{
    for (unsigned cpu = 0; cpu < self->fds->len; cpu++)
        if (self->rings[cpu])
            ioctl(g_array_index(self->fds, int, cpu), request, 0);
}

void bc_mapping_source_pause(BcMappingSource *self)
{
    control_all(self, PERF_EVENT_IOC_DISABLE);
}

void bc_mapping_source_start(BcMappingSource *self, int64_t now_ns)
{
    self->start_ns = now_ns;
    control_all(self, PERF_EVENT_IOC_ENABLE);
}

static void add_mapping(BcStream *stream, int64_t time_ns, const Mmap2Record *record)
{
    const size_t path_bytes = strlen(record->path) + 1;
    BcEvent *event = bc_stream_add(stream, BC_EVENT_MAPPING, time_ns, record->pid,
                                   sizeof(BcMappingEvent) + path_bytes);
    event->mapping = (BcMappingEvent){
        .start = record->start,
        .end = record->start + record->bytes,
        .file_offset = record->file_offset,
        .device = makedev(record->major, record->minor),
        .inode = record->inode,
    };
    memcpy(BC_EVENT_TAIL(event, mapping), record->path, path_bytes);
}

static void add_kernel_code(BcStream *stream, int64_t time_ns, const KsymbolRecord *record)
{
    const size_t name_bytes = strlen(record->name) + 1;
    BcEvent *event = bc_stream_add(stream, BC_EVENT_KERNEL_CODE, time_ns, 0,
                                   sizeof(BcKernelCodeEvent) + name_bytes);
    event->kernel_code = (BcKernelCodeEvent){
        .address = record->address,
        .bytes = record->bytes,
        .is_bpf = record->type == PERF_RECORD_KSYMBOL_TYPE_BPF,
        .is_unloaded = record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER,
    };
    memcpy(BC_EVENT_TAIL(event, kernel_code), record->name, name_bytes);
}

static void add_record(const BcMappingSource *self, BcStream *stream, const uint64_t *words)
{
    const struct perf_event_header *header = (const void *)words;
    const int64_t time_ns = (int64_t)words[header->size / sizeof *words - 1];
    if (header->type == PERF_RECORD_KSYMBOL)
        add_kernel_code(stream, time_ns, (const void *)words);
    else if (time_ns < self->start_ns)
        return;
    else if (header->type == PERF_RECORD_MMAP2)
        add_mapping(stream, time_ns, (const void *)words);
    else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC)
        bc_stream_add(stream, BC_EVENT_NEW_IMAGE, time_ns, ((const CommRecord *)words)->pid, 0);
    else if (header->type == PERF_RECORD_LOST)
        bc_stream_add(stream, BC_EVENT_MAPPINGS_LOST, time_ns, 0, 0);
}

static void drain_ring(BcMappingSource *self, struct perf_event_mmap_page *ring, BcStream *stream)
{
    const uint8_t *data = (const uint8_t *)ring + ring->data_offset;
    const uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t tail = ring->data_tail; tail < head;) {
        const size_t at = tail % RING_BYTES;
        const size_t bytes = ((const struct perf_event_header *)(data + at))->size;
        const size_t before_wrap = MIN(bytes, RING_BYTES - at);
        memcpy(self->record, data + at, before_wrap);
        memcpy((uint8_t *)self->record + before_wrap, data, bytes - before_wrap);
        add_record(self, stream, self->record);
        tail += bytes;
    }
    __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

void bc_mapping_source_drain(BcMappingSource *self, BcStream *stream)
{
    for (unsigned cpu = 0; cpu < self->fds->len; cpu++) {
        bc_stream_start_run(stream, cpu);
        if (self->rings[cpu])
            drain_ring(self, self->rings[cpu], stream);
    }
}
