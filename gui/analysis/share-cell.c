#include "gui/analysis/share-cell.h"

#include "gui/base/palette.h"

#define BAR_MARGIN 2

struct _BcShareCell {
    GtkCellRendererText parent;
    double share;
};

G_DEFINE_TYPE(BcShareCell, bc_share_cell, GTK_TYPE_CELL_RENDERER_TEXT)

static void render(GtkCellRenderer *cell, cairo_t *cr, GtkWidget *widget,
                   const GdkRectangle *background, const GdkRectangle *area,
                   GtkCellRendererState flags)
{
    const double share = BC_SHARE_CELL(cell)->share;
    if (share > 0) {
        const BcPalette palette = bc_palette_of(widget);
        const BcInk ink = flags & GTK_CELL_RENDERER_SELECTED ? BC_INK_BACKGROUND : BC_INK_ACCENT;
        GdkRectangle bar = {area->x, area->y + BAR_MARGIN, area->width,
                            area->height - 2 * BAR_MARGIN};
        bc_palette_fill(&palette, cr, ink, 0.07, bar);
        bar.width = MAX((int)(share * area->width), 1);
        bc_palette_fill(&palette, cr, ink, 0.3, bar);
    }
    GTK_CELL_RENDERER_CLASS(bc_share_cell_parent_class)
        ->render(cell, cr, widget, background, area, flags);
}

static void bc_share_cell_class_init(BcShareCellClass *class)
{
    GTK_CELL_RENDERER_CLASS(class)->render = render;
}

static void bc_share_cell_init(BcShareCell *self)
{
}

GtkCellRenderer *bc_share_cell_new(void)
{
    return g_object_new(BC_TYPE_SHARE_CELL, NULL);
}

void bc_share_cell_set(BcShareCell *self, uint64_t part, uint64_t whole)
{
    self->share = part ? (double)part / (double)whole : 0;
    g_object_set(self, "text", part ? bc_share_format(part, whole).text : "", NULL);
}

BcQuantity bc_share_format(uint64_t part, uint64_t whole)
{
    const int permille = whole ? (int)(1000.0 * (double)part / (double)whole + 0.5) : 0;
    BcQuantity result = {"<0.1%"};
    if (permille || !part)
        g_snprintf(result.text, sizeof result.text, "%d.%d%%", permille / 10, permille % 10);
    return result;
}
