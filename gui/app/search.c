#include "gui/app/search.h"

#include "common/base/quantity.h"
#include "gui/base/job.h"
#include "gui/base/widgets.h"

struct _BcSearch {
    GtkBox parent;
    GtkWidget *entry;
    GtkWidget *count;
    BcPage *page; /* loaded, or NULL */
    BcJob *job;
    bool is_stale;  /* the text has changed since the job began */
    int steps_owed; /* asked for before the job ended */
};

G_DEFINE_TYPE(BcSearch, bc_search, GTK_TYPE_BOX)

typedef struct {
    BcReport *report;
    char *text;
    BcMatches *matches;
    size_t n_threads;
} Hunt;

static void hunt_run(void *data, BcProgress *progress)
{
    Hunt *hunt = data;
    hunt->matches = bc_matches_new(hunt->report, hunt->text);
    size_t count;
    const BcThread *threads = bc_report_threads(hunt->report, &count);
    for (uint32_t i = 0; i < count; i++)
        hunt->n_threads += bc_report_thread_is_recorded(hunt->report, i) &&
                           bc_matches_has_name(hunt->matches, threads[i].name);
}

static void append_count(GString *text, size_t count, const char *noun)
{
    if (count)
        g_string_append_printf(text, "%s%s %s%s", text->len ? ", " : "",
                               bc_quantity_count(count).text, noun, count == 1 ? "" : "s");
}

static void start(BcSearch *self);

static void leave(BcSearch *self)
{
    if (self->page)
        bc_page_focus_timeline(self->page);
}

/* Where there are no calls to step through, the timeline is the place to look. */
static void step_match(BcSearch *self, int step)
{
    BcLiveView *view = self->page ? bc_analysis_pane_view(bc_page_analysis(self->page)) : NULL;
    if (!view || !bc_live_view_can_step(view) || !gtk_entry_get_text_length(GTK_ENTRY(self->entry)))
        leave(self);
    else if (self->job)
        self->steps_owed += step;
    else
        bc_live_view_step_match(view, step);
}

static void hunt_done(void *data, void *owner)
{
    const Hunt *hunt = data;
    BcSearch *self = owner;
    self->job = NULL;
    if (self->is_stale) {
        start(self);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    append_count(text, bc_matches_count_functions(hunt->matches), "function");
    append_count(text, hunt->n_threads, "thread");
    gtk_label_set_text(GTK_LABEL(self->count), text->len ? text->str : "No function or thread");
    bc_view_state_set_matches(bc_page_state(self->page), hunt->matches);
    if (self->steps_owed)
        step_match(self, self->steps_owed);
    self->steps_owed = 0;
}

static void hunt_free(void *data)
{
    Hunt *hunt = data;
    g_clear_pointer(&hunt->matches, bc_matches_unref);
    bc_report_unref(hunt->report);
    g_free(hunt->text);
    g_free(hunt);
}

/* A search cannot be stopped, so fast typing waits for it instead of starting more. */
static void start(BcSearch *self)
{
    static const BcJobType type = {hunt_run, hunt_done, hunt_free};
    self->is_stale = self->job != NULL;
    if (self->job)
        return;
    const char *text = gtk_entry_get_text(GTK_ENTRY(self->entry));
    if (self->page && *text) {
        Hunt *hunt = g_new(Hunt, 1);
        *hunt = (Hunt){bc_report_ref(bc_page_report(self->page)), g_strdup(text)};
        self->job = bc_job_start(&type, hunt, self);
        return;
    }
    gtk_label_set_text(GTK_LABEL(self->count), "");
    if (self->page && bc_view_state_matches(bc_page_state(self->page)))
        bc_view_state_set_matches(bc_page_state(self->page), NULL);
}

static void on_changed(BcSearch *self)
{
    self->steps_owed = 0;
    start(self);
}

static void on_activated(BcSearch *self)
{
    step_match(self, 1);
}

static gboolean on_key_press(BcSearch *self, GdkEventKey *event)
{
    if ((event->keyval != GDK_KEY_Return && event->keyval != GDK_KEY_KP_Enter) ||
        !(event->state & GDK_SHIFT_MASK))
        return GDK_EVENT_PROPAGATE;
    step_match(self, -1);
    return GDK_EVENT_STOP;
}

static void give_up(BcSearch *self)
{
    gtk_entry_set_text(GTK_ENTRY(self->entry), "");
    leave(self);
}

static void bc_search_init(BcSearch *self)
{
    gtk_box_set_spacing(GTK_BOX(self), 8);
    self->count = bc_box_add(GTK_WIDGET(self), bc_line_new("", "small"));
    self->entry = bc_box_add(GTK_WIDGET(self), gtk_search_entry_new());
    g_object_set(self->entry, "placeholder-text", "Search (Ctrl+F)", "width-chars", 14,
                 "max-width-chars", 22, "tooltip-text",
                 "Marks the functions, modules and threads that have this text in their names. "
                 "Enter goes to the next call that matches.",
                 NULL);
    bc_widget_set_accessible_name(self->entry, "Search");
    g_signal_connect_swapped(self->entry, "changed", G_CALLBACK(on_changed), self);
    g_signal_connect_swapped(self->entry, "activate", G_CALLBACK(on_activated), self);
    g_signal_connect_swapped(self->entry, "key-press-event", G_CALLBACK(on_key_press), self);
    g_signal_connect_swapped(self->entry, "stop-search", G_CALLBACK(give_up), self);
}

static void forget_page(BcSearch *self)
{
    g_clear_pointer(&self->job, bc_job_cancel);
    g_clear_object(&self->page);
    self->steps_owed = 0;
}

static void destroy(GtkWidget *widget)
{
    forget_page(BC_SEARCH(widget));
    GTK_WIDGET_CLASS(bc_search_parent_class)->destroy(widget);
}

static void bc_search_class_init(BcSearchClass *class)
{
    GTK_WIDGET_CLASS(class)->destroy = destroy;
}

GtkWidget *bc_search_new(void)
{
    return g_object_new(BC_TYPE_SEARCH, "sensitive", FALSE, NULL);
}

void bc_search_follow_page(BcSearch *self, BcPage *page)
{
    page = page && bc_page_report(page) ? page : NULL;
    if (page == self->page)
        return;
    forget_page(self);
    self->page = page ? g_object_ref(page) : NULL;
    gtk_widget_set_sensitive(GTK_WIDGET(self), page != NULL);
    start(self);
}

void bc_search_focus(BcSearch *self)
{
    gtk_widget_grab_focus(self->entry);
}

bool bc_search_is_settled(BcSearch *self)
{
    return !self->job;
}
