#include "gui/analysis/functions-view.h"

#include "common/analysis/functions.h"
#include "gui/analysis/call-columns.h"
#include "gui/analysis/call-table.h"
#include "gui/analysis/call-view.h"
#include "gui/base/job.h"
#include "gui/base/widgets.h"

#define NEIGHBOURS_WIDTH_PX 440

#define BC_TYPE_FUNCTIONS_BODY (bc_functions_body_get_type())
G_DECLARE_FINAL_TYPE(BcFunctionsBody, bc_functions_body, BC, FUNCTIONS_BODY, GtkPaned)

struct _BcFunctionsBody {
    GtkPaned parent;
    GtkTreeView *table;
    GtkTreeView *callers;
    GtkTreeView *callees;
    GtkTreeViewColumn *sorted_by;
    bool is_reversed;
    uint32_t function; /* the one last selected, or BC_NO_INDEX */
    BcJob *job;        /* that finds its neighbours */

    /* While a worker sorts, the table keeps its old rows. */
    BcJob *sorter;
    BcCallProfile *profile; /* of the latest tree, like `weights` */
    GArray *weights;        /* BcFunctionWeight; workers share it, so it never changes */
    uint32_t wanted;        /* the function to select afterwards, or BC_NO_INDEX */
};

G_DEFINE_TYPE(BcFunctionsBody, bc_functions_body, GTK_TYPE_PANED)

static BcCallTree *flat_tree(BcCallProfile *profile, const GArray *weights)
{
    return bc_call_tree_new_flat(profile, (const BcCallNode *)weights->data, weights->len);
}

static BcCallTree *plant(BcCallProfile *profile)
{
    g_autoptr(GArray) weights = bc_functions_list(profile);
    return flat_tree(profile, weights);
}

typedef struct {
    BcCallProfile *profile;
    uint32_t function;
    GArray *callers;
    GArray *callees;
} Neighbours;

static void neighbours_run(void *data, BcProgress *progress)
{
    Neighbours *work = data;
    if (bc_progress_step(progress, 0, 1))
        bc_functions_find_neighbours(work->profile, work->function, &work->callers, &work->callees);
}

static void neighbours_done(void *data, void *owner)
{
    Neighbours *work = data;
    BcFunctionsBody *self = owner;
    self->job = NULL;
    bc_call_table_show(self->callers, flat_tree(work->profile, work->callers));
    bc_call_table_show(self->callees, flat_tree(work->profile, work->callees));
}

static void neighbours_free(void *data)
{
    Neighbours *work = data;
    g_clear_pointer(&work->callers, g_array_unref);
    g_clear_pointer(&work->callees, g_array_unref);
    bc_call_profile_unref(work->profile);
    g_free(work);
}

static void on_selected(BcFunctionsBody *self)
{
    static const BcJobType type = {neighbours_run, neighbours_done, neighbours_free};
    const uint32_t node = bc_call_table_cursor(self->table);
    if (node == BC_CALL_ROOT)
        return;
    const BcCallTree *tree = bc_call_table_tree(self->table);
    self->function = bc_call_tree_node(tree, node).function;

    Neighbours *work = g_new(Neighbours, 1);
    *work = (Neighbours){bc_call_profile_ref(bc_call_tree_profile(tree)), self->function};
    g_clear_pointer(&self->job, bc_job_cancel);
    self->job = bc_job_start(&type, work, self);
}

/* The root where the table lacks it. */
static uint32_t row_of(BcFunctionsBody *self, uint32_t function)
{
    g_autoptr(GArray) trail = g_array_new(FALSE, FALSE, sizeof function);
    g_array_append_val(trail, function);
    return bc_call_tree_follow(bc_call_table_tree(self->table), trail);
}

static void follow_neighbour(GtkTreeView *list, GtkTreePath *path, GtkTreeViewColumn *column,
                             BcFunctionsBody *self)
{
    GtkTreeIter iter;
    gtk_tree_model_get_iter(gtk_tree_view_get_model(list), &iter, path);
    const BcCallNode node =
        bc_call_tree_node(bc_call_table_tree(list), bc_call_model_node_of(&iter));
    bc_call_table_choose(self->table, row_of(self, node.function));
}

static BcFunctionOrder order_of(GtkTreeViewColumn *column)
{
    static const BcFunctionOrder orders[BC_N_CALL_COLUMNS] = {
        [BC_CALL_COLUMN_FUNCTION] = BC_ORDER_NAME,   [BC_CALL_COLUMN_MODULE] = BC_ORDER_MODULE,
        [BC_CALL_COLUMN_TOTAL] = BC_ORDER_TOTAL,     [BC_CALL_COLUMN_SELF] = BC_ORDER_SELF,
        [BC_CALL_COLUMN_RUNNING] = BC_ORDER_RUNNING, [BC_CALL_COLUMN_WAITING] = BC_ORDER_WAITING,
    };
    return orders[bc_call_column_content(column)];
}

