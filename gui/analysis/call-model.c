#include "gui/analysis/call-model.h"

#define ROOT BC_CALL_ROOT
#define COOLEST_HOT_SHARE 0.05

struct _BcCallModel {
    GObject parent;
    BcCallTree *tree;
};

static void tree_model_init(GtkTreeModelIface *iface);

G_DEFINE_TYPE_WITH_CODE(BcCallModel, bc_call_model, G_TYPE_OBJECT,
                        G_IMPLEMENT_INTERFACE(GTK_TYPE_TREE_MODEL, tree_model_init))

/* An iterator holds a node's index, and no iterator stands for the root. */
static uint32_t index_of(const GtkTreeIter *iter)
{
    return iter ? GPOINTER_TO_UINT(iter->user_data) : ROOT;
}

static gboolean point_at(GtkTreeIter *iter, uint32_t index)
{
    *iter = (GtkTreeIter){.stamp = index != ROOT, .user_data = GUINT_TO_POINTER(index)};
    return index != ROOT;
}

static BcCallNode node_at(GtkTreeModel *model, uint32_t index)
{
    return bc_call_tree_node(BC_CALL_MODEL(model)->tree, index);
}

/* ROOT where there is none. */
static uint32_t nth_child(GtkTreeModel *model, uint32_t parent, int64_t n)
{
    const BcCallNode node = bc_call_tree_open(BC_CALL_MODEL(model)->tree, parent);
    return n >= 0 && n < node.n_children ? node.first_child + (uint32_t)n : ROOT;
}

static int place_among_siblings(GtkTreeModel *model, uint32_t index)
{
    return (int)(index - node_at(model, node_at(model, index).parent).first_child);
}

static GtkTreeModelFlags get_flags(GtkTreeModel *model)
{
    return 0;
}

static int get_n_columns(GtkTreeModel *model)
{
    return BC_N_CALL_COLUMNS;
}

static GType get_column_type(GtkTreeModel *model, int column)
{
    return column < BC_CALL_COLUMN_TOTAL ? G_TYPE_STRING : G_TYPE_UINT64;
}

static gboolean get_iter(GtkTreeModel *model, GtkTreeIter *iter, GtkTreePath *path)
{
    int depth;
    const int *places = gtk_tree_path_get_indices_with_depth(path, &depth);
    uint32_t index = ROOT;
    for (int i = 0; i < depth && (i == 0 || index != ROOT); i++)
        index = nth_child(model, index, places[i]);
    return point_at(iter, index);
}

static GtkTreePath *get_path(GtkTreeModel *model, GtkTreeIter *iter)
{
    GtkTreePath *path = gtk_tree_path_new();
    for (uint32_t index = index_of(iter); index != ROOT; index = node_at(model, index).parent)
        gtk_tree_path_prepend_index(path, place_among_siblings(model, index));
    return path;
}

static void get_value(GtkTreeModel *model, GtkTreeIter *iter, int column, GValue *value)
{
    const BcCallNode node = node_at(model, index_of(iter));
    const BcFunction *function =
        bc_call_function(bc_call_tree_profile(BC_CALL_MODEL(model)->tree)->report, node.function);
    const uint64_t weights[BC_N_CALL_COLUMNS] = {
        [BC_CALL_COLUMN_TOTAL] = node.total,
        [BC_CALL_COLUMN_SELF] = node.self,
        [BC_CALL_COLUMN_RUNNING] = node.total - node.waiting_ns,
        [BC_CALL_COLUMN_WAITING] = node.waiting_ns,
    };
    g_value_init(value, get_column_type(model, column));
    if (G_VALUE_HOLDS_STRING(value))
        g_value_set_static_string(value, column == BC_CALL_COLUMN_FUNCTION ? function->name
                                                                           : function->module);
    else
        g_value_set_uint64(value, weights[column]);
}

static gboolean iter_next(GtkTreeModel *model, GtkTreeIter *iter)
{
    const uint32_t index = index_of(iter);
    return point_at(iter, nth_child(model, node_at(model, index).parent,
                                    place_among_siblings(model, index) + 1));
}

