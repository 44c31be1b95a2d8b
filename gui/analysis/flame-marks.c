#include "gui/analysis/flame-marks.h"

#include "gui/base/palette.h"

#define TICK_PX 3
#define BAR_PX 3
#define ARROW_PX 6 /* its height, and half its width */
#define EDGE_PX (BAR_PX + ARROW_PX + 2)

/* Finding */

typedef struct {
    uint32_t node;
    uint32_t path;
    uint32_t depth;
    double start;
} Call;

typedef struct {
    BcCallTree *tree;
    const BcCallMatches *matches;
    BcFlameExtent view;
    int width;
    uint32_t *path_of_function; /* among the callees being looked at */
    GArray *calls;              /* that have a box, and a match in or below it */
    GArray *marks;
} Finder;

static void take_call(Finder *self, Call call, double length)
{
    const int x = bc_flame_x_of(self->view, self->width, call.start);
    BcFlameMark mark = {call.path, call.depth, x,
                        bc_flame_x_of(self->view, self->width, call.start + length) - x,
                        bc_flame_is_narrow(self->view, self->width, length)};
    if (!mark.is_narrow) {
        g_array_append_val(self->calls, call);
        if (self->matches->is_match[call.path] && mark.width)
            g_array_append_val(self->marks, mark);
        return;
    }

    /* Thousands of siblings may share a column. The first is the heaviest. */
    mark.x = MAX(MIN(x, self->width - TICK_PX), 0);
    mark.width = TICK_PX;
    const GArray *marks = self->marks;
    const BcFlameMark *last =
        marks->len ? &g_array_index(marks, BcFlameMark, marks->len - 1) : NULL;
    if (!last || last->x != mark.x || last->depth != mark.depth)
        g_array_append_val(self->marks, mark);
}

static void take_callees(Finder *self, Call caller)
{
    const BcCallPath *paths = self->matches->profile->paths->paths;
    for (uint32_t i = caller.path + 1; i < paths[caller.path].end; i = paths[i].end)
        self->path_of_function[paths[i].function] = i;

    const BcCallNode parent = bc_call_tree_open(self->tree, caller.node);
    double start = caller.start;
    for (uint32_t i = 0; i < parent.n_children && start < self->view.start + self->view.length;
         i++) {
        const BcCallNode node = bc_call_tree_node(self->tree, parent.first_child + i);
        const Call call = {parent.first_child + i, self->path_of_function[node.function],
                           caller.depth + 1, start};
        start += (double)node.total;
        if (self->matches->has_match[call.path] && start > self->view.start)
            take_call(self, call, (double)node.total);
    }
}

GArray *bc_flame_marks_find(BcCallTree *tree, const BcCallMatches *matches, BcFlameExtent view,
                            int width)
{
    g_autofree uint32_t *path_of_function =
        g_new0(uint32_t, bc_call_function_count(matches->profile->report));
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(Call));
    GArray *marks = g_array_new(false, false, sizeof(BcFlameMark));
    Finder finder = {tree, matches, view, width, path_of_function, calls, marks};
    take_callees(&finder, (Call){BC_CALL_ROOT});
    for (uint32_t i = 0; i < calls->len; i++)
        take_callees(&finder, g_array_index(calls, Call, i));
    return marks;
}

/* Showing */

typedef enum {
    ABOVE,
    IN_SIGHT,
    BELOW,
} Place;

static Place place_of(const BcFlameMark *mark, BcFlameSight sight)
{
    const int top = (int)mark->depth * sight.row_px - sight.scrolled_px;
    if (top < 0)
        return ABOVE;
    return top + sight.row_px > sight.height ? BELOW : IN_SIGHT;
}

/* It has no height for a box in sight, which needs no sign. */
static GdkRectangle area_of(const BcFlameMark *mark, BcFlameSight sight)
{
    const Place place = place_of(mark, sight);
    if (place == IN_SIGHT)
        return (GdkRectangle){mark->x, (int)mark->depth * sight.row_px - sight.scrolled_px,
                              mark->width, mark->is_narrow ? sight.row_px - 1 : 0};
    return (GdkRectangle){mark->x, place == ABOVE ? 0 : sight.height - EDGE_PX, mark->width,
                          EDGE_PX};
}