static void show_arrow(BcFunctionsBody *self)
{
    const bool rises = (order_of(self->sorted_by) >= BC_ORDER_NAME) != self->is_reversed;
    gtk_tree_view_column_set_sort_indicator(self->sorted_by, TRUE);
    gtk_tree_view_column_set_sort_order(self->sorted_by,
                                        rises ? GTK_SORT_ASCENDING : GTK_SORT_DESCENDING);
}

/* Takes `tree`. Selects `function`, or else the first. */
static void fill(BcFunctionsBody *self, BcCallTree *tree, uint32_t function)
{
    const BcCallNode root = bc_call_tree_node(tree, BC_CALL_ROOT);
    BcCallProfile *profile = bc_call_tree_profile(tree);
    const BcCallTree *shown = bc_call_table_tree(self->table);
    if (shown && bc_call_tree_profile(shown) == profile) {
        bc_call_model_reorder(BC_CALL_MODEL(gtk_tree_view_get_model(self->table)), tree);
    } else {
        g_clear_pointer(&self->job, bc_job_cancel);
        bc_call_table_show(self->callers, bc_call_tree_new_flat(profile, NULL, 0));
        bc_call_table_show(self->callees, bc_call_tree_new_flat(profile, NULL, 0));
        bc_call_table_show(self->table, tree);
        show_arrow(self); /* GTK takes it away with the old model */
    }
    if (root.n_children)
        bc_call_table_choose(self->table, row_of(self, function) ?: root.first_child);
}

static void mark_sorted(BcFunctionsBody *self, GtkTreeViewColumn *column)
{
    self->is_reversed = column == self->sorted_by && !self->is_reversed;
    if (self->sorted_by)
        gtk_tree_view_column_set_sort_indicator(self->sorted_by, FALSE);
    self->sorted_by = column;
    show_arrow(self);
}

typedef struct {
    BcCallProfile *profile;
    GArray *weights;
    BcFunctionOrder order;
    bool is_reversed;
    BcCallTree *tree;
} Sorting;

static void sorting_run(void *data, BcProgress *progress)
{
    Sorting *work = data;
    if (!bc_progress_step(progress, 0, 1))
        return;
    g_autoptr(GArray) sorted = g_array_copy(work->weights);
    bc_functions_sort(sorted, work->profile->report, work->order, work->is_reversed);
    work->tree = flat_tree(work->profile, sorted);
}

static void sorting_done(void *data, void *owner)
{
    Sorting *work = data;
    BcFunctionsBody *self = owner;
    self->sorter = NULL;
    fill(self, g_steal_pointer(&work->tree), self->wanted);
}

static void sorting_free(void *data)
{
    Sorting *work = data;
    g_clear_pointer(&work->tree, bc_call_tree_free);
    g_array_unref(work->weights);
    bc_call_profile_unref(work->profile);
    g_free(work);
}

static void start_sorting(BcFunctionsBody *self, uint32_t wanted)
{
    static const BcJobType type = {sorting_run, sorting_done, sorting_free};
    Sorting *work = g_new(Sorting, 1);
    *work = (Sorting){bc_call_profile_ref(self->profile), g_array_ref(self->weights),
                      order_of(self->sorted_by), self->is_reversed};
    g_clear_pointer(&self->sorter, bc_job_cancel);
    self->sorter = bc_job_start(&type, work, self);
    self->wanted = wanted;
}

static void sort_by(BcFunctionsBody *self, GtkTreeViewColumn *column)
{
    mark_sorted(self, column);
    start_sorting(self, BC_NO_INDEX);
}

static void keep_weights(BcFunctionsBody *self, const BcCallTree *tree)
{
    g_clear_pointer(&self->weights, g_array_unref);
    g_clear_pointer(&self->profile, bc_call_profile_unref);
    const BcCallNode root = bc_call_tree_node(tree, BC_CALL_ROOT);
    self->profile = bc_call_profile_ref(bc_call_tree_profile(tree));
    self->weights = g_array_sized_new(FALSE, FALSE, sizeof(BcFunctionWeight), root.n_children);
    for (uint32_t i = 0; i < root.n_children; i++) {
        const BcFunctionWeight weight = bc_call_tree_node(tree, root.first_child + i);
        g_array_append_val(self->weights, weight);
    }
}

static void show(GtkWidget *body, BcCallTree *tree)
{
    BcFunctionsBody *self = BC_FUNCTIONS_BODY(body);
    g_autoptr(BcCallTree) planted = tree;
    g_clear_pointer(&self->sorter, bc_job_cancel);
    keep_weights(self, planted);

    /* The first row is selected unasked, and so is not worth scrolling away from the top for. */
    const uint32_t function = bc_call_table_cursor(self->table) > 1 ? self->function : BC_NO_INDEX;
    if (order_of(self->sorted_by) == BC_ORDER_SELF && !self->is_reversed)
        fill(self, g_steal_pointer(&planted), function);
    else
        start_sorting(self, function);
}

static GtkTreeView *table_in_use(BcFunctionsBody *self)
{
    if (gtk_widget_is_focus(GTK_WIDGET(self->callers)))
        return self->callers;
    return gtk_widget_is_focus(GTK_WIDGET(self->callees)) ? self->callees : self->table;
}

