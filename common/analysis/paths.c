#include "common/analysis/paths.h"

#include "common/base/intern.h"

struct BcPaths {
    const BcReport *report;
    uint32_t *merged; /* by stack: the answer plus one, or 0 */
    BcIntern *paths;  /* (caller's path and whether in the kernel, the name's address) */
    GArray *stack_of; /* by path: its first stack plus one, or 0 */
    GArray *functions;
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
        .functions = g_array_new(false, false, sizeof(uint32_t)),
    };
    return self;
}

void bc_paths_free(BcPaths *self)
{
    g_free(self->merged);
    bc_intern_free(self->paths);
    g_array_unref(self->stack_of);
    g_array_unref(self->functions);
    g_free(self);
}

static const BcFunction *function_at(const BcReport *report, const GArray *indices, size_t place)
{
    size_t count;
    return &bc_report_functions(report, &count)[g_array_index(indices, uint32_t, place)];
}

uint32_t bc_paths_merge(BcPaths *self, uint32_t stack)
{
    if (stack == BC_NO_INDEX)
        return stack;
    if (self->merged[stack])
        return self->merged[stack] - 1;

    bc_report_stack_functions(self->report, stack, self->functions);
    uint32_t path = 0;
    for (size_t i = 0; i < self->functions->len; i++) {
        const BcFunction *function = function_at(self->report, self->functions, i);
        const uint64_t in_kernel = function->kind == BC_MODULE_KERNEL;
        path = bc_intern_add(self->paths,
                             (BcPair){path | in_kernel << 32, (uintptr_t)function->name}, NULL);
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
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(uint32_t));
    bc_report_stack_functions(report, stack, indices);
    char **names = g_new0(char *, indices->len + 1);
    for (size_t i = 0; i < indices->len; i++)
        names[i] = bc_paths_frame_name(function_at(report, indices, i));
    return names;
}
