#include "gui/analysis/top-down.h"

#include "common/base/quantity.h"
#include "gui/analysis/call-table.h"

static GtkTreeView *table_in(GtkWidget *content)
{
    return GTK_TREE_VIEW(gtk_bin_get_child(GTK_BIN(content)));
}

static void *compute(const BcSelection *selection, const BcRecipe *recipe, BcProgress *progress)
{
    BcCallTree *tree = bc_call_tree_new(selection, progress);
    return tree ? bc_call_model_new(bc_selection_report(selection), tree) : NULL;
}

static BcEmptiness show(GtkWidget *content, void *result)
{
    g_autoptr(BcCallModel) model = result;
    bc_call_table_show(table_in(content), model);
    if (bc_call_model_samples(model))
        return (BcEmptiness){0};
    return (BcEmptiness){"No samples here", "Samples are taken only while a thread is on a CPU."};
}

static char *summarize(GtkWidget *content)
{
    const uint64_t samples =
        bc_call_model_samples(BC_CALL_MODEL(gtk_tree_view_get_model(table_in(content))));
    return g_strdup_printf("%s sample%s", bc_quantity_count(samples).text, samples == 1 ? "" : "s");
}

GtkWidget *bc_top_down_new(BcReport *report, BcViewState *state)
{
    static const BcAnalysis analysis = {"Counting samples…", true,     compute, show,
                                        g_object_unref,      summarize};
    GtkWidget *scroller = gtk_scrolled_window_new(NULL, NULL);
    gtk_container_add(GTK_CONTAINER(scroller), GTK_WIDGET(bc_call_table_new("Top-down tree")));
    return bc_live_view_new(&analysis, scroller, report, state);
}
