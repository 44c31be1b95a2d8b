#include "gui/analysis/call-table.h"

#include "gui/analysis/call-columns.h"
#include "gui/base/key.h"
#include "gui/base/widgets.h"

/* Runaway recursion is opened no further than this unasked. */
#define DEEPEST_AUTOMATIC_ROW 128

static BcCallModel *model_of(GtkTreeView *view)
{
    return BC_CALL_MODEL(gtk_tree_view_get_model(view));
}

/* A callee that has all its caller's samples offers no choice, so it opens too. */
static void on_row_expanded(GtkTreeView *view, GtkTreeIter *iter, GtkTreePath *path)
{
    const int depth = gtk_tree_path_get_depth(path);
    const BcCallNode *node = bc_call_model_node(model_of(view), iter);
    bc_call_columns_make_room(view, depth + 1);
    if (node->n_children == 1 && !node->self && depth < DEEPEST_AUTOMATIC_ROW) {
        g_autoptr(GtkTreePath) child = gtk_tree_path_copy(path);
        gtk_tree_path_down(child);
        gtk_tree_view_expand_row(view, child, FALSE);
    }
}

static void on_row_activated(GtkTreeView *view, GtkTreePath *path)
{
    if (!gtk_tree_view_collapse_row(view, path))
        gtk_tree_view_expand_row(view, path, FALSE);
}

static gboolean on_key_press(GtkTreeView *view, GdkEventKey *event)
{
    GtkTreeIter iter;
    if (!gtk_tree_selection_get_selected(gtk_tree_view_get_selection(view), NULL, &iter))
        return GDK_EVENT_PROPAGATE;
    g_autoptr(GtkTreePath) path = gtk_tree_model_get_path(gtk_tree_view_get_model(view), &iter);
    const guint modifiers = event->state & gtk_accelerator_get_default_mod_mask();

    if (modifiers == GDK_CONTROL_MASK && bc_key_of(event) == GDK_KEY_c) {
        g_autofree char *text = bc_call_row_text(model_of(view), &iter);
        gtk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(view), GDK_SELECTION_CLIPBOARD),
                               text, -1);
    } else if (!modifiers && event->keyval == GDK_KEY_Right) {
        gtk_tree_view_expand_row(view, path, FALSE);
    } else if (!modifiers && event->keyval == GDK_KEY_Left) {
        if (!gtk_tree_view_collapse_row(view, path) && gtk_tree_path_get_depth(path) > 1) {
            gtk_tree_path_up(path);
            gtk_tree_view_set_cursor(view, path, NULL, FALSE);
        }
    } else {
        return GDK_EVENT_PROPAGATE;
    }
    return GDK_EVENT_STOP;
}

static gboolean on_query_tooltip(GtkTreeView *view, int x, int y, gboolean by_keyboard,
                                 GtkTooltip *tooltip)
{
    GtkTreeIter iter;
    g_autoptr(GtkTreePath) path = NULL;
    if (!gtk_tree_view_get_tooltip_context(view, &x, &y, by_keyboard, NULL, &path, &iter))
        return FALSE;
    g_autofree char *text = bc_call_row_tooltip(model_of(view), &iter);
    gtk_tooltip_set_text(tooltip, text);
    gtk_tree_view_set_tooltip_row(view, tooltip, path);
    return TRUE;
}

GtkTreeView *bc_call_table_new(const char *accessible_name)
{
    GtkTreeView *view = GTK_TREE_VIEW(gtk_tree_view_new());
    bc_call_columns_add(view);
    g_object_set(view, "fixed-height-mode", TRUE, "enable-search", FALSE, "has-tooltip", TRUE,
                 NULL);
    bc_widget_set_accessible_name(GTK_WIDGET(view), accessible_name);
    g_signal_connect(view, "row-expanded", G_CALLBACK(on_row_expanded), NULL);
    g_signal_connect(view, "row-activated", G_CALLBACK(on_row_activated), NULL);
    g_signal_connect(view, "key-press-event", G_CALLBACK(on_key_press), NULL);
    g_signal_connect(view, "query-tooltip", G_CALLBACK(on_query_tooltip), NULL);
    return view;
}

void bc_call_table_show(GtkTreeView *view, BcCallModel *model)
{
    gtk_tree_view_set_model(view, GTK_TREE_MODEL(model));
    gtk_tree_view_set_search_column(view, -1);
    gtk_adjustment_set_value(gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(view)), 0);

    g_autoptr(GtkTreePath) hot = bc_call_model_hot_path(model);
    while (gtk_tree_path_get_depth(hot) > DEEPEST_AUTOMATIC_ROW)
        gtk_tree_path_up(hot);
    gtk_tree_view_expand_to_path(view, hot);
}
