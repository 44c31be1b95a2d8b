#include "common/export/used-stacks.h"

#include "common/analysis/call-paths.h"
#include "common/base/intern.h"
#include "common/model/large-array.h"
#include "common/model/stacks.h"

/* The report keeps equal text at one address, so addresses serve as keys. */
struct BcUsedStacks {
    const BcReport *report;
    BcIntern *modules;      /* (name) */
    BcIntern *function_ids; /* (the report's function) */
    GArray *functions;      /* BcUsedFunction */
    BcIntern *frames;       /* (function and line, file) */
    BcIntern *nodes;        /* (parent, frame) */
    uint32_t *node_of;      /* by the report's stack, or 0 */
    GArray *trail;
};

BcUsedStacks *bc_used_stacks_new(const BcReport *report)
{
    size_t n_stacks;
    bc_report_stacks(report, &n_stacks);
    BcUsedStacks *self = g_new(BcUsedStacks, 1);
    *self = (BcUsedStacks){
        .report = report,
        .modules = bc_intern_new(),
        .function_ids = bc_intern_new(),
        .functions = g_array_new(false, false, sizeof(BcUsedFunction)),
        .frames = bc_intern_new(),
        .nodes = bc_intern_new(),
        .node_of = bc_large_array_new(n_stacks, sizeof(uint32_t)),
        .trail = g_array_new(false, false, sizeof(uint32_t)),
    };
    return self;
}

void bc_used_stacks_free(BcUsedStacks *self)
{
    bc_intern_free(self->modules);
    bc_intern_free(self->function_ids);
    g_array_unref(self->functions);
    bc_intern_free(self->frames);
    bc_intern_free(self->nodes);
    g_free(self->node_of);
    g_array_unref(self->trail);
    g_free(self);
}

static uint32_t add_function(BcUsedStacks *self, const BcLocation *location)
{
    static const char no_module[] = "[none]";
    bool added;
    const uint32_t id = bc_intern_add(self->function_ids, (BcPair){location->function}, &added);
    if (added) {
        BcUsedFunction used = {bc_call_function(self->report, location->function), location->file};
        const char *module = *used.function->module ? used.function->module : no_module;
        used.module = bc_intern_add(self->modules, (BcPair){(uintptr_t)module}, NULL);
        g_array_append_val(self->functions, used);
    }
    return id;
}

static uint32_t add_node(BcUsedStacks *self, uint32_t parent, const BcLocation *location)
{
    const BcPair key = {add_function(self, location) | (uint64_t)location->line << 32,
                        (uintptr_t)location->file};
    const uint32_t frame = bc_intern_add(self->frames, key, NULL);
    return bc_intern_add(self->nodes, (BcPair){parent, frame}, NULL);
}

static uint32_t add_label(BcUsedStacks *self, uint32_t function)
{
    return add_node(self, 0, &(BcLocation){function, .file = ""});
}

/* Adds one node of the report's, whose caller is there already. */
static void add_frame(BcUsedStacks *self, const BcStackNode *stacks, uint32_t stack)
{
    uint32_t node = stacks[stack].parent == BC_NO_INDEX ? 0 : self->node_of[stacks[stack].parent];
    if (!node && stacks[stack].is_truncated)
        node = add_label(self, BC_FUNCTION_TRUNCATED);
    size_t count;
    const BcLocation *locations =
        bc_report_frame_locations(self->report, stacks[stack].frame, &count);
    for (size_t i = 0; i < count; i++)
        node = add_node(self, node, &locations[i]);
    self->node_of[stack] = node;
}

uint32_t bc_used_stacks_add(BcUsedStacks *self, uint32_t stack)
{
    if (stack == BC_NO_INDEX)
        return add_label(self, bc_call_function_no_stack(self->report));
    if (self->node_of[stack])
        return self->node_of[stack];

    size_t count;
    const BcStackNode *stacks = bc_report_stacks(self->report, &count);
    g_array_set_size(self->trail, 0);
    for (uint32_t i = stack; i != BC_NO_INDEX && !self->node_of[i]; i = stacks[i].parent)
        g_array_append_val(self->trail, i);
    for (size_t i = self->trail->len; i--;)
        add_frame(self, stacks, g_array_index(self->trail, uint32_t, i));
    return self->node_of[stack];
}

BcUsedCounts bc_used_stacks_count(const BcUsedStacks *self)
{
    return (BcUsedCounts){bc_intern_count(self->modules), self->functions->len,
                          bc_intern_count(self->frames), bc_intern_count(self->nodes)};
}

static const char *text_at(uint64_t address)
{
    return (const char *)(uintptr_t)address;
}

const char *bc_used_module(const BcUsedStacks *self, uint32_t id)
{
    return text_at(bc_intern_key(self->modules, id).a);
}

BcUsedFunction bc_used_function(const BcUsedStacks *self, uint32_t id)
{
    return g_array_index(self->functions, BcUsedFunction, id - 1);
}

BcUsedFrame bc_used_frame(const BcUsedStacks *self, uint32_t id)
{
    const BcPair key = bc_intern_key(self->frames, id);
    return (BcUsedFrame){(uint32_t)key.a, key.a >> 32, text_at(key.b)};
}

BcUsedNode bc_used_node(const BcUsedStacks *self, uint32_t id)
{
    const BcPair key = bc_intern_key(self->nodes, id);
    return (BcUsedNode){key.a, key.b};
}

uint32_t bc_used_frame_line_in_function(const BcUsedStacks *self, uint32_t id)
{
    const BcUsedFrame frame = bc_used_frame(self, id);
    return g_str_equal(frame.file, bc_used_function(self, frame.function).file) ? frame.line : 0;
}
