#include "gui/analysis/flame-layout.h"

#include "common/model/search.h"

#include <math.h>

#define NARROWEST_PX 2

typedef struct {
    BcCallTree *tree;
    BcFlameExtent view;
    int width;
    GArray *boxes;
} Layout;

int bc_flame_x_of(BcFlameExtent view, int width, double weight)
{
    const double x = (weight - view.start) / view.length * width;
    return (int)lround(CLAMP(x, 0, width));
}

bool bc_flame_is_narrow(BcFlameExtent view, int width, double length)
{
    return length < NARROWEST_PX * view.length / width;
}

static void add_box(Layout *self, BcFlameBox box, double length)
{
    box.x = bc_flame_x_of(self->view, self->width, box.start);
    box.width = bc_flame_x_of(self->view, self->width, box.start + length) - box.x;
    if (box.width > 0)
        g_array_append_val(self->boxes, box);
}

static void add_children(Layout *self, BcFlameBox parent)
{
    const BcCallNode node = bc_call_tree_open(self->tree, parent.node);
    const double end = parent.start + (double)(node.total - node.self);
    double start = parent.start;
    for (uint32_t i = 0; i < node.n_children && start < self->view.start + self->view.length; i++) {
        const double length = (double)bc_call_tree_node(self->tree, node.first_child + i).total;
        BcFlameBox box = {node.first_child + i, 1, parent.depth + 1, start};
        if (bc_flame_is_narrow(self->view, self->width, length)) {
            box.n_nodes = node.n_children - i;
            add_box(self, box, end - start);
            return;
        }
        add_box(self, box, length);
        start += length;
    }
}

GArray *bc_flame_lay_out(BcCallTree *tree, BcFlameExtent view, int width)
{
    Layout layout = {tree, view, width, g_array_new(false, false, sizeof(BcFlameBox))};
    if (view.length > 0)
        add_box(&layout, (BcFlameBox){BC_CALL_ROOT, 1},
                (double)bc_call_tree_node(tree, BC_CALL_ROOT).total);
    for (uint32_t i = 0; i < layout.boxes->len; i++) {
        const BcFlameBox box = g_array_index(layout.boxes, BcFlameBox, i);
        if (box.n_nodes == 1)
            add_children(&layout, box);
    }
    return layout.boxes;
}

uint32_t bc_flame_first_at_depth(const GArray *boxes, uint32_t depth)
{
    const BcFlameBox *rows = (const BcFlameBox *)boxes->data;
    return depth ? (uint32_t)BC_COUNT_UP_TO(rows, boxes->len, depth, depth - 1) : 0;
}

const BcFlameBox *bc_flame_box_at(const GArray *boxes, int x, uint32_t depth)
{
    const uint32_t end = bc_flame_first_at_depth(boxes, depth + 1);
    for (uint32_t i = bc_flame_first_at_depth(boxes, depth); i < end; i++) {
        const BcFlameBox *box = &g_array_index(boxes, BcFlameBox, i);
        if (x >= box->x && x < box->x + box->width)
            return box;
    }
    return NULL;
}

BcFlameExtent bc_flame_extent_of(const BcCallTree *tree, uint32_t node, uint32_t *depth)
{
    BcFlameExtent extent = {0, (double)bc_call_tree_node(tree, node).total};
    for (*depth = 0; node != BC_CALL_ROOT; ++*depth) {
        const uint32_t parent = bc_call_tree_node(tree, node).parent;
        for (uint32_t i = bc_call_tree_node(tree, parent).first_child; i < node; i++)
            extent.start += (double)bc_call_tree_node(tree, i).total;
        node = parent;
    }
    return extent;
}
