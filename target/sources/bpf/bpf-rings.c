#include "target/sources/bpf/bpf-rings.h"

#include "target/sources/bpf/bpf-errors.h"
#include "target/sources/perf/perf-event.h"

#include "kernel-bpf/record.skel.h"

#include <bpf/bpf.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_RING_BYTES (4U << 20)
#define SMALLEST_RING_BYTES (1U << 20)
#define ALL_RINGS_BYTES (32U << 20)

typedef struct {
    BcBpfRings *owner;
    uint32_t cpu;
    int fd;
    int connect_errno;
    struct ring_buffer *reader;
    BcBpfDecoder decoder;
    size_t bytes_this_drain;
} Ring;

struct BcBpfRings {
    struct record_bpf *skeleton;
    size_t ring_bytes;
    unsigned n_cpus;
    Ring *rings;
    struct bc_cpu *cpus; /* shared with BPF */
    struct ring_buffer *doorbell;
    BcCodeTable *codes;
};

BcBpfRings *bc_bpf_rings_new(struct record_bpf *skeleton, GError **error)
{
    BcBpfRings *self = g_new0(BcBpfRings, 1);
    self->skeleton = skeleton;
    self->codes = bc_code_table_new();
    const unsigned n_cpus = bc_perf_event_cpu_count();
    self->ring_bytes = LARGEST_RING_BYTES;
    while (self->ring_bytes > SMALLEST_RING_BYTES && self->ring_bytes * n_cpus > ALL_RINGS_BYTES)
        self->ring_bytes /= 2;

    self->rings = g_new0(Ring, n_cpus);
    for (; self->n_cpus < n_cpus; self->n_cpus++) {
        const int fd =
            bpf_map_create(BPF_MAP_TYPE_RINGBUF, "bc_ring", 0, 0, self->ring_bytes, NULL);
        if (fd < 0) {
            bc_bpf_errors_fail(error, errno, "make a BPF ring buffer");
            bc_bpf_rings_free(self);
            return NULL;
        }
        self->rings[self->n_cpus] =
            (Ring){.owner = self, .cpu = self->n_cpus, .fd = fd, .decoder.codes = self->codes};
    }

    skeleton->rodata->settings.ring_bytes = self->ring_bytes;
    bpf_map__set_max_entries(skeleton->maps.cpus, n_cpus);
    bpf_map__set_max_entries(skeleton->maps.rings, n_cpus);
    bpf_map__set_inner_map_fd(skeleton->maps.rings, self->rings[0].fd);
    return self;
}

void bc_bpf_rings_free(BcBpfRings *self)
{
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        ring_buffer__free(self->rings[cpu].reader);
        bc_bpf_decoder_clear(&self->rings[cpu].decoder);
        close(self->rings[cpu].fd);
    }
    if (self->cpus)
        munmap(self->cpus, self->n_cpus * sizeof *self->cpus);
    ring_buffer__free(self->doorbell);
    bc_code_table_free(self->codes);
    g_free(self->rings);
    g_free(self);
}

/* libbpf reads until a ring is empty, which a storm could put off for ever. One ringful is all that
 * it can have held when the drain began. */
static int on_record(void *data, void *record, size_t bytes)
{
    Ring *ring = data;
    bc_bpf_decoder_add(&ring->decoder, record, bytes);
    ring->bytes_this_drain += bytes;
    return ring->bytes_this_drain > ring->owner->ring_bytes ? -EAGAIN : 0;
}

static int on_doorbell(void *data, void *record, size_t bytes)
{
    return 0;
}

static void *connect_ring(void *data)
{
    Ring *ring = data;
    const int rings_fd = bpf_map__fd(ring->owner->skeleton->maps.rings);
    if (bpf_map_update_elem(rings_fd, &ring->cpu, &ring->fd, BPF_ANY) == 0)
        ring->reader = ring_buffer__new(ring->fd, on_record, ring, NULL);
    ring->connect_errno = ring->reader ? 0 : errno;
    return NULL;
}

bool bc_bpf_rings_connect(BcBpfRings *self, int epoll_fd, GError **error)
{
    /* Each update waits for an RCU grace period; made together, they share one. */
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        GThread *thread = g_thread_try_new("bc-connect", connect_ring, &self->rings[cpu], NULL);
        if (thread)
            g_ptr_array_add(threads, thread);
        else
            connect_ring(&self->rings[cpu]);
    }
    for (size_t i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        if (self->rings[cpu].connect_errno)
            return bc_bpf_errors_fail(error, self->rings[cpu].connect_errno, "map a BPF ring");

    const int doorbell_fd = bpf_map__fd(self->skeleton->maps.doorbell);
    void *cpus = mmap(NULL, self->n_cpus * sizeof *self->cpus, PROT_READ | PROT_WRITE, MAP_SHARED,
                      bpf_map__fd(self->skeleton->maps.cpus), 0);
    self->cpus = cpus == MAP_FAILED ? NULL : cpus;
    self->doorbell = ring_buffer__new(doorbell_fd, on_doorbell, NULL, NULL);
    if (!self->cpus || !self->doorbell)
        return bc_bpf_errors_fail(error, errno, "map a BPF table");
    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, doorbell_fd,
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    return true;
}

static void add_loss(struct bc_cpu *cpu, uint32_t number, BcStream *stream)
{
    const uint64_t lost = __atomic_load_n(&cpu->lost, __ATOMIC_ACQUIRE);
    if (lost == cpu->reported_lost)
        return;
    const int64_t start_ns = (int64_t)cpu->first_lost_ns;
    const int64_t end_ns = MAX((int64_t)cpu->last_lost_ns, start_ns) + 1;
    bc_stream_start_run(stream, number);
    bc_stream_add(stream, BC_EVENT_LOSS, start_ns, 0, sizeof(BcLossEvent))->loss =
        (BcLossEvent){end_ns, lost - cpu->reported_lost};
    bc_stream_add(stream, BC_EVENT_LOSS_OVER, end_ns, 0, 0);
    __atomic_store_n(&cpu->reported_lost, lost, __ATOMIC_RELEASE);
}

BcDrained bc_bpf_rings_drain(BcBpfRings *self, BcStream *stream)
{
    BcDrained drained = {0};
    ring_buffer__consume(self->doorbell);
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        Ring *ring = &self->rings[cpu];
        ring->bytes_this_drain = 0;
        ring->decoder.stream = stream;
        ring->decoder.drained = drained;
        bc_stream_start_run(stream, cpu);
        ring_buffer__consume(ring->reader);
        drained = ring->decoder.drained;
        add_loss(&self->cpus[cpu], cpu, stream);
    }
    return drained;
}

uint64_t bc_bpf_rings_untracked_threads(const BcBpfRings *self)
{
    uint64_t sum = 0;
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        sum += self->cpus[cpu].untracked_threads;
    return sum;
}

uint64_t bc_bpf_rings_skipped_copies(const BcBpfRings *self)
{
    uint64_t sum = 0;
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        sum += self->cpus[cpu].skipped_copies;
    return sum;
}
