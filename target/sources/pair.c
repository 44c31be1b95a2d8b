#include "target/sources/pair.h"

#include "common/base/error.h"
#include "target/sources/bpf/bpf-source.h"
#include "target/sources/user/user-source.h"

#include <sys/epoll.h>
#include <unistd.h>

typedef struct {
    BcSource base;
    BcSource *switches;
    BcSource *samples;
    bool takes_samples;
} Pair;

static void add_root(BcSource *base, uint32_t pid)
{
    const Pair *self = (Pair *)base;
    self->switches->methods->add_root(self->switches, pid);
    self->samples->methods->add_root(self->samples, pid);
}

static bool start(BcSource *base, GError **error)
{
    const Pair *self = (Pair *)base;
    return self->switches->methods->start(self->switches, error) &&
           self->samples->methods->start(self->samples, error);
}

static int64_t drain(BcSource *base, BcStream *stream)
{
    const Pair *self = (Pair *)base;
    const int64_t samples_wait_ns = self->samples->methods->drain(self->samples, stream);
    const int64_t switches_wait_ns = self->switches->methods->drain(self->switches, stream);
    base->open_since_ns = self->samples->open_since_ns;
    return MIN(samples_wait_ns, switches_wait_ns);
}

static void stop(BcSource *base)
{
    const Pair *self = (Pair *)base;
    self->samples->methods->stop(self->samples);
    self->switches->methods->stop(self->switches);
}

static void free_source(BcSource *base)
{
    Pair *self = (Pair *)base;
    bc_source_free(self->samples);
    bc_source_free(self->switches);
    close(base->fd);
    g_free(self);
}

static const BcLiveSource *live_switches(void *data)
{
    return &((Pair *)data)->switches->live;
}

static int64_t now_ns(void *data)
{
    return bc_source_now_ns(((Pair *)data)->switches);
}

static bool read_sleeper(void *data, uint32_t tid, uint64_t *handle, BcRegisters *registers)
{
    const BcLiveSource *live = live_switches(data);
    return live->read_sleeper(live->data, tid, handle, registers);
}

static bool has_slept_since(void *data, uint64_t handle, int64_t time_ns)
{
    const BcLiveSource *live = live_switches(data);
    return live->has_slept_since(live->data, handle, time_ns);
}

static void set_python(void *data, uint32_t pid, const struct bc_python_process *python,
                       int64_t time_ns)
{
    const Pair *self = data;
    const BcLiveSource *parts[] = {&self->switches->live, &self->samples->live};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i]->set_python)
            parts[i]->set_python(parts[i]->data, pid, python, time_ns);
}

static void describe(void *data, BcCatalog *catalog)
{
    const Pair *self = data;
    const BcLiveSource *parts[] = {&self->switches->live, &self->samples->live};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i]->describe)
            parts[i]->describe(parts[i]->data, catalog);
    if (self->takes_samples)
        bc_catalog_add_note(catalog,
                            "each sample stops its thread for a moment, which counts as a switch "
                            "and shows as a short wait that bpfcollect ended",
                            "");
}

static void join(Pair *self)
{
    static const BcSourceMethods methods = {add_root, start, drain, stop, free_source};
    BcSource *base = &self->base;
    *base = (BcSource){
        .methods = &methods,
        .live = self->switches->live,
        .fd = epoll_create1(EPOLL_CLOEXEC),
        .raises_signals = self->samples->raises_signals,
        .backend = self->samples->backend,
        .sched_source = self->switches->sched_source,
        .sample_hz = self->samples->sample_hz,
    };
    base->live.data = self;
    base->live.now_ns = now_ns;
    base->live.read_sleeper = read_sleeper;
    base->live.has_slept_since = has_slept_since;
    base->live.set_python = set_python;
    base->live.describe = describe;
    epoll_ctl(base->fd, EPOLL_CTL_ADD, self->switches->fd, &(struct epoll_event){EPOLLIN});
    epoll_ctl(base->fd, EPOLL_CTL_ADD, self->samples->fd, &(struct epoll_event){EPOLLIN});

    GError **lacks = self->samples->lacks;
    base->lacks[BC_ABILITY_KERNEL_FRAMES] = g_steal_pointer(&lacks[BC_ABILITY_KERNEL_FRAMES]);
    base->lacks[BC_ABILITY_CYCLES] = g_steal_pointer(&lacks[BC_ABILITY_CYCLES]);
}

/* BPF stamps events with the host's clock, and ptrace's side with that of our time namespace. */
static bool share_a_clock(const BcSource *switches, const BcSource *samples)
{
    const int64_t before_ns = bc_source_now_ns(samples);
    const int64_t time_ns = bc_source_now_ns(switches);
    return time_ns >= before_ns - BC_NS_PER_US && time_ns <= bc_source_now_ns(samples);
}

BcSource *bc_pair_source_new(const BcSourceOptions *options, GError **error)
{
    g_autoptr(BcSource) switches = bc_bpf_source_new_for_switches(options, error);
    g_autoptr(BcSource) samples = switches ? bc_user_source_new_for_samples(options, error) : NULL;
    if (!samples)
        return NULL;
    if (!share_a_clock(switches, samples)) {
        bc_fail(error, BC_ERROR_FAILED,
                "cannot join BPF's switches to samples in a time namespace");
        return NULL;
    }
    Pair *self = g_new0(Pair, 1);
    self->switches = g_steal_pointer(&switches);
    self->samples = g_steal_pointer(&samples);
    self->takes_samples = options->sample_scope != BC_SCOPE_NONE;
    join(self);
    return &self->base;
}
