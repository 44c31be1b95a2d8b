#include "target/sources/perf/event-set.h"

#include "target/sources/perf/descriptor-store.h"
#include "target/sources/perf/perf-event.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct {
    int fd;
    unsigned cpu;
} CgroupEvent;

struct BcPerfEventSet {
    const BcPerfPlan *plan;
    const BcPerfRingSet *rings;
    unsigned n_cpus;
    int (*cpu_fds)[BC_PERF_N_ROLES];
    BcDescriptorStore *task_fds;
    GArray *cgroup_fds; /* of their folders */
    GArray *cgroup_events;
    GHashTable *layouts; /* by event id */
    bool is_started;
    bool lacks_interrupts;
};

/* For an element that starts with a descriptor. */
static void close_element(void *element)
{
    close(*(int *)element);
}

BcPerfEventSet *bc_perf_event_set_new(const BcPerfPlan *plan, const BcPerfRingSet *rings)
{
    BcPerfEventSet *self = g_new0(BcPerfEventSet, 1);
    self->plan = plan;
    self->rings = rings;
    self->n_cpus = bc_perf_event_cpu_count();
    self->cpu_fds = g_malloc_n(self->n_cpus, sizeof *self->cpu_fds);
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        for (BcPerfRole role = 0; role < BC_PERF_N_ROLES; role++)
            self->cpu_fds[cpu][role] = -1;
    self->task_fds = bc_descriptor_store_new();
    self->cgroup_fds = g_array_new(false, false, sizeof(int));
    g_array_set_clear_func(self->cgroup_fds, close_element);
    self->cgroup_events = g_array_new(false, false, sizeof(CgroupEvent));
    g_array_set_clear_func(self->cgroup_events, close_element);
    self->layouts = g_hash_table_new(NULL, NULL);
    return self;
}

static void close_cpu(BcPerfEventSet *self, unsigned cpu)
{
    for (int *fd = self->cpu_fds[cpu]; fd < self->cpu_fds[cpu] + BC_PERF_N_ROLES; fd++) {
        if (*fd >= 0)
            close(*fd);
        *fd = -1;
    }
    for (size_t i = self->cgroup_events->len; i--;)
        if (g_array_index(self->cgroup_events, CgroupEvent, i).cpu == cpu)
            g_array_remove_index_fast(self->cgroup_events, i);
}

void bc_perf_event_set_stop(BcPerfEventSet *self)
{
    g_clear_pointer(&self->task_fds, bc_descriptor_store_free);
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        for (BcPerfRole role = 0; role < BC_PERF_N_ROLES; role++)
            if (self->cpu_fds[cpu][role] >= 0)
                ioctl(self->cpu_fds[cpu][role], PERF_EVENT_IOC_DISABLE, 0);
    for (size_t i = 0; i < self->cgroup_events->len; i++)
        ioctl(g_array_index(self->cgroup_events, CgroupEvent, i).fd, PERF_EVENT_IOC_DISABLE, 0);
}

void bc_perf_event_set_close(BcPerfEventSet *self)
{
    g_clear_pointer(&self->task_fds, bc_descriptor_store_free);
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        close_cpu(self, cpu);
}

void bc_perf_event_set_free(BcPerfEventSet *self)
{
    bc_perf_event_set_close(self);
    g_hash_table_unref(self->layouts);
    g_array_unref(self->cgroup_events);
    g_array_unref(self->cgroup_fds);
    g_free(self->cpu_fds);
    g_free(self);
}

/* Takes what an open returned. Returns it, or -1 with errno set. */
static int connect_event(BcPerfEventSet *self, const BcPerfPlannedEvent *event, unsigned cpu,
                         int fd)
{
    if (fd < 0)
        return -1;

    uint64_t id;
    if (!bc_perf_ring_set_connect(self->rings, fd, event->layout.role, cpu) ||
        ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0) {
        const int errnum = errno;
        close(fd);
        errno = errnum;
        return -1;
    }
    if (event->filter)
        ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter);
    g_hash_table_insert(self->layouts, GSIZE_TO_POINTER(id), (void *)&event->layout);
    return fd;
}

/* Returns a disabled event's descriptor, or -1 with errno set. */
static int open_event(BcPerfEventSet *self, BcPerfRole role, int pid, unsigned cpu,
                      bool awaits_exec)
{
    const BcPerfPlannedEvent *event = &self->plan->events[role];
    struct perf_event_attr attr = event->attr;
    attr.inherit = pid >= 0;
    attr.enable_on_exec = awaits_exec;
    return connect_event(self, event, cpu, bc_perf_event_open(&attr, pid, (int)cpu));
}

/* The kernel writes to the newest event first. So these, opened after those on the whole CPU, show
 * that a task is a member just before the others say what it does. */
