#include "target/access/choice.h"

#include "common/base/error.h"
#include "target/sources/bpf/bpf-source.h"
#include "target/sources/pair.h"
#include "target/sources/perf/perf-source.h"
#include "target/sources/user/user-source.h"

#include <sys/resource.h>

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

/* Where BPF got as far as its perf events. */
static bool pair_is_worth_trying(const BcChoice *self, const BcSourceOptions *options)
{
    const BcCall call = bc_refusal_call(self->refusals[BC_BACKEND_BPF]);
    return options->switch_scope != BC_SCOPE_NONE && call != BC_CALL_NONE && call != BC_CALL_BPF &&
           call != BC_CALL_BPF_KERNEL;
}

bool bc_choice_make(BcChoice *self, BcBackend asked, const BcSourceOptions *options, GError **error)
{
    static const Constructor constructors[BC_N_BACKENDS] = {
        [BC_BACKEND_BPF] = bc_bpf_source_new,
        [BC_BACKEND_PERF] = bc_perf_source_new,
        [BC_BACKEND_USER] = bc_user_source_new,
    };
    *self = (BcChoice){asked};
    /* Events take a descriptor for each CPU, and so does each mapped binary later. */
    bc_source_raise_limit(RLIMIT_NOFILE);
    if (asked)
        return try_source(self, constructors[asked], options, &self->refusals[asked], error);

    for (BcBackend next = BC_BACKEND_BPF; next < BC_N_BACKENDS && !self->source; next++) {
        if (next == BC_BACKEND_USER && pair_is_worth_trying(self, options) &&
            !try_source(self, bc_pair_source_new, options, &self->pair_refusal, error))
            return false;
        if (!self->source &&
            !try_source(self, constructors[next], options, &self->refusals[next], error))
            return false;
    }
    return true;
}

void bc_choice_clear(BcChoice *self)
{
    g_clear_pointer(&self->source, bc_source_free);
    g_clear_error(&self->pair_refusal);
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
