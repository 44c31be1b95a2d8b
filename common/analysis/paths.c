#include "common/analysis/paths.h"

#include "common/analysis/telling-frames.h"
#include "common/base/intern.h"

struct BcPaths {
    const BcReport *report;
    uint32_t *merged; /* by stack: the answer plus one, or 0 */
    BcIntern *paths;  /* (caller's path and whether in the kernel, the name's address) */
    GArray *stack_of; /* by path: its first stack plus one, or 0 */
};

BcPaths *bc_paths_new(const BcReport *report)
{
    size_t n_stacks;
    bc_report_stacks(report, &n_stacks);
    BcPaths *self = g_new(BcPaths, 1);
    *self = (BcPaths){
        .report = report,
        .merged = g_new0(uint32_t, n_stacks),
        .paths = bc_intern_new(),
        .stack_of = g_array_new(false, true, sizeof(uint32_t)),
    };
    return self;
}

void bc_paths_free(BcPaths *self)
{
    g_free(self->merged);
    bc_intern_free(self->paths);
    g_array_unref(self->stack_of);
    g_free(self);
}

/* `place` counts from the root. */
static BcFunction function_at(const BcReport *report, const GArray *locations, size_t place)
{
    size_t count;
    const BcLocation *location = &g_array_index(locations, BcLocation, locations->len - 1 - place);
    BcFunction function = bc_report_functions(report, &count)[location->function];
    function.name = location->text;
    return function;
}

uint32_t bc_paths_merge(BcPaths *self, uint32_t stack)
{
    if (stack == BC_NO_INDEX)
        return stack;
    if (self->merged[stack])
        return self->merged[stack] - 1;

    g_autoptr(GArray) locations = bc_stack_locations(self->report, stack);
    uint32_t path = 0;
    for (size_t i = 0; i < locations->len; i++) {
        const BcFunction function = function_at(self->report, locations, i);
        const uint64_t in_kernel = function.kind == BC_MODULE_KERNEL;
        path = bc_intern_add(self->paths,
                             (BcPair){path | in_kernel << 32, (uintptr_t)function.name}, NULL);
    }
    g_array_set_size(self->stack_of, bc_intern_count(self->paths) + 1);
    uint32_t *first = &g_array_index(self->stack_of, uint32_t, path);
    self->merged[stack] = *first = *first ?: stack + 1;
    return *first - 1;
}

char *bc_paths_frame_name(const BcFunction *function)
{
    const char *suffix = function->kind == BC_MODULE_KERNEL ? "_[k]" : "";
    return g_strdelimit(g_strconcat(function->name, suffix, NULL), ";", ':');
}

char **bc_paths_frame_names(const BcReport *report, uint32_t stack)
{
    g_autoptr(GArray) locations = bc_stack_locations(report, stack);
    char **names = g_new0(char *, locations->len + 1);
    for (size_t i = 0; i < locations->len; i++) {
        const BcFunction function = function_at(report, locations, i);
        names[i] = bc_paths_frame_name(&function);
    }
    return names;
}
