#include "gui/timeline/labels.h"

#include "gui/state/subject.h"

#define SWATCH 10
#define GAP 6
#define INDENT 12

int bc_label_indent(const BcTimelineRow *row)
{
    return (row->is_in_container ? INDENT : 0) + (row->kind == BC_ROW_THREAD ? INDENT : 0);
}

static void draw_expander(const BcScene *scene, cairo_t *cr, GdkRectangle box,
                          const BcTimelineRow *row)
{
    cairo_save(cr);
    cairo_translate(cr, bc_label_indent(row) + BC_EXPANDER_WIDTH / 2.0, box.y + box.height / 2.0);
    cairo_rotate(cr, row->expanded ? G_PI / 2 : 0);
    cairo_move_to(cr, -2, -4);
    cairo_line_to(cr, 2, 0);
    cairo_line_to(cr, -2, 4);
    cairo_set_line_width(cr, 1.5);
    bc_palette_use(&scene->palette, cr, BC_INK_DIM_TEXT, 1);
    cairo_stroke(cr);
    cairo_restore(cr);
}

/* The name gives way to the tag, which tells rows of one name apart. */
static void draw_name(const BcScene *scene, cairo_t *cr, GdkRectangle box, const char *name,
                      const char *tag)
{
    const int width = bc_scene_text_width(scene, tag);
    bc_scene_draw_text(scene, cr, tag, BC_INK_DIM_TEXT,
                       (GdkRectangle){box.x + box.width - width, box.y, width + 1, box.height});
    box.width -= width + GAP;
    bc_scene_draw_text(scene, cr, name, BC_INK_TEXT, box);
}

static void draw_text(const BcScene *scene, cairo_t *cr, const BcTimelineRow *row, GdkRectangle box)
{
    const int left = bc_label_indent(row) + BC_EXPANDER_WIDTH;
    const bool is_outermost = row->kind == BC_ROW_ALL_CPUS || row->kind == BC_ROW_CONTAINER;
    box.x = left + (is_outermost ? 0 : SWATCH + GAP);
    box.width -= box.x + GAP;

    if (row->kind == BC_ROW_CONTAINER) {
        draw_name(scene, cr, box, bc_container_at(scene->report, row->index)->name, "container");
    } else if (row->kind == BC_ROW_PROCESS) {
        const BcProcess *process = bc_process_at(scene->report, row->index);
        const int y = box.y + (box.height - SWATCH) / 2;
        bc_palette_fill(&scene->palette, cr, bc_ink_of_process(row->index), 1,
                        (GdkRectangle){left, y, SWATCH, SWATCH});
        g_autofree char *pids = bc_process_has_inner_pid(process)
                                    ? g_strdup_printf("%u (%u)", process->pid, process->ns_pid)
                                    : g_strdup_printf("%u", process->pid);
        draw_name(scene, cr, box, process->name, pids);
    } else if (row->kind == BC_ROW_THREAD) {
        const BcThread *thread = bc_thread_at(scene->report, row->index);
        g_autofree char *tid = g_strdup_printf("%u", thread->tid);
        draw_name(scene, cr, box, thread->name, tid);
    } else if (row->kind != BC_ROW_FLAME_CHART) {
        const uint32_t n_cpus = bc_report_info(scene->report)->n_cpus;
        g_autofree char *name = row->kind == BC_ROW_CPU ? g_strdup_printf("CPU %u", row->index)
                                                        : g_strdup_printf("CPUs (%u)", n_cpus);
        bc_scene_draw_text(scene, cr, name, BC_INK_TEXT, box);
    }
}

static void draw_label(const BcScene *scene, cairo_t *cr, int position)
{
    const BcPalette *palette = &scene->palette;
    const BcTimelineRow *row = bc_row_list_get(scene->rows, position);
    const GdkRectangle box = {0, bc_scene_row_y(scene, row), scene->plot.x - 1, row->height - 1};

    if (row->is_heading)
        bc_palette_fill(palette, cr, BC_INK_PANEL, 1, box);
    if (row->is_heading || row->kind == BC_ROW_THREAD)
        draw_expander(scene, cr, box, row);
    if (scene->subject.kind != BC_SUBJECT_ALL &&
        bc_subject_equal(scene->subject, bc_row_subject(row))) {
        bc_palette_fill(palette, cr, BC_INK_ACCENT, 0.22, box);
        bc_palette_fill(palette, cr, BC_INK_ACCENT, 1, (GdkRectangle){0, box.y, 3, box.height});
    }
    bc_palette_fill(palette, cr, BC_INK_GRID, 1,
                    (GdkRectangle){0, box.y + box.height, box.width, 1});
    draw_text(scene, cr, row, box);

    if (scene->shows_focus && position == scene->cursor) {
        bc_palette_use(palette, cr, BC_INK_ACCENT, 1);
        cairo_set_line_width(cr, 1);
        cairo_rectangle(cr, 0.5, box.y + 0.5, box.width - 1, box.height - 1);
        cairo_stroke(cr);
    }
}

void bc_labels_paint(const BcScene *scene, cairo_t *cr)
{
    const GdkRectangle area = {0, scene->plot.y, scene->plot.x, scene->plot.height};
    cairo_save(cr);
    gdk_cairo_rectangle(cr, &area);
    cairo_clip(cr);
    bc_palette_fill(&scene->palette, cr, BC_INK_BACKGROUND, 1, area);

    int first, end;
    bc_scene_visible_rows(scene, &first, &end);
    for (int i = first; i < end; i++)
        draw_label(scene, cr, i);

    bc_palette_fill(&scene->palette, cr, BC_INK_DIM_TEXT, 0.35,
                    (GdkRectangle){area.width - 1, area.y, 1, area.height});
    cairo_restore(cr);
}
