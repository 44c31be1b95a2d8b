#include "gui/analysis/call-columns.h"

#include "gui/analysis/share-cell.h"
#include "gui/base/palette.h"

/* Widths are in digits of the table's font. */
#define SHARE_DIGITS 11
#define COUNT_DIGITS 11
#define NAME_DIGITS 36
#define MODULE_DIGITS 22
#define INDENT_PIXELS 18

#define MAX_TOOLTIP_CHARS 1000
#define KERNEL_TAG " kernel "

static int digits_width(GtkTreeView *view, int digits)
{
    int width;
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(view), "0");
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width * digits;
}

static bool is_truncation(const BcFunction *function)
{
    return !*function->module && g_str_equal(function->name, "[truncated]");
}

static uint64_t count_in(GtkTreeModel *model, GtkTreeIter *iter, void *model_column)
{
    guint64 count;
    gtk_tree_model_get(model, iter, GPOINTER_TO_INT(model_column), &count, -1);
    return count;
}

static void fill_share(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                       GtkTreeIter *iter, void *model_column)
{
    bc_share_cell_set(BC_SHARE_CELL(cell), count_in(model, iter, model_column),
                      bc_call_model_samples(BC_CALL_MODEL(model)));
}

static void fill_count(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                       GtkTreeIter *iter, void *model_column)
{
    const uint64_t count = count_in(model, iter, model_column);
    g_object_set(cell, "text", count ? bc_quantity_count(count).text : "", NULL);
}

static void add_attribute(PangoAttrList *list, PangoAttribute *attribute, size_t from_byte)
{
    attribute->start_index = (guint)from_byte;
    pango_attr_list_insert(list, attribute);
}

static PangoAttribute *colour_attribute(PangoAttribute *(*make)(guint16, guint16, guint16),
                                        GdkRGBA colour)
{
    return make((guint16)(colour.red * G_MAXUINT16), (guint16)(colour.green * G_MAXUINT16),
                (guint16)(colour.blue * G_MAXUINT16));
}

static void fill_kernel_function(GtkCellRenderer *cell, GtkWidget *view, const char *name)
{
    const BcPalette palette = bc_palette_of(view);
    const GdkRGBA ink = bc_palette_rgba(&palette, BC_INK_KERNEL, 1);
    const GdkRGBA paper = bc_palette_rgba(&palette, BC_INK_KERNEL_TAG, 1);
    g_autofree char *text = g_strconcat(name, "  " KERNEL_TAG, NULL);
    const size_t tag = strlen(text) - strlen(KERNEL_TAG);

    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    add_attribute(attributes, pango_attr_scale_new(0.8), tag);
    add_attribute(attributes, pango_attr_rise_new(PANGO_SCALE), tag);
    add_attribute(attributes, colour_attribute(pango_attr_background_new, paper), tag);
    add_attribute(attributes, colour_attribute(pango_attr_foreground_new, ink), tag);
    g_object_set(cell, "text", text, "attributes", attributes, "foreground-rgba", &ink, NULL);
}

static void fill_function(GtkTreeViewColumn *column, GtkCellRenderer *cell, GtkTreeModel *model,
                          GtkTreeIter *iter, void *data)
{
    const BcFunction *function = bc_call_model_function(BC_CALL_MODEL(model), iter);
    g_object_set(cell, "style", is_truncation(function) ? PANGO_STYLE_ITALIC : PANGO_STYLE_NORMAL,
                 NULL);
    if (function->kind == BC_MODULE_KERNEL)
        fill_kernel_function(cell, gtk_tree_view_column_get_tree_view(column), function->name);
    else
        g_object_set(cell, "text", function->name, "attributes", NULL, "foreground-set", FALSE,
                     NULL);
}

