#include "target/sources/perf/python-roots.h"

#include <glib.h>

static uint64_t *slot_of(BcPerfPythonRoots *self, uint64_t function)
{
    return &self->callees[function % G_N_ELEMENTS(self->callees)];
}

bool bc_perf_python_roots_doubt(BcPerfPythonRoots *self, const BcPythonTrace *trace)
{
    if (trace->end != BC_PYTHON_WHOLE || !trace->n_frames)
        return false;
    const BcPythonFrame *root = &trace->frames[trace->n_frames - 1];
    for (const BcPythonFrame *frame = trace->frames; frame < root; frame++)
        *slot_of(self, frame->function) = frame->function;
    return !root->is_entry || (root->function && *slot_of(self, root->function) == root->function);
}
