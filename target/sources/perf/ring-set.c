#include "target/sources/perf/ring-set.h"

#include "target/sources/perf/perf-event.h"

#include <errno.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#define MIB (1U << 20)
#define LARGEST_RING_BYTES (8 * MIB)
#define ALL_MAIN_RINGS_BYTES (32 * MIB)
#define USUAL_RING_BYTES (2 * MIB)

/* A record takes the room of a whole copy, however little of the stack is in use. The kernel cuts a
 * copy of the largest size to what fits a record. */
#define LARGEST_COPY_BYTES 65528U
#define SMALLEST_COPY_BYTES 4096U
#define OTHER_FIELDS_BYTES 2048U

/* A ring holds this much of a busy CPU's samples, which is how late we may come for them. */
#define HEADROOM_MS 32

typedef struct {
    int fd;
    BcPerfRing *ring;
} Ring;

struct BcPerfRingSet {
    unsigned n_cpus;
    unsigned n_kinds;
    Ring (*rings)[BC_PERF_RINGS_PER_CPU];
    size_t bytes[BC_PERF_RINGS_PER_CPU];
    size_t record_bytes; /* at most */
};

typedef struct {
    BcPerfRecordFunc func;
    void *data;
    size_t bytes;
} Reading;

static void close_rings(BcPerfRingSet *self)
{
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        for (Ring *ring = self->rings[cpu]; ring < self->rings[cpu] + self->n_kinds; ring++) {
            if (ring->ring)
                close(ring->fd);
            g_clear_pointer(&ring->ring, bc_perf_ring_free);
        }
    }
}

static bool open_ring(Ring *ring, unsigned cpu, size_t bytes, int epoll_fd, GError **error)
{
    struct perf_event_attr attr = bc_perf_plan_dummy();
    attr.comm = 1;
    attr.watermark = 1;
    attr.wakeup_watermark = bytes / 8;
    ring->fd = bc_perf_event_open(&attr, 0, (int)cpu);
    if (ring->fd < 0)
        return errno == ENODEV ||
               bc_refuse(error, BC_CALL_PERF_OWN, errno, "cannot open a perf event for each CPU");
    ring->ring = bc_perf_ring_new(ring->fd, bytes);
    if (!ring->ring) {
        bc_refuse(error, BC_CALL_PERF_RING, errno, "cannot map perf rings of %zu KiB", bytes >> 10);
        close(ring->fd);
        return false;
    }
    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, ring->fd,
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
    return true;
}

static bool open_rings(BcPerfRingSet *self, int epoll_fd, GError **error)
{
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        for (unsigned kind = 0; kind < self->n_kinds; kind++) {
            if (!open_ring(&self->rings[cpu][kind], cpu, self->bytes[kind], epoll_fd, error)) {
                close_rings(self);
                return false;
            }
        }
    }
    return true;
}

/* The two rings shrink in turn. */
static bool shrink(BcPerfRingSet *self)
{
    size_t *main_bytes = &self->bytes[BC_PERF_MAIN_RING];
    size_t *stack_bytes = &self->bytes[BC_PERF_STACK_RING];
    size_t *shrunk = self->n_kinds > 1 && *stack_bytes >= *main_bytes ? stack_bytes : main_bytes;
    *shrunk /= 2;
    return *shrunk >= MAX((size_t)getpagesize(), 4 * (size_t)SMALLEST_COPY_BYTES);
}

static bool open_largest_rings(BcPerfRingSet *self, BcSource *source, GError **error)
{
    size_t bytes = LARGEST_RING_BYTES;
    while (bytes > USUAL_RING_BYTES && bytes * self->n_cpus > ALL_MAIN_RINGS_BYTES)
        bytes /= 2;
    self->bytes[BC_PERF_MAIN_RING] = bytes;
    self->bytes[BC_PERF_STACK_RING] = MIN(2 * bytes, LARGEST_RING_BYTES);

    g_autoptr(GError) refusal = NULL;
    for (GError *latest = NULL; !open_rings(self, source->fd, &latest);) {
        g_clear_error(&refusal);
        refusal = g_steal_pointer(&latest);
        if (bc_refusal_call(refusal) != BC_CALL_PERF_RING || !shrink(self)) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        }
    }
    if (self->bytes[BC_PERF_MAIN_RING] < USUAL_RING_BYTES)
        source->lacks[BC_ABILITY_FULL_RINGS] = g_steal_pointer(&refusal);
    return true;
}

