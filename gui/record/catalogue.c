#include "gui/record/catalogue.h"

#include "common/base/safe-text.h"
#include "gui/base/widgets.h"
#include "gui/record/parts.h"

#define MOST_COLUMNS 5
#define LONGEST_CELL_BYTES 1000

/* The model has the columns on show, and then these. */
enum {
    COLUMN_CHOICE = MOST_COLUMNS,
    COLUMN_FOLDED_TEXT,
    COLUMN_PID,
    N_COLUMNS,
};

typedef struct {
    const char *array;
    const char *list_name;
    const char *search_name;
    struct {
        const char *key;
        const char *title;
        int width;
    } columns[MOST_COLUMNS];
} Shape;

static const Shape processes = {
    "processes",
    "List of processes",
    "Search the processes",
    {{"pid", "PID", 72},
     {"name", "Name", 120},
     {"user", "User", 76},
     {"container", "Container", 92},
     {"command", "Command", 120}},
};

static const Shape containers = {
    "containers",
    "List of containers",
    "Search the containers",
    {{"name", "Name", 200}, {"engine", "Engine", 100}, {"id", "ID", 120}},
};

struct BcCatalogue {
    const Shape *shape;
    GtkWidget *widget;
    GtkWidget *search;
    GtkWidget *note;
    GtkTreeView *table;
    GtkListStore *shown;
    GPtrArray *rows; /* each has the texts of its columns up to COLUMN_PID; NULL if unchecked */
};

static void catalogue_free(void *data)
{
    BcCatalogue *self = data;
    g_clear_pointer(&self->rows, g_ptr_array_unref);
    g_object_unref(self->shown);
    g_free(self);
}

char *bc_catalogue_choice(const BcCatalogue *self)
{
    GtkTreeIter iter;
    char *choice = NULL;
    if (gtk_tree_selection_get_selected(gtk_tree_view_get_selection(self->table), NULL, &iter))
        gtk_tree_model_get(GTK_TREE_MODEL(self->shown), &iter, COLUMN_CHOICE, &choice, -1);
    return choice;
}

static char **row_of(const Shape *shape, JsonObject *object)
{
    char **row = g_new0(char *, COLUMN_PID + 1);
    for (int i = 0; i < MOST_COLUMNS; i++) {
        const char *key = shape->columns[i].key ?: "";
        g_autofree char *text =
            g_str_equal(key, "pid")
                ? g_strdup_printf("%" G_GINT64_FORMAT, bc_json_fields_integer(object, key))
                : g_strndup(bc_json_fields_text(object, key) ?: "", LONGEST_CELL_BYTES);
        row[i] = bc_safe_text(text);
    }
    g_autofree char *all = g_strjoinv(" ", row);
    row[COLUMN_CHOICE] = g_strdup(shape == &processes ? row[0] : row[2]);
    row[COLUMN_FOLDED_TEXT] = g_utf8_casefold(all, -1);
    return row;
}

static bool matches(char **row, char **terms)
{
    while (*terms && strstr(row[COLUMN_FOLDED_TEXT], *terms))
        terms++;
    return !*terms;
}

static GtkTreeIter show_row(BcCatalogue *self, char **row)
{
    GtkTreeIter iter;
    gtk_list_store_insert_with_values(self->shown, &iter, -1, 0, row[0], 1, row[1], 2, row[2], 3,
                                      row[3], 4, row[4], COLUMN_CHOICE, row[COLUMN_CHOICE],
                                      COLUMN_PID, g_ascii_strtoll(row[0], NULL, 10), -1);
    return iter;
}

static void choose(BcCatalogue *self, GtkTreeIter *iter)
{
    g_autoptr(GtkTreePath) path = gtk_tree_model_get_path(GTK_TREE_MODEL(self->shown), iter);
    gtk_tree_view_set_cursor(self->table, path, NULL, FALSE);
}

static void explain_emptiness(BcCatalogue *self, int n_shown)
{
    g_autofree char *note =
        !self->rows ? g_strdup_printf("Check the target to list its %s.", self->shape->array)
        : self->rows->len
            ? g_strdup("Nothing matches.")
            : g_strdup_printf("No %s were found. Some are seen only as root.", self->shape->array);
    gtk_label_set_text(GTK_LABEL(self->note), note);
    bc_widget_reveal(self->note, n_shown == 0);
}

/* A search chooses the row whose id it is, or its only match. Otherwise the choice stays. */
static void refresh(BcCatalogue *self)
{
    g_autofree char *former = bc_catalogue_choice(self);
    g_autofree char *query = g_utf8_casefold(gtk_entry_get_text(GTK_ENTRY(self->search)), -1);
    g_auto(GStrv) terms = g_strsplit(g_strstrip(query), " ", -1);

    /* Or removing the cursor's row would choose the next. */
    gtk_tree_view_set_model(self->table, NULL);
    gtk_list_store_clear(self->shown);
    GtkTreeIter iter, best;
    int n_shown = 0, best_rank = 0;
    for (guint i = 0; self->rows && i < self->rows->len; i++) {
        char **row = self->rows->pdata[i];
        if (!matches(row, terms))
            continue;
        iter = show_row(self, row);
        n_shown++;
        const int rank =
            g_str_equal(row[COLUMN_CHOICE], query) ? 2 : g_strcmp0(row[COLUMN_CHOICE], former) == 0;
        if (rank > best_rank) {
            best_rank = rank;
            best = iter;
        }
    }
    gtk_tree_view_set_model(self->table, GTK_TREE_MODEL(self->shown));
    if (best_rank || (n_shown == 1 && *query))
        choose(self, best_rank ? &best : &iter);
    explain_emptiness(self, n_shown);
}