static GtkTreeViewColumn *add_column(GtkTreeView *view, const char *title, GtkCellRenderer *cell,
                                     int digits)
{
    GtkTreeViewColumn *column = gtk_tree_view_column_new_with_attributes(title, cell, NULL);
    g_object_set(cell, "ellipsize", PANGO_ELLIPSIZE_END, "xpad", 4, "ypad", 1, NULL);
    g_object_set(column, "sizing", GTK_TREE_VIEW_COLUMN_FIXED, "fixed-width",
                 digits_width(view, digits), "resizable", TRUE, NULL);
    gtk_tree_view_append_column(view, column);
    return column;
}

static void add_measure(GtkTreeView *view, const char *title, const char *meaning,
                        BcCallColumn model_column)
{
    g_autofree char *share_title = g_strconcat(title, " %", NULL);
    const struct {
        const char *title;
        GtkCellRenderer *cell;
        int digits;
        GtkTreeCellDataFunc fill;
    } parts[] = {
        {share_title, bc_share_cell_new(), SHARE_DIGITS, fill_share},
        {title, gtk_cell_renderer_text_new(), COUNT_DIGITS, fill_count},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        GtkTreeViewColumn *column =
            add_column(view, parts[i].title, parts[i].cell, parts[i].digits);
        gtk_tree_view_column_set_cell_data_func(column, parts[i].cell, parts[i].fill,
                                                GINT_TO_POINTER(model_column), NULL);
        gtk_tree_view_column_set_alignment(column, 1);
        gtk_cell_renderer_set_alignment(parts[i].cell, 1, 0.5F);
        gtk_widget_set_tooltip_text(gtk_tree_view_column_get_button(column), meaning);
    }
}

void bc_call_columns_add(GtkTreeView *view)
{
    add_measure(view, "Total", "Samples in the function and all that it called",
                BC_CALL_COLUMN_TOTAL);
    add_measure(view, "Self", "Samples in the function itself", BC_CALL_COLUMN_SELF);

    GtkCellRenderer *cell = gtk_cell_renderer_text_new();
    GtkTreeViewColumn *column = add_column(view, "Function", cell, NAME_DIGITS);
    gtk_tree_view_column_set_cell_data_func(column, cell, fill_function, NULL, NULL);
    gtk_tree_view_column_set_expand(column, TRUE);
    gtk_tree_view_set_expander_column(view, column);

    cell = gtk_cell_renderer_text_new();
    column = add_column(view, "Module", cell, MODULE_DIGITS);
    gtk_tree_view_column_add_attribute(column, cell, "text", BC_CALL_COLUMN_MODULE);
}

void bc_call_columns_make_room(GtkTreeView *view, int depth)
{
    GtkTreeViewColumn *column = gtk_tree_view_get_expander_column(view);
    const int width = depth * INDENT_PIXELS + digits_width(view, NAME_DIGITS);
    if (width > gtk_tree_view_column_get_fixed_width(column))
        gtk_tree_view_column_set_fixed_width(column, width);
}

char *bc_call_row_text(BcCallModel *model, const GtkTreeIter *iter)
{
    const BcCallNode *node = bc_call_model_node(model, iter);
    const BcFunction *function = bc_call_model_function(model, iter);
    const uint64_t samples = bc_call_model_samples(model);
    return g_strdup_printf("%s\t%" G_GUINT64_FORMAT "\t%s\t%" G_GUINT64_FORMAT "\t%s\t%s",
                           bc_share_format(node->total, samples).text, node->total,
                           bc_share_format(node->self, samples).text, node->self, function->name,
                           function->module);
}

char *bc_call_row_tooltip(BcCallModel *model, const GtkTreeIter *iter)
{
    const BcFunction *function = bc_call_model_function(model, iter);
    if (is_truncation(function))
        return g_strdup("These stacks could not be followed to their outermost caller, so they "
                        "start part of the way down. Their samples still count. The usual causes "
                        "are code without frame pointers or unwind tables, and very deep stacks.");

    const glong length = g_utf8_strlen(function->name, -1);
    g_autofree char *name = g_utf8_substring(function->name, 0, MIN(length, MAX_TOOLTIP_CHARS));
    return g_strdup_printf("%s%s%s%s", name, length > MAX_TOOLTIP_CHARS ? "…" : "",
                           *function->module ? "\nin " : "", function->module);
}