/* A bar over a run of columns, with an arrow from its middle to the edge. */
static void trace_run(cairo_t *cr, int from, int to, Place place, BcFlameSight sight)
{
    const int outwards = place == BELOW ? 1 : -1;
    const int tip = place == BELOW ? sight.height - 1 : 1, base = tip - outwards * ARROW_PX;
    cairo_rectangle(cr, from, place == BELOW ? base - BAR_PX : base, to - from, BAR_PX);
    cairo_fill(cr);
    cairo_move_to(cr, (from + to) / 2.0, tip);
    cairo_rel_line_to(cr, ARROW_PX, -outwards * ARROW_PX);
    cairo_rel_line_to(cr, -2 * ARROW_PX, 0);
    cairo_fill(cr);
}

/* Returns, by column, whether a mark is past this edge, or NULL if none is. */
static bool *columns_past(const GArray *marks, Place place, BcFlameSight sight, int width)
{
    bool *columns = NULL;
    for (uint32_t i = 0; i < marks->len; i++) {
        const BcFlameMark *mark = &g_array_index(marks, BcFlameMark, i);
        if (place_of(mark, sight) != place)
            continue;
        columns = columns ?: g_new0(bool, width + 1);
        for (int x = mark->x; x < MIN(mark->x + mark->width, width); x++)
            columns[x] = true;
    }
    return columns;
}

static void paint_edge(const GArray *marks, Place place, BcFlameSight sight, GtkWidget *widget,
                       cairo_t *cr)
{
    const int width = gtk_widget_get_allocated_width(widget);
    g_autofree bool *columns = columns_past(marks, place, sight, width);
    if (!columns)
        return;
    const BcPalette palette = bc_palette_of(widget);
    bc_palette_fill(&palette, cr, BC_INK_BACKGROUND, 0.9,
                    (GdkRectangle){0, place == ABOVE ? 0 : sight.height - EDGE_PX, width, EDGE_PX});
    bc_palette_use(&palette, cr, BC_INK_MATCH, 1);
    for (int x = 0; x < width; x++) {
        const int from = x;
        while (columns[x])
            x++;
        if (x > from)
            trace_run(cr, from, x, place, sight);
    }
}

void bc_flame_marks_paint(const GArray *marks, BcFlameSight sight, GtkWidget *widget, cairo_t *cr)
{
    const BcPalette palette = bc_palette_of(widget);
    for (uint32_t i = 0; i < marks->len; i++) {
        const BcFlameMark *mark = &g_array_index(marks, BcFlameMark, i);
        if (mark->is_narrow && place_of(mark, sight) == IN_SIGHT)
            bc_palette_fill(&palette, cr, BC_INK_MATCH, 1, area_of(mark, sight));
    }
    paint_edge(marks, ABOVE, sight, widget, cr);
    paint_edge(marks, BELOW, sight, widget, cr);
}

const BcFlameMark *bc_flame_mark_at(const GArray *marks, BcFlameSight sight, int x, int y)
{
    const BcFlameMark *nearest = NULL;
    int nearest_px = G_MAXINT;
    for (uint32_t i = 0; i < marks->len; i++) {
        const BcFlameMark *mark = &g_array_index(marks, BcFlameMark, i);
        const GdkRectangle area = area_of(mark, sight);
        const int outside_px = MAX(area.x - x, x - (area.x + area.width - 1));
        const int away_px = MAX(outside_px, 0);
        const int reach_px = place_of(mark, sight) == IN_SIGHT ? 1 : ARROW_PX;
        if (y >= area.y && y < area.y + area.height && away_px <= reach_px &&
            away_px < nearest_px) {
            nearest = mark;
            nearest_px = away_px;
        }
    }
    return nearest;
}
