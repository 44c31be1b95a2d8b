#include "target/access/choice.h"

#include "common/base/error.h"
#include "target/sources/bpf/bpf-source.h"
#include "target/sources/perf/perf-source.h"
#include "target/sources/user/user-source.h"

typedef BcSource *(*Constructor)(const BcSourceOptions *options, GError **error);

static bool try_source(BcChoice *self, Constructor construct, const BcSourceOptions *options,
                       GError **refusal, GError **error)
{
    g_autoptr(GError) failure = NULL;
    self->source = construct(options, &failure);
    if (g_error_matches(failure, BC_ERROR, BC_ERROR_USAGE)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (failure)
        g_propagate_error(refusal, g_steal_pointer(&failure));
    return true;
}

bool bc_choice_make(BcChoice *self, BcBackend asked, const BcSourceOptions *options, GError **error)
{
    static const struct {
        BcBackend backend;
        Constructor construct;
    } order[] = {
        {BC_BACKEND_BPF, bc_bpf_source_new},
        {BC_BACKEND_PERF, bc_perf_source_new},
        {BC_BACKEND_USER, bc_user_source_new},
    };
    *self = (BcChoice){asked};
    for (size_t i = 0; i < G_N_ELEMENTS(order) && !self->source; i++) {
        const BcBackend backend = order[i].backend;
        if ((asked == BC_BACKEND_AUTO || asked == backend) &&
            !try_source(self, order[i].construct, options, &self->refusals[backend], error))
            return false;
    }
    return true;
}

void bc_choice_clear(BcChoice *self)
{
    g_clear_pointer(&self->source, bc_source_free);
    for (size_t i = 0; i < BC_N_BACKENDS; i++)
        g_clear_error(&self->refusals[i]);
}

const char *bc_backend_name(BcBackend backend)
{
    static const char *const names[BC_N_BACKENDS] = {"auto", "bpf", "perf", "user"};
    return names[backend];
}

bool bc_choice_sees_kernel(const BcChoice *self)
{
    const BcSource *source = self->source;
    return source &&
           (!source->lacks[BC_ABILITY_KERNEL_FRAMES] || g_str_equal(source->sched_source, "bpf"));
}
