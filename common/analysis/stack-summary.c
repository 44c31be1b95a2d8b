#include "common/analysis/stack-summary.h"

#include "common/analysis/paths.h"

/* How many of the stack's frames, from the root, tell one wait from another. Every wait ends in the
 * same few kernel frames, and a library's own are left out after the call into it. */
static size_t count_telling_frames(const BcReport *report, uint32_t stack)
{
    size_t count;
    const BcFunction *functions = bc_report_functions(report, &count);
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(uint32_t));
    bc_report_stack_functions(report, stack, indices);
    const uint32_t *path = (const uint32_t *)indices->data;

    size_t end = indices->len;
    while (end && functions[path[end - 1]].kind == BC_MODULE_KERNEL)
        end--;
    if (!end || path[end - 1] == BC_FUNCTION_TRUNCATED)
        return indices->len;

    const BcFunction *leaf = &functions[path[end - 1]];
    size_t callers = end;
    while (callers && g_str_equal(functions[path[callers - 1]].module, leaf->module))
        callers--;
    const bool has_caller = callers && path[callers - 1] != BC_FUNCTION_TRUNCATED;
    return leaf->kind == BC_MODULE_LIBRARY && has_caller ? callers + 1 : end;
}

char *bc_stack_summarize(const BcReport *report, uint32_t stack, size_t n_frames)
{
    g_auto(GStrv) names = bc_paths_frame_names(report, stack);
    size_t end = count_telling_frames(report, stack);
    if (!end)
        return g_strdup("[no stack]");

    GString *text = g_string_new(names[--end]);
    for (; end && --n_frames; end--)
        g_string_append_printf(text, " < %s", names[end - 1]);
    if (end)
        g_string_append(text, " < ...");
    return g_string_free(text, false);
}
