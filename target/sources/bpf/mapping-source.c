#include "target/sources/bpf/mapping-source.h"

#include "target/sources/perf/perf-event.h"
#include "target/sources/perf/ring.h"
#include "target/sources/perf/side-band.h"
#include "target/sources/refusal.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Half of what a user without CAP_IPC_LOCK gets for each CPU, whatever `ulimit -l` says. */
#define RING_BYTES (256U << 10)

typedef struct {
    int fd;
    BcPerfRing *ring; /* NULL while the CPU is offline */
} Cpu;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, parent_pid;
    uint32_t tid;
} LifeRecord;

struct BcMappingSource {
    int epoll_fd;
    bool reports_lives;
    unsigned n_cpus;
    Cpu *cpus;
    int64_t start_ns;
    int64_t latest_ns; /* of any record */
    BcStream *stream;  /* during a drain */
};

static void close_cpu(Cpu *cpu)
{
    if (cpu->ring)
        close(cpu->fd);
    g_clear_pointer(&cpu->ring, bc_perf_ring_free);
}

bool bc_mapping_source_open_cpu(BcMappingSource *self, unsigned number, GError **error)
{
    struct perf_event_attr attr = bc_perf_event_dummy(PERF_SAMPLE_TIME);
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.ksymbol = 1;
    attr.task = self->reports_lives;
    attr.watermark = 1;
    attr.wakeup_watermark = RING_BYTES / 8;
    Cpu *cpu = &self->cpus[number];
    close_cpu(cpu);
    cpu->fd = bc_perf_event_open(&attr, -1, (int)number);
    if (cpu->fd < 0)
        return errno == ENODEV || bc_refuse(error, BC_CALL_PERF_CPU, errno,
                                            "cannot open the perf events that report mappings");
    cpu->ring = bc_perf_ring_new(cpu->fd, RING_BYTES);
    if (!cpu->ring) {
        bc_refuse(error, BC_CALL_PERF_RING, errno, "cannot map a perf ring");
        close(cpu->fd);
        return false;
    }
    epoll_ctl(self->epoll_fd, EPOLL_CTL_ADD, cpu->fd,
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    return true;
}

BcMappingSource *bc_mapping_source_new(int epoll_fd, bool reports_lives, GError **error)
{
    BcMappingSource *self = g_new0(BcMappingSource, 1);
    self->epoll_fd = epoll_fd;
    self->reports_lives = reports_lives;
    self->start_ns = INT64_MAX;
    self->n_cpus = bc_perf_event_cpu_count();
    self->cpus = g_new0(Cpu, self->n_cpus);
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        if (!bc_mapping_source_open_cpu(self, cpu, error)) {
            bc_mapping_source_free(self);
            return NULL;
        }
    }
    return self;
}

void bc_mapping_source_free(BcMappingSource *self)
{
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        close_cpu(&self->cpus[cpu]);
    g_free(self->cpus);
    g_free(self);
}

static void control_all(BcMappingSource *self, unsigned long request)
{
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        if (self->cpus[cpu].ring)
            ioctl(self->cpus[cpu].fd, request, 0);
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

static void add_life(BcStream *stream, int64_t time_ns, const LifeRecord *record)
{
    if (record->tid != record->pid)
        return;
    if (record->header.type == PERF_RECORD_EXIT)
        bc_stream_add(stream, BC_EVENT_ANY_EXIT, time_ns, record->pid, 0);
    else
        bc_stream_add(stream, BC_EVENT_ANY_FORK, time_ns, record->pid, sizeof(BcForkEvent))
            ->fork.parent_pid = record->parent_pid;
}

static void add_record(const struct perf_event_header *record, void *data)
{
    BcMappingSource *self = data;
    if (!record) {
        if (self->start_ns != INT64_MAX)
            bc_stream_add(self->stream, BC_EVENT_MAPPINGS_LOST,
                          MAX(self->latest_ns, self->start_ns), 0, 0);
        return;
    }
    const int64_t time_ns = ((const int64_t *)record)[record->size / sizeof(int64_t) - 1];
    self->latest_ns = MAX(self->latest_ns, time_ns);
    if (time_ns < self->start_ns && record->type != PERF_RECORD_KSYMBOL)
        return;
    if (record->type == PERF_RECORD_LOST)
        bc_stream_add(self->stream, BC_EVENT_MAPPINGS_LOST, time_ns, 0, 0);
    else if (self->reports_lives &&
             (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT))
        add_life(self->stream, time_ns, (const void *)record);
    else
        bc_side_band_add(self->stream, time_ns, record);
}

void bc_mapping_source_drain(BcMappingSource *self, BcStream *stream)
{
    self->stream = stream;
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        bc_stream_start_run(stream, cpu);
        if (self->cpus[cpu].ring)
            bc_perf_ring_drain(self->cpus[cpu].ring, add_record, self);
    }
}
