#include "gui/timeline/flame-chart-frames.h"

/* A call is taken to go on through a gap this narrow, or busy threads would have no labels. */
#define WIDEST_GAP_PX 16

const BcChartPiece *bc_chart_piece_in_column(const BcStackChart *chart, BcColumns columns, int x)
{
    /* Columns poll at fixed times, so that panning moves the picture and does not reshuffle it. */
    const int64_t column_ns = MAX(bc_span_length_ns(columns.span) / columns.count, 1);
    const int64_t edge_ns = bc_columns_edge_ns(columns, x);
    const int64_t start_ns = (edge_ns + column_ns / 2) / column_ns * column_ns;
    return bc_stack_chart_at(chart, (BcSpan){start_ns, start_ns + column_ns});
}

static bool look_alike(const BcChartPiece *a, const BcChartPiece *b)
{
    return a == b || (a && b && a->stack == b->stack && a->is_wait == b->is_wait);
}

/* `open` has the place in `all` of the level's latest, plus one. Returns whether `frame` continued
 * that. */
static bool add(GArray *all, guint *open, BcChartFrame frame, bool may_continue, int gap_px)
{
    BcChartFrame *last = *open ? &g_array_index(all, BcChartFrame, *open - 1) : NULL;
    if (may_continue && last && last->right + gap_px >= frame.left &&
        last->function == frame.function && last->is_wait == frame.is_wait) {
        last->right = frame.right;
        return true;
    }
    *open = g_array_append_val(all, frame)->len;
    return false;
}

typedef struct {
    guint frame, part;
} Open;

static void add_stack(BcChartFrames *self, Open *open, int n_levels, const GArray *functions,
                      BcChartFrame stretch)
{
    const int gap_px =
        stretch.left - self->end_px <= WIDEST_GAP_PX ? stretch.left - self->end_px : 0;
    bool continues = true;
    for (int level = 0; level < MIN((int)functions->len, n_levels); level++) {
        BcChartFrame frame = {stretch.left, stretch.right, level,
                              g_array_index(functions, uint32_t, level)};
        continues = add(self->frames, &open[level].frame, frame, continues, gap_px);
        frame.is_wait = stretch.is_wait;
        add(self->parts, &open[level].part, frame, continues, 0);
    }
    if ((int)functions->len > n_levels)
        add(self->cut, &open[n_levels].frame, (BcChartFrame){stretch.left, stretch.right}, true, 0);
    self->end_px = stretch.right;
}

BcChartFrames bc_chart_frames_decide(const BcStackChart *chart, const BcReport *report,
                                     BcColumns columns, int n_levels)
{
    BcChartFrames self = {g_array_new(FALSE, FALSE, sizeof(BcChartFrame)),
                          g_array_new(FALSE, FALSE, sizeof(BcChartFrame)),
                          g_array_new(FALSE, FALSE, sizeof(BcChartFrame))};
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree Open *open = g_new0(Open, n_levels + 1);

    for (int left = 0, right = 1; left < (int)columns.count; left = right++) {
        const BcChartPiece *piece = bc_chart_piece_in_column(chart, columns, left);
        if (!piece)
            continue;
        while (right < (int)columns.count &&
               look_alike(piece, bc_chart_piece_in_column(chart, columns, right)))
            right++;
        bc_chart_piece_functions(piece, report, functions);
        /* Short waits often have no stack, and would cut every call to pieces. */
        if (!functions->len && right - left <= WIDEST_GAP_PX)
            continue;
        if (!functions->len)
            g_array_append_vals(functions, &(uint32_t){BC_NO_INDEX}, 1);
        add_stack(&self, open, n_levels, functions,
                  (BcChartFrame){left, right, .is_wait = piece->is_wait});
    }
    return self;
}

void bc_chart_frames_clear(BcChartFrames *self)
{
    g_array_unref(self->frames);
    g_array_unref(self->parts);
    g_array_unref(self->cut);
}
