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
    if (stack != BC_NO_INDEX && nodes[stack].is_truncated)
        g_array_append_vals(all, &(BcLocation){BC_FUNCTION_TRUNCATED, 0, ""}, 1);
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

static const BcFunction *function_at(const BcReport *report, const GArray *locations, size_t place)
{
    size_t count;
    const uint32_t function = g_array_index(locations, BcLocation, place).function;
    return &bc_report_functions(report, &count)[function];
}

static size_t find_call(const BcReport *report, const GArray *locations, size_t user)
{
    const BcFunction *leaf = function_at(report, locations, user);
    for (size_t i = user + 1; leaf->kind == BC_MODULE_LIBRARY && i < locations->len; i++) {
        const char *module = function_at(report, locations, i)->module;
        if (!g_str_equal(module, leaf->module))
            return *module ? i - 1 : user;
    }
    return user;
}

BcTellingFrames bc_telling_frames(const BcReport *report, const GArray *locations)
{
    const size_t none = locations->len;
    size_t kernel = none, user = none;
    for (size_t i = none; i--;) {
        const BcFunction *function = function_at(report, locations, i);
        if (function->kind != BC_MODULE_KERNEL && *function->module)
            user = i;
        if (function->kind == BC_MODULE_KERNEL && !is_plumbing(function->name))
            kernel = i;
    }
    return (BcTellingFrames){kernel, user, user < none ? find_call(report, locations, user) : none};
}
