#include "common/analysis/telling-frames.h"

#include <string.h>

GArray *bc_stack_locations(const BcReport *report, uint32_t stack)
{
    size_t count;
    const BcStackNode *nodes = bc_report_stacks(report, &count);
    GArray *all = g_array_new(false, false, sizeof(BcLocation));
    for (uint32_t i = stack; i != BC_NO_INDEX; i = nodes[i].parent) {
        const BcLocation *locations = bc_report_frame_locations(report, nodes[i].frame, &count);
        while (count--)
            g_array_append_vals(all, &locations[count], 1);
    }
    if (stack != BC_NO_INDEX && nodes[stack].is_truncated) {
        const char *text = bc_report_functions(report, &count)[BC_FUNCTION_TRUNCATED].name;
        g_array_append_vals(all, &(BcLocation){BC_FUNCTION_TRUNCATED, 0, "", text}, 1);
    }
    return all;
}

static bool is_plumbing(const char *name)
{
    static const char *const signs[] = {"schedule", "bpf_", "trace", "context_switch"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(name, signs[i]))
            return true;
    return false;
}

static const BcFunction *function_at(const BcReport *report, const GArray *functions, size_t depth)
{
    size_t count;
    return &bc_report_functions(report, &count)[g_array_index(functions, uint32_t, depth - 1)];
}

size_t bc_depth_of_kernel_work(const BcReport *report, const GArray *functions)
{
    size_t depth = functions->len;
    while (depth > 1 && function_at(report, functions, depth)->kind == BC_MODULE_KERNEL &&
           is_plumbing(function_at(report, functions, depth)->name))
        depth--;
    return depth;
}

size_t bc_depth_of_last_interpreted(const BcReport *report, const GArray *functions, size_t depth)
{
    while (depth && function_at(report, functions, depth)->kind != BC_MODULE_INTERPRETED)
        depth--;
    return depth;
}

size_t bc_depth_of_last_call(const BcReport *report, const GArray *functions)
{
    const size_t label = bc_depth_of_last_interpreted(report, functions, functions->len);
    if (label && g_str_equal(function_at(report, functions, label)->name, BC_GIL_LABEL))
        return label;

    size_t user = functions->len;
    while (user && function_at(report, functions, user)->kind == BC_MODULE_KERNEL)
        user--;
    if (!user || g_array_index(functions, uint32_t, user - 1) == BC_FUNCTION_TRUNCATED)
        return bc_depth_of_kernel_work(report, functions);

    const BcFunction *leaf = function_at(report, functions, user);
    for (size_t depth = user - 1; depth && leaf->kind == BC_MODULE_LIBRARY; depth--) {
        const char *module = function_at(report, functions, depth)->module;
        if (!g_str_equal(module, leaf->module))
            return *module ? depth + 1 : user;
    }
    return user;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes;
}

/* Its functions may also be inlined into a program, or linked into it. */
static bool is_runtime(const BcFunction *function)
{
    static const char *const modules[] = {
        "libc.so", "libc-", "ld-", "libpthread", "libstdc++", "libc++", "libgomp", "[vdso]", NULL,
    };
    static const char *const names[] = {
        "std::", "__", "pthread_", "runtime.", "runtime/", "syscall.", "internal/", "_start", NULL,
    };
    return function->kind == BC_MODULE_KERNEL || !*function->module ||
           starts_with_any(function->module, modules) || starts_with_any(function->name, names);
}

size_t bc_depth_of_waiter(const BcReport *report, const GArray *functions)
{
    size_t depth = bc_depth_of_last_interpreted(report, functions, functions->len);
    if (depth)
        return depth;
    for (depth = functions->len; depth; depth--)
        if (!is_runtime(function_at(report, functions, depth)))
            return depth;
    return bc_depth_of_last_call(report, functions);
}
