#include "common/format/schema.h"
#include "common/model/report-private.h"

void bc_stacks_init(BcReport *self)
{
    const BcStackNode unknown = {.parent = BC_NO_INDEX, .depth = 1, .end = BC_STACK_END_UNKNOWN};
    self->stack_keys = bc_intern_new();
    self->stacks = g_array_new(false, false, sizeof(BcStackNode));
    g_array_append_val(self->stacks, unknown);
}

static BcStackNode make_node(const BcReport *self, const BcEpoch *epoch, const BcStackRow *row)
{
    const uint32_t frame = bc_id_map_find(epoch->frames, row->frame);
    if (!row->parent)
        return (BcStackNode){BC_NO_INDEX, frame, 1, MIN(row->end, BC_STACK_END_UNKNOWN),
                             bc_stack_end_is_truncated(row->end)};

    const uint32_t parent = bc_id_map_find(epoch->stacks, row->parent);
    const BcStackNode *caller = &g_array_index(self->stacks, BcStackNode, parent);
    if (caller->depth == BC_MAX_STACK_DEPTH)
        return (BcStackNode){BC_NO_INDEX, frame, 1, BC_STACK_END_DEPTH_LIMIT, true};
    return (BcStackNode){parent, frame, caller->depth + 1, caller->end, caller->is_truncated};
}

bool bc_stacks_load(BcReport *self, BcEpoch *epoch, GBytes *payload)
{
    g_autoptr(GArray) rows = bc_table_decode(&bc_table_stacks, payload, NULL);
    for (size_t i = 0; rows && i < rows->len; i++) {
        const BcStackRow *row = &g_array_index(rows, BcStackRow, i);
        const BcStackNode node = make_node(self, epoch, row);
        const BcPair key = {node.parent | (uint64_t)node.end << 32, node.frame};
        bool added;
        bc_id_map_add(epoch->stacks, row->id, bc_intern_add(self->stack_keys, key, &added));
        if (added)
            g_array_append_val(self->stacks, node);
    }
    return rows != NULL;
}

const BcStackNode *bc_report_stacks(const BcReport *self, size_t *count)
{
    *count = self->stacks->len;
    return (const BcStackNode *)self->stacks->data;
}

void bc_report_stack_functions(const BcReport *self, uint32_t stack, GArray *functions)
{
    const BcStackNode *nodes = (const BcStackNode *)self->stacks->data;
    g_array_set_size(functions, 0);
    for (uint32_t i = stack; i != BC_NO_INDEX; i = nodes[i].parent) {
        size_t count;
        const BcLocation *locations = bc_report_frame_locations(self, nodes[i].frame, &count);
        while (count--)
            g_array_append_val(functions, locations[count].function);
    }
    if (stack != BC_NO_INDEX && nodes[stack].is_truncated)
        g_array_append_vals(functions, &(uint32_t){BC_FUNCTION_TRUNCATED}, 1);

    uint32_t *path = (uint32_t *)functions->data;
    for (size_t low = 0, high = functions->len; low + 1 < high; low++, high--) {
        const uint32_t outer = path[high - 1];
        path[high - 1] = path[low];
        path[low] = outer;
    }
}