void bc_catalogue_fill(BcCatalogue *self, JsonObject *status)
{
    g_clear_pointer(&self->rows, g_ptr_array_unref);
    if (status) {
        g_autoptr(GPtrArray) objects = bc_json_fields_objects(status, self->shape->array);
        self->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
        for (guint i = 0; i < objects->len; i++)
            g_ptr_array_add(self->rows, row_of(self->shape, objects->pdata[i]));
    }
    refresh(self);
}

static void add_columns(BcCatalogue *self)
{
    for (int i = 0; i < MOST_COLUMNS && self->shape->columns[i].key; i++) {
        GtkCellRenderer *cell = gtk_cell_renderer_text_new();
        g_object_set(cell, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
        GtkTreeViewColumn *column = gtk_tree_view_column_new_with_attributes(
            self->shape->columns[i].title, cell, "text", i, NULL);
        const bool is_pid = self->shape == &processes && i == 0;
        g_object_set(column, "sizing", GTK_TREE_VIEW_COLUMN_FIXED, "fixed-width",
                     self->shape->columns[i].width, "resizable", TRUE, "sort-column-id",
                     is_pid ? COLUMN_PID : i, NULL);
        gtk_tree_view_append_column(self->table, column);
        gtk_widget_set_can_focus(gtk_tree_view_column_get_button(column), FALSE);
    }
}

static GtkWidget *table_new(BcCatalogue *self)
{
    self->table = GTK_TREE_VIEW(gtk_tree_view_new());
    add_columns(self);
    g_object_set(self->table, "fixed-height-mode", TRUE, "enable-search", FALSE, NULL);
    bc_widget_set_accessible_name(GTK_WIDGET(self->table), self->shape->list_name);

    GtkWidget *scroller = gtk_scrolled_window_new(NULL, NULL);
    gtk_scrolled_window_set_shadow_type(GTK_SCROLLED_WINDOW(scroller), GTK_SHADOW_IN);
    gtk_container_add(GTK_CONTAINER(scroller), GTK_WIDGET(self->table));
    GtkWidget *overlay = gtk_overlay_new();
    gtk_container_add(GTK_CONTAINER(overlay), scroller);
    self->note = bc_paragraph_new("", "dim-label");
    g_object_set(self->note, "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, NULL);
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), self->note);
    return overlay;
}

static void activate_default(GtkWidget *table)
{
    GtkWidget *button = gtk_window_get_default_widget(GTK_WINDOW(gtk_widget_get_toplevel(table)));
    if (button)
        gtk_button_clicked(GTK_BUTTON(button));
}

BcCatalogue *bc_catalogue_new(BcPlanKind kind, GCallback changed, void *data)
{
    BcCatalogue *self = g_new0(BcCatalogue, 1);
    self->shape = kind == BC_PLAN_PROCESS ? &processes : &containers;
    GType types[N_COLUMNS];
    for (int i = 0; i < N_COLUMNS; i++)
        types[i] = i == COLUMN_PID ? G_TYPE_INT64 : G_TYPE_STRING;
    self->shown = gtk_list_store_newv(N_COLUMNS, types);

    /* The newest process is the likeliest to be wanted. */
    gtk_tree_sortable_set_sort_column_id(
        GTK_TREE_SORTABLE(self->shown), kind == BC_PLAN_PROCESS ? COLUMN_PID : 0,
        kind == BC_PLAN_PROCESS ? GTK_SORT_DESCENDING : GTK_SORT_ASCENDING);

    self->widget = bc_box_new(GTK_ORIENTATION_VERTICAL, 6, NULL);
    g_object_set_data_full(G_OBJECT(self->widget), "bc-catalogue", self, catalogue_free);
    self->search = bc_box_add(self->widget, gtk_search_entry_new());
    g_object_set(self->search, "placeholder-text", self->shape->search_name, "activates-default",
                 TRUE, NULL);
    bc_widget_set_accessible_name(self->search, self->shape->search_name);
    bc_box_fill(self->widget, table_new(self));
    refresh(self);

    g_signal_connect_swapped(self->search, "changed", G_CALLBACK(refresh), self);
    g_signal_connect(self->table, "row-activated", G_CALLBACK(activate_default), NULL);
    g_signal_connect_swapped(gtk_tree_view_get_selection(self->table), "changed", changed, data);
    return self;
}

GtkWidget *bc_catalogue_widget(const BcCatalogue *self)
{
    return self->widget;
}

GtkWidget *bc_catalogue_search(const BcCatalogue *self)
{
    return self->search;
}
