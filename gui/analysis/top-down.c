#include "gui/analysis/top-down.h"

#include "gui/analysis/call-table.h"
#include "gui/base/job.h"
#include "gui/base/widgets.h"
#include "gui/state/subject.h"

/* A count that ends sooner replaces the old tree with no flicker between them. */
#define PATIENCE_MS 150

struct _BcTopDown {
    GtkStack parent;
    BcReport *report;
    BcViewState *state;
    GtkTreeView *table;
    GtkWidget *advice;
    GtkWidget *progress;
    BcJob *job;
    guint progress_timer;
    uint64_t samples;
};

G_DEFINE_TYPE(BcTopDown, bc_top_down, GTK_TYPE_STACK)

static guint changed;

typedef struct {
    BcSelection *selection;
    BcCallTree *tree;
} Count;

static const char *advice_for_no_samples(BcTopDown *self)
{
    const BcReportInfo *info = bc_report_info(self->report);
    if (!info->sample_hz)
        return "It was recorded with sampling switched off.";
    if (!info->samples)
        return "Samples are taken only while a thread is on a CPU, and these ran too briefly. "
               "Record for longer, or raise --sampling-frequency.";
    return "Samples are taken only while a thread is on a CPU. Select a range or a row with marks "
           "above its states, or press Escape to clear the selection.";
}

static void count_run(void *data, BcProgress *progress)
{
    Count *count = data;
    count->tree = bc_call_tree_new(count->selection, progress);
}

static void count_done(void *data, void *owner)
{
    Count *count = data;
    BcTopDown *self = owner;
    self->job = NULL;
    g_clear_handle_id(&self->progress_timer, g_source_remove);

    g_autoptr(BcCallModel) model = bc_call_model_new(self->report, g_steal_pointer(&count->tree));
    self->samples = bc_call_model_samples(model);
    bc_call_table_show(self->table, model);
    gtk_label_set_text(GTK_LABEL(self->advice), advice_for_no_samples(self));
    gtk_stack_set_visible_child_name(GTK_STACK(self), self->samples ? "table" : "empty");
    g_signal_emit(self, changed, 0);
}

static void count_free(void *data)
{
    Count *count = data;
    g_clear_pointer(&count->tree, bc_call_tree_free);
    bc_selection_free(count->selection);
    g_free(count);
}

static gboolean show_progress(void *data)
{
    BcTopDown *self = data;
    gtk_progress_bar_set_fraction(GTK_PROGRESS_BAR(self->progress), bc_job_fraction(self->job));
    gtk_stack_set_visible_child_name(GTK_STACK(self), "counting");
    return G_SOURCE_CONTINUE;
}

static void stop_counting(BcTopDown *self)
{
    g_clear_pointer(&self->job, bc_job_cancel);
    g_clear_handle_id(&self->progress_timer, g_source_remove);
}

static void start_counting(BcTopDown *self)
{
    static const BcJobType type = {count_run, count_done, count_free};
    stop_counting(self);

    Count *count = g_new0(Count, 1);
    count->selection = bc_selection_from_view_state(self->state, self->report);
    self->job = bc_job_start(&type, count, self);
    self->progress_timer = g_timeout_add(PATIENCE_MS, show_progress, self);
    g_signal_emit(self, changed, 0);
}

static GtkWidget *add_message(BcTopDown *self, const char *name, const char *title)
{
    GtkWidget *box = bc_box_new(GTK_ORIENTATION_VERTICAL, 6, NULL);
    g_object_set(box, "halign", GTK_ALIGN_CENTER, "valign", GTK_ALIGN_CENTER, NULL);
    bc_box_add(box, bc_paragraph_new(title, "heading"));
    gtk_stack_add_named(GTK_STACK(self), box, name);
    return box;
}

static void bc_top_down_init(BcTopDown *self)
{
    GtkWidget *scroller = gtk_scrolled_window_new(NULL, NULL);
    self->table = bc_call_table_new("Top-down tree");
    gtk_container_add(GTK_CONTAINER(scroller), GTK_WIDGET(self->table));
    gtk_stack_add_named(GTK_STACK(self), scroller, "table");

    self->advice = bc_box_add(add_message(self, "empty", "No samples here"),
                              bc_paragraph_new("", "dim-label"));
    self->progress =
        bc_box_add(add_message(self, "counting", "Counting samples…"), gtk_progress_bar_new());
    bc_widget_add_class(GTK_WIDGET(self), "view");
    gtk_widget_show_all(GTK_WIDGET(self));
}

static void dispose(GObject *object)
{
    BcTopDown *self = BC_TOP_DOWN(object);
    stop_counting(self);
    if (self->state)
        g_signal_handlers_disconnect_by_data(self->state, self);
    g_clear_object(&self->state);
    g_clear_pointer(&self->report, bc_report_unref);
    G_OBJECT_CLASS(bc_top_down_parent_class)->dispose(object);
}

static void bc_top_down_class_init(BcTopDownClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    changed = g_signal_new("changed", BC_TYPE_TOP_DOWN, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                           G_TYPE_NONE, 0);
}

GtkWidget *bc_top_down_new(BcReport *report, BcViewState *state)
{
    BcTopDown *self = g_object_new(BC_TYPE_TOP_DOWN, NULL);
    self->report = bc_report_ref(report);
    self->state = g_object_ref(state);
    g_signal_connect_swapped(state, "selection-changed", G_CALLBACK(start_counting), self);
    start_counting(self);
    return GTK_WIDGET(self);
}

bool bc_top_down_samples(BcTopDown *self, uint64_t *samples)
{
    *samples = self->samples;
    return !self->job;
}
