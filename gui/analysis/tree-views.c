#include "gui/analysis/tree-views.h"

#include "gui/analysis/call-table.h"
#include "gui/analysis/call-view.h"

static GtkTreeView *table_in(GtkWidget *body)
{
    return GTK_TREE_VIEW(gtk_bin_get_child(GTK_BIN(body)));
}

/* The cursor stays on its call, or as near to it as the new tree goes. */
static void show(GtkWidget *body, BcCallTree *tree)
{
    GtkTreeView *table = table_in(body);
    g_autoptr(GArray) trail =
        bc_call_tree_trail(bc_call_table_tree(table) ?: tree, bc_call_table_cursor(table));
    bc_call_table_show(table, tree);
    bc_call_table_open_hot_path(table);
    bc_call_table_choose(table, bc_call_tree_follow(tree, trail));
}

static const BcCallTree *cursor(GtkWidget *body, uint32_t *node)
{
    *node = bc_call_table_cursor(table_in(body));
    return bc_call_table_tree(table_in(body));
}

static void go_to(GtkWidget *body, uint32_t path)
{
    GtkTreeView *table = table_in(body);
    bc_call_table_choose(table, bc_call_tree_find_path(bc_call_table_tree(table), path));
}

static char *to_text(GtkWidget *body)
{
    return bc_call_table_to_text(table_in(body), true);
}

static GtkWidget *view_new(const BcCallViewType *type, const char *name, BcReport *report,
                           BcViewState *state)
{
    GtkWidget *body = bc_call_table_scroller_new(bc_call_table_new(name, false, state));
    return bc_call_view_new(type, body, NULL, report, state);
}

GtkWidget *bc_top_down_new(BcReport *report, BcViewState *state)
{
    static const BcCallViewType type = {bc_call_tree_new_top_down, show, cursor, go_to, to_text};
    return view_new(&type, "Top-down tree", report, state);
}

GtkWidget *bc_bottom_up_new(BcReport *report, BcViewState *state)
{
    static const BcCallViewType type = {bc_call_tree_new_bottom_up, show, cursor, go_to, to_text,
                                        .matches_by_function = true};
    return view_new(&type, "Bottom-up tree", report, state);
}
