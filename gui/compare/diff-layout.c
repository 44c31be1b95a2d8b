#include "gui/compare/diff-layout.h"

#include <math.h>

#define NARROWEST_PX 2

typedef struct {
    uint32_t call;
    double weight;
} Child;

static double weight_of(BcReading reading, uint32_t call)
{
    const BcDifference both =
        bc_difference_of(reading, &bc_comparison_call(reading.comparison, call)->total);
    return (double)both.before_ns + (double)both.after_ns;
}

static int heaviest_first(const void *a, const void *b)
{
    const Child *left = a, *right = b;
    if (left->weight != right->weight)
        return left->weight > right->weight ? -1 : 1;
    return (left->call > right->call) - (left->call < right->call);
}

static void add_children(GArray *boxes, BcReading reading, BcDiffBox parent, double px_per_ns)
{
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(Child));
    for (uint32_t call = bc_comparison_call(reading.comparison, parent.call)->first_child; call;
         call = bc_comparison_call(reading.comparison, call)->next_sibling) {
        const Child child = {call, weight_of(reading, call)};
        if (child.weight * px_per_ns >= NARROWEST_PX)
            g_array_append_val(children, child);
    }
    g_array_sort(children, heaviest_first);
    double x = parent.x;
    for (guint i = 0; i < children->len; i++) {
        const Child *child = &g_array_index(children, Child, i);
        BcDiffBox box = {child->call, parent.depth + 1, (int)lround(x)};
        x += child->weight * px_per_ns;
        box.width = MIN((int)lround(x), parent.x + parent.width) - box.x;
        if (box.width > 0)
            g_array_append_val(boxes, box);
    }
}

GArray *bc_diff_lay_out(BcReading reading, uint32_t zoomed, int width)
{
    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(BcDiffBox));
    for (uint32_t call = zoomed;; call = bc_comparison_call(reading.comparison, call)->parent) {
        g_array_prepend_vals(boxes, &(BcDiffBox){call, 0, 0, width}, 1);
        if (!call)
            break;
    }
    for (guint i = 0; i < boxes->len; i++)
        g_array_index(boxes, BcDiffBox, i).depth = i;

    const double px_per_ns = width / MAX(weight_of(reading, zoomed), 1);
    for (guint i = boxes->len - 1; i < boxes->len; i++)
        add_children(boxes, reading, g_array_index(boxes, BcDiffBox, i), px_per_ns);
    return boxes;
}

const BcDiffBox *bc_diff_box_at(const GArray *boxes, int x, uint32_t depth)
{
    for (guint i = 0; i < boxes->len; i++) {
        const BcDiffBox *box = &g_array_index(boxes, BcDiffBox, i);
        if (box->depth == depth && x >= box->x && x < box->x + box->width)
            return box;
    }
    return NULL;
}

const BcDiffBox *bc_diff_box_of(const GArray *boxes, uint32_t call)
{
    for (guint i = 0; i < boxes->len; i++)
        if (g_array_index(boxes, BcDiffBox, i).call == call)
            return &g_array_index(boxes, BcDiffBox, i);
    return NULL;
}