static bool open_cgroup_on_cpu(BcPerfEventSet *self, int folder_fd, unsigned cpu)
{
    for (BcPerfRole role = 0; role < BC_PERF_N_TASK_ROLES; role++) {
        const BcPerfPlannedEvent *event = &self->plan->cgroup_events[role];
        if (!event->reach)
            continue;
        struct perf_event_attr attr = event->attr;
        const int fd = connect_event(self, event, cpu,
                                     bc_perf_event_open_on_cgroup(&attr, folder_fd, (int)cpu));
        if (fd < 0)
            return errno == ENODEV;
        ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
        const CgroupEvent opened = {fd, cpu};
        g_array_append_val(self->cgroup_events, opened);
    }
    return true;
}

bool bc_perf_event_set_open_cgroup(BcPerfEventSet *self, const char *folder)
{
    const int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd < 0)
        return false;
    const size_t old_count = self->cgroup_events->len;
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
        if (!open_cgroup_on_cpu(self, folder_fd, cpu)) {
            g_array_set_size(self->cgroup_events, old_count);
            close(folder_fd);
            return false;
        }
    }
    g_array_append_val(self->cgroup_fds, folder_fd);
    return true;
}

/* These only tell interrupts apart, so a recording can do without them, and a source that is never
 * started is spared the time that closing them takes. Exits come before entries. */
static void open_interrupts(BcPerfEventSet *self, unsigned cpu)
{
    for (BcPerfRole role = BC_PERF_TIMER_EXIT; role < BC_PERF_N_ROLES; role++) {
        if (self->plan->events[role].reach)
            self->cpu_fds[cpu][role] = open_event(self, role, -1, cpu, false);
        self->lacks_interrupts |= self->cpu_fds[cpu][role] < 0;
    }
}

static void start_cpu(BcPerfEventSet *self, unsigned cpu)
{
    if (self->cpu_fds[cpu][BC_PERF_WAKING] >= 0)
        open_interrupts(self, cpu);

    /* The switches go last, so that none comes without its state. */
    for (int pass = 0; pass < 2; pass++)
        for (BcPerfRole role = 0; role < BC_PERF_N_ROLES; role++)
            if (self->cpu_fds[cpu][role] >= 0 && (role == self->plan->lives_role) == pass)
                ioctl(self->cpu_fds[cpu][role], PERF_EVENT_IOC_ENABLE, 0);
}

bool bc_perf_event_set_open_cpu(BcPerfEventSet *self, unsigned cpu, GError **error)
{
    close_cpu(self, cpu);
    for (BcPerfRole role = 0; role < BC_PERF_TIMER_EXIT; role++) {
        if (self->plan->events[role].reach != BC_PERF_ON_CPUS)
            continue;
        self->cpu_fds[cpu][role] = open_event(self, role, -1, cpu, false);
        if (self->cpu_fds[cpu][role] < 0)
            return errno == ENODEV || bc_refuse(error, BC_CALL_PERF_CPU, errno,
                                                "cannot open the perf events of CPU %u", cpu);
    }
    if (self->is_started)
        start_cpu(self, cpu);
    for (size_t i = 0; i < self->cgroup_fds->len; i++)
        open_cgroup_on_cpu(self, g_array_index(self->cgroup_fds, int, i), cpu);
    return true;
}

void bc_perf_event_set_start(BcPerfEventSet *self)
{
    self->is_started = true;
    for (unsigned cpu = 0; cpu < self->n_cpus; cpu++)
        start_cpu(self, cpu);
}

int bc_perf_event_set_open_thread(BcPerfEventSet *self, uint32_t tid, bool awaits_exec)
{
    for (BcPerfRole role = 0; role < BC_PERF_N_TASK_ROLES; role++) {
        if (self->plan->events[role].reach != BC_PERF_ON_TASKS)
            continue;
        for (unsigned cpu = 0; cpu < self->n_cpus; cpu++) {
            if (!bc_descriptor_store_has_room(self->task_fds))
                return EMFILE;
            const int fd = open_event(self, role, (int)tid, cpu, awaits_exec);
            if (fd < 0 && errno == ENODEV)
                continue;
            if (fd < 0)
                return errno;
            if (!awaits_exec)
                ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
            bc_descriptor_store_add(self->task_fds, fd);
        }
    }
    return 0;
}

const BcPerfLayout *bc_perf_event_set_layout(const BcPerfEventSet *self, uint64_t event_id)
{
    return g_hash_table_lookup(self->layouts, GSIZE_TO_POINTER(event_id));
}

bool bc_perf_event_set_traces_interrupts(const BcPerfEventSet *self)
{
    return !self->lacks_interrupts;
}