static const BcCallTree *cursor(GtkWidget *body, uint32_t *node)
{
    GtkTreeView *table = table_in_use(BC_FUNCTIONS_BODY(body));
    *node = bc_call_table_cursor(table);
    return bc_call_table_tree(table);
}

static void go_to(GtkWidget *body, uint32_t path)
{
    BcFunctionsBody *self = BC_FUNCTIONS_BODY(body);
    if (table_in_use(self) != self->table)
        gtk_widget_grab_focus(GTK_WIDGET(self->table));
    self->wanted = self->profile->paths->paths[path].function;
    if (!self->sorter)
        bc_call_table_choose(self->table, row_of(self, self->wanted));
}

static bool is_busy(GtkWidget *body)
{
    return BC_FUNCTIONS_BODY(body)->sorter != NULL;
}

static char *to_text(GtkWidget *body)
{
    return bc_call_table_to_text(table_in_use(BC_FUNCTIONS_BODY(body)), false);
}

static GtkTreeView *add_neighbours(BcFunctionsBody *self, GtkWidget *box, const char *title,
                                   BcViewState *state)
{
    GtkTreeView *list = bc_call_table_new(title, true, state);
    gtk_tree_view_set_show_expanders(list, FALSE);
    gtk_widget_set_tooltip_text(
        gtk_tree_view_column_get_button(gtk_tree_view_get_expander_column(list)),
        "Of the selected function. Press Enter or double-click to go to one.");
    g_signal_connect(list, "row-activated", G_CALLBACK(follow_neighbour), self);
    bc_box_fill(box, bc_call_table_scroller_new(list));
    return list;
}

static void add_table(BcFunctionsBody *self, BcViewState *state)
{
    self->table = bc_call_table_new("Functions table", false, state);
    gtk_tree_view_set_show_expanders(self->table, FALSE);
    gtk_tree_view_set_headers_clickable(self->table, TRUE);
    for (int i = 0; i < (int)gtk_tree_view_get_n_columns(self->table); i++) {
        GtkTreeViewColumn *column = gtk_tree_view_get_column(self->table, i);
        g_signal_connect_swapped(column, "clicked", G_CALLBACK(sort_by), self);
        if (!self->sorted_by && order_of(column) == BC_ORDER_SELF)
            mark_sorted(self, column);
    }
    g_signal_connect_swapped(gtk_tree_view_get_selection(self->table), "changed",
                             G_CALLBACK(on_selected), self);
    gtk_paned_pack1(GTK_PANED(self), bc_call_table_scroller_new(self->table), TRUE, FALSE);
}

/* The keyboard enters at the functions' rows. Their headings are an arrow key above. */
static gboolean focus(GtkWidget *widget, GtkDirectionType direction)
{
    if (direction != GTK_DIR_TAB_FORWARD || gtk_container_get_focus_child(GTK_CONTAINER(widget)))
        return GTK_WIDGET_CLASS(bc_functions_body_parent_class)->focus(widget, direction);
    gtk_widget_grab_focus(GTK_WIDGET(BC_FUNCTIONS_BODY(widget)->table));
    return TRUE;
}

static void bc_functions_body_init(BcFunctionsBody *self)
{
    self->function = BC_NO_INDEX;
}

static void dispose(GObject *object)
{
    BcFunctionsBody *self = BC_FUNCTIONS_BODY(object);
    if (self->table)
        g_signal_handlers_disconnect_by_data(gtk_tree_view_get_selection(self->table), self);
    self->table = NULL;
    g_clear_pointer(&self->sorter, bc_job_cancel);
    g_clear_pointer(&self->weights, g_array_unref);
    g_clear_pointer(&self->profile, bc_call_profile_unref);
    g_clear_pointer(&self->job, bc_job_cancel);
    G_OBJECT_CLASS(bc_functions_body_parent_class)->dispose(object);
}

static void bc_functions_body_class_init(BcFunctionsBodyClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    GTK_WIDGET_CLASS(class)->focus = focus;
}

GtkWidget *bc_functions_view_new(BcReport *report, BcViewState *state)
{
    static const BcCallViewType type = {plant,           show,
                                        cursor,          go_to,
                                        to_text,         .is_busy = is_busy,
                                        .is_flat = true, .matches_by_function = true};
    BcFunctionsBody *self = g_object_new(BC_TYPE_FUNCTIONS_BODY, NULL);
    add_table(self, state);

    GtkWidget *box = bc_box_new(GTK_ORIENTATION_VERTICAL, 0, NULL);
    self->callers = add_neighbours(self, box, "Callers", state);
    bc_box_add(box, gtk_separator_new(GTK_ORIENTATION_HORIZONTAL));
    self->callees = add_neighbours(self, box, "Callees", state);
    gtk_widget_set_size_request(box, NEIGHBOURS_WIDTH_PX, -1);
    bc_widget_set_accessible_name(GTK_WIDGET(self), "Divider beside the callers and callees");
    gtk_paned_pack2(GTK_PANED(self), box, FALSE, TRUE);
    return bc_call_view_new(&type, GTK_WIDGET(self), NULL, report, state);
}
