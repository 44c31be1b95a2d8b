#include "target/sources/source.h"

#include <sys/resource.h>

int64_t bc_source_now_ns(const BcSource *self)
{
    return self->live.now_ns(self->live.data);
}

void bc_source_free(BcSource *self)
{
    self->methods->stop(self);
    for (size_t i = 0; i < BC_N_ABILITIES; i++)
        g_clear_error(&self->lacks[i]);
    self->methods->free(self);
}

void bc_source_raise_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(resource, &limit);
    }
}