static gboolean iter_nth_child(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent, int n)
{
    return point_at(iter, nth_child(model, index_of(parent), n));
}

static gboolean iter_children(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent)
{
    return iter_nth_child(model, iter, parent, 0);
}

static int iter_n_children(GtkTreeModel *model, GtkTreeIter *iter)
{
    return (int)bc_call_tree_open(BC_CALL_MODEL(model)->tree, index_of(iter)).n_children;
}

static gboolean iter_has_child(GtkTreeModel *model, GtkTreeIter *iter)
{
    return node_at(model, index_of(iter)).has_children;
}

static gboolean iter_parent(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *child)
{
    return point_at(iter, node_at(model, index_of(child)).parent);
}

static void tree_model_init(GtkTreeModelIface *iface)
{
    iface->get_flags = get_flags;
    iface->get_n_columns = get_n_columns;
    iface->get_column_type = get_column_type;
    iface->get_iter = get_iter;
    iface->get_path = get_path;
    iface->get_value = get_value;
    iface->iter_next = iter_next;
    iface->iter_children = iter_children;
    iface->iter_has_child = iter_has_child;
    iface->iter_n_children = iter_n_children;
    iface->iter_nth_child = iter_nth_child;
    iface->iter_parent = iter_parent;
}

static void finalize(GObject *object)
{
    BcCallModel *self = BC_CALL_MODEL(object);
    bc_call_tree_free(self->tree);
    G_OBJECT_CLASS(bc_call_model_parent_class)->finalize(object);
}

static void bc_call_model_class_init(BcCallModelClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
}

static void bc_call_model_init(BcCallModel *self)
{
}

BcCallModel *bc_call_model_new(BcCallTree *tree)
{
    BcCallModel *self = g_object_new(BC_TYPE_CALL_MODEL, NULL);
    self->tree = tree;
    return self;
}

BcCallTree *bc_call_model_tree(BcCallModel *self)
{
    return self->tree;
}

void bc_call_model_reorder(BcCallModel *self, BcCallTree *tree)
{
    g_autoptr(BcCallTree) old = self->tree;
    const BcCallNode root = bc_call_tree_node(tree, ROOT);
    g_autofree int *old_place_of =
        g_new0(int, bc_call_function_count(bc_call_tree_profile(tree)->report));
    g_autofree int *old_places = g_new(int, root.n_children);
    for (uint32_t i = 0; i < root.n_children; i++)
        old_place_of[bc_call_tree_node(old, root.first_child + i).function] = (int)i;
    for (uint32_t i = 0; i < root.n_children; i++)
        old_places[i] = old_place_of[bc_call_tree_node(tree, root.first_child + i).function];

    self->tree = tree;
    g_autoptr(GtkTreePath) top = gtk_tree_path_new();
    if (root.n_children)
        gtk_tree_model_rows_reordered(GTK_TREE_MODEL(self), top, NULL, old_places);
}

uint32_t bc_call_model_node_of(const GtkTreeIter *iter)
{
    return index_of(iter);
}

GtkTreePath *bc_call_model_path_to(BcCallModel *self, uint32_t node)
{
    GtkTreeIter iter;
    point_at(&iter, node);
    return get_path(GTK_TREE_MODEL(self), &iter);
}

GtkTreePath *bc_call_model_hot_path(BcCallModel *self)
{
    BcCallNode node = bc_call_tree_open(self->tree, ROOT);
    const double coolest = COOLEST_HOT_SHARE * (double)node.total;
    GtkTreePath *path = gtk_tree_path_new();
    while (node.n_children) {
        const uint32_t heaviest = node.first_child;
        node = bc_call_tree_node(self->tree, heaviest);
        if (node.self >= node.total - node.self || (double)node.total < coolest)
            break;
        node = bc_call_tree_open(self->tree, heaviest);
        gtk_tree_path_append_index(path, 0);
    }
    return path;
}