BcPerfRingSet *bc_perf_ring_set_new(BcPerfPlan *plan, BcSource *source, GError **error)
{
    BcPerfRingSet *self = g_new0(BcPerfRingSet, 1);
    self->n_cpus = bc_perf_event_cpu_count();
    self->n_kinds = plan->events[BC_PERF_WAIT_STACKS].reach ? BC_PERF_RINGS_PER_CPU : 1;
    self->rings = g_malloc0_n(self->n_cpus, sizeof *self->rings);
    if (!open_largest_rings(self, source, error)) {
        bc_perf_ring_set_free(self);
        return NULL;
    }

    const uint32_t hz = plan->events[BC_PERF_SAMPLES].reach ? source->sample_hz : 0;
    const uint64_t records = MAX((uint64_t)hz * HEADROOM_MS / 1000 + 1, 16);
    const uint64_t share_bytes = self->bytes[BC_PERF_MAIN_RING] / records / 1024 * 1024;
    const uint32_t copy_bytes = CLAMP(share_bytes, SMALLEST_COPY_BYTES, LARGEST_COPY_BYTES);
    bc_perf_plan_set_copy_bytes(plan, copy_bytes);
    self->record_bytes = copy_bytes + OTHER_FIELDS_BYTES;
    return self;
}

void bc_perf_ring_set_free(BcPerfRingSet *self)
{
    close_rings(self);
    g_free(self->rings);
    g_free(self);
}

bool bc_perf_ring_set_connect(const BcPerfRingSet *self, int fd, BcPerfRole role, unsigned cpu)
{
    const bool is_stack = role == BC_PERF_WAIT_STACKS || role == BC_PERF_WAKER_STACKS;
    const Ring *ring = &self->rings[cpu][is_stack ? BC_PERF_STACK_RING : BC_PERF_MAIN_RING];
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0;
}

static void read_record(const struct perf_event_header *record, void *data)
{
    Reading *reading = data;
    reading->bytes += record ? record->size : 0;
    reading->func(record, reading->data);
}

bool bc_perf_ring_set_drain(BcPerfRingSet *self, unsigned cpu, BcPerfRingKind kind,
                            BcPerfRecordFunc func, void *data)
{
    Reading reading = {func, data};
    if (self->rings[cpu][kind].ring)
        bc_perf_ring_drain(self->rings[cpu][kind].ring, read_record, &reading);
    return reading.bytes && reading.bytes + self->record_bytes > self->bytes[kind];
}

void bc_perf_ring_set_pause_stacks(const BcPerfRingSet *self, unsigned cpu, bool is_paused)
{
    ioctl(self->rings[cpu][BC_PERF_STACK_RING].fd, PERF_EVENT_IOC_PAUSE_OUTPUT, (long)is_paused);
}

/* Only a record written on that CPU will do, and taking our own name again writes one. */
void bc_perf_ring_set_prompt(const BcPerfRingSet *self, unsigned cpu)
{
    const int fd = self->rings[cpu][BC_PERF_MAIN_RING].fd;
    cpu_set_t before, there;
    CPU_ZERO(&there);
    CPU_SET(cpu, &there);
    if (sched_getaffinity(0, sizeof before, &before) != 0 ||
        sched_setaffinity(0, sizeof there, &there) != 0)
        return;
    char name[BC_COMM_BYTES] = "";
    prctl(PR_GET_NAME, name);
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    prctl(PR_SET_NAME, name);
    ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
    sched_setaffinity(0, sizeof before, &before);
}
