#include "gui/record/dialog.h"

#include "gui/base/widgets.h"
#include "gui/record/form.h"
#include "gui/record/history.h"
#include "gui/record/monitor.h"
#include "gui/record/parts.h"
#include "gui/record/prompter.h"

#define FIRST_WIDTH 960
#define FIRST_HEIGHT 500
#define UPDATE_MS 100

typedef enum {
    STAGE_FORM, /* where a run is a check */
    STAGE_RECORDING,
    STAGE_ENDED,
} Stage;

typedef enum {
    CLOSING_NOTHING,
    CLOSING_DIALOG,
    CLOSING_PARENT,
} Closing;

struct _BcRecordDialog {
    GtkWindow parent;
    GtkWidget *pages, *close, *record, *stop, *back;
    BcForm *form;
    BcMonitor *monitor;
    BcPrompter *prompter;
    Stage stage;
    Closing closing; /* once the recording has ended */
    BcRun *run;
    BcPlan plan; /* of the run */
    guint updates;
    uint32_t clicked_ms; /* when a button of the header last was, by the events' clock */
};

G_DEFINE_TYPE(BcRecordDialog, bc_record_dialog, GTK_TYPE_WINDOW)

static guint recorded;

static void enter(BcRecordDialog *self, Stage stage)
{
    self->stage = stage;
    gtk_stack_set_visible_child(GTK_STACK(self->pages), stage == STAGE_FORM
                                                            ? GTK_WIDGET(self->form)
                                                            : bc_monitor_widget(self->monitor));
    bc_widget_reveal(self->close, stage != STAGE_RECORDING);
    bc_widget_reveal(self->record, stage == STAGE_FORM);
    bc_widget_reveal(self->stop, stage == STAGE_RECORDING);
    bc_widget_reveal(self->back, stage == STAGE_ENDED);
    gtk_window_set_default(GTK_WINDOW(self), stage == STAGE_FORM ? self->record : NULL);
    if (stage == STAGE_FORM)
        bc_form_focus(self->form);
    else
        gtk_widget_grab_focus(stage == STAGE_RECORDING ? self->stop : self->close);
}

/* Runs */

/* An answer is proved only by getting past the steps that ask. */
static bool doubts_last_answer(const BcRunState *state)
{
    static const char *const asking[] = {"connect", "log in", "permission", NULL};
    return state->n_stops || (state->failed_step && g_strv_contains(asking, state->failed_step));
}

static BcRun *take_run(BcRecordDialog *self)
{
    g_clear_handle_id(&self->updates, g_source_remove);
    bc_prompter_end(self->prompter, doubts_last_answer(bc_run_state(self->run)));
    return g_steal_pointer(&self->run);
}

static void abandon_run(BcRecordDialog *self)
{
    g_clear_handle_id(&self->updates, g_source_remove);
    g_clear_pointer(&self->run, bc_run_free);
    bc_prompter_end(self->prompter, true);
}

static bool start_run(BcRecordDialog *self, char **words, const BcRunListener *listener,
                      GError **error)
{
    BcRunRequest request = {words, .is_remote = self->plan.is_remote,
                            .runs_command = self->plan.kind == BC_PLAN_COMMAND};
    if (self->plan.is_remote || self->plan.as_root) {
        request.askpass = bc_prompter_begin(self->prompter, bc_plan_host(&self->plan), error);
        if (!request.askpass)
            return false;
    }
    self->run = bc_run_start(&request, listener, self, error);
    if (!self->run)
        bc_prompter_end(self->prompter, false);
    return self->run != NULL;
}

/* Reads the form for a new run. Where it has problems, shows them and returns NULL. */
static char **prepare(BcRecordDialog *self, char **(*words_of)(const BcPlan *, BcPlanProblems *))
{
    g_auto(BcPlan) plan = {0};
    g_auto(BcPlanProblems) problems = {0};
    bc_form_read(self->form, &plan);
    char **words = words_of(&plan, &problems);
    if (!words) {
        bc_form_insist(self->form, &problems);
        return NULL;
    }
    if (self->run) {
        abandon_run(self);
        bc_form_show_status(self->form, NULL, NULL);
    }
    bc_plan_clear(&self->plan);
    self->plan = plan;
    plan = (BcPlan){0};
    return words;
}

static void stop(void *data)
{
    BcRecordDialog *self = data;
    if (self->run)
        bc_run_stop(self->run);
    if (self->stage == STAGE_RECORDING)
        bc_monitor_update(self->monitor, bc_run_state(self->run));
}

/* Checking */

static void on_checked(void *data)
{
    BcRecordDialog *self = data;
    g_autoptr(BcRun) run = take_run(self);
    const BcRunState *state = bc_run_state(run);
    g_autoptr(JsonObject) status = bc_json_fields_parse(state->json->str);
    const char *failure = state->failure ?: "bpfcollect gave a status that cannot be read";
    if (status && self->plan.is_remote)
        bc_history_add_host(bc_plan_host(&self->plan));
    bc_form_show_status(self->form, status, state->n_stops ? NULL : failure);
}

static void check(BcRecordDialog *self)
{
    static const BcRunListener listener = {.ended = on_checked};
    if (self->run) {
        stop(self);
        return;
    }
    g_auto(GStrv) words = prepare(self, bc_plan_status_words);
    g_autoptr(GError) error = NULL;
    if (words && start_run(self, words, &listener, &error))
        bc_form_show_checking(self->form);
    else if (words)
        bc_form_show_status(self->form, NULL, error->message);
}

/* Only a check that neither connects nor asks is made unbidden. */
static void on_target_changed(BcRecordDialog *self)
{
    g_auto(BcPlan) plan = {0};
    bc_form_read(self->form, &plan);
    abandon_run(self);
    if (!plan.is_remote && !plan.as_root)
        check(self);
}

/* Recording */

static gboolean update(void *data)
{
    BcRecordDialog *self = data;
    const BcRunState *state = bc_run_state(self->run);
    const char *label = state->phase == BC_RUN_STARTING                      ? "_Cancel"
                        : state->phase == BC_RUN_FINISHING || state->n_stops ? "_Stop Now"
                                                                             : "_Stop";
    if (g_strcmp0(label, gtk_button_get_label(GTK_BUTTON(self->stop))) != 0)
        gtk_button_set_label(GTK_BUTTON(self->stop), label);
    bc_monitor_update(self->monitor, state);
    return G_SOURCE_CONTINUE;
}

/* The recorded program must not be able to ask for a password that is kept. */
static void on_progress(void *data)
{
    BcRecordDialog *self = data;
    const BcRunState *state = bc_run_state(self->run);
    if (state->phase != BC_RUN_STARTING || g_strcmp0(state->step, "start") == 0)
        bc_prompter_end(self->prompter, false);
}

static void announce_report(BcRecordDialog *self, const BcRunState *state)
{
    /* bpfcollect names another file where it could not keep the one asked for. */
    g_autofree char *asked = bc_plan_report_path(&self->plan);
    const bool is_named = state->report && g_file_test(state->report, G_FILE_TEST_IS_REGULAR);
    if (self->plan.is_remote)
        bc_history_add_host(bc_plan_host(&self->plan));
    bc_form_propose_report(self->form);
    g_signal_emit(self, recorded, 0, is_named ? state->report : asked);
}

/* bpfcollect's advice is written for a terminal. */
static void show_refusal(BcRecordDialog *self, const BcRunState *state)
{
    const bool lacks_root = !self->plan.as_root && strstr(state->failure, "run it as root");
    g_autofree char *message =
        g_strconcat(state->failure, lacks_root ? "\n  in this dialog, tick “As root”" : "", NULL);
    bc_form_show_failure(self->form, message);
}

/* Says what the user must see before the dialog goes, and returns whether there was anything. */
static bool show_trouble(BcRecordDialog *self, const BcRunState *state)
{
    const bool has_begun = state->phase != BC_RUN_STARTING || state->has_report;
    if (!has_begun && !state->n_stops) {
        show_refusal(self, state);
        enter(self, STAGE_FORM);
        return true;
    }
    if (has_begun && state->failure) {
        bc_monitor_end(self->monitor, GTK_MESSAGE_ERROR, state->failure);
    } else if (has_begun && state->exit_status && !state->n_stops) {
        g_autofree char *message = g_strdup_printf(
            "The command failed, with status %d\nIts report is open in the main window.",
            state->exit_status);
        bc_monitor_end(self->monitor, GTK_MESSAGE_WARNING, message);
    } else {
        return false;
    }
    enter(self, STAGE_ENDED);
    return true;
}

static void on_recorded(void *data)
{
    BcRecordDialog *self = data;
    update(self);
    g_autoptr(BcRun) run = take_run(self);
    const BcRunState *state = bc_run_state(run);
    const Closing closing = self->closing;
    self->closing = CLOSING_NOTHING;
    if (state->has_report)
        announce_report(self, state);
    if (show_trouble(self, state))
        return;

    GtkWindow *parent = gtk_window_get_transient_for(GTK_WINDOW(self));
    if (state->has_report || closing != CLOSING_NOTHING)
        gtk_widget_destroy(GTK_WIDGET(self));
    else
        enter(self, STAGE_FORM);
    if (closing == CLOSING_PARENT)
        gtk_window_close(parent);
}

static void record(BcRecordDialog *self)
{
    static const BcRunListener listener = {on_progress, on_recorded};
    g_auto(GStrv) words = self->stage == STAGE_FORM ? prepare(self, bc_plan_profile_words) : NULL;
    if (!words)
        return;
    g_autoptr(GError) error = NULL;
    bc_history_save(&self->plan);
    const bool has_started = start_run(self, words, &listener, &error);
    bc_form_show_failure(self->form, has_started ? NULL : error->message);
    if (!has_started)
        return;
    bc_monitor_begin(self->monitor, &self->plan);
    self->updates = g_timeout_add(UPDATE_MS, update, self);
    update(self);
    enter(self, STAGE_RECORDING);
}

static void go_back(BcRecordDialog *self)
{
    enter(self, STAGE_FORM);
}

/* Closing */

/* A second signal would give up part of the report, so only the Stop button sends one. */
static gboolean put_off(BcRecordDialog *self, Closing closing)
{
    if (self->stage != STAGE_RECORDING)
        return GDK_EVENT_PROPAGATE;
    const BcRunState *state = bc_run_state(self->run);
    self->closing = MAX(self->closing, closing);
    if (!state->n_stops && state->phase != BC_RUN_FINISHING)
        stop(self);
    return GDK_EVENT_STOP;
}

static gboolean on_parent_delete(BcRecordDialog *self)
{
    return put_off(self, CLOSING_PARENT);
}

static gboolean delete_event(GtkWidget *widget, GdkEventAny *event)
{
    return put_off(BC_RECORD_DIALOG(widget), CLOSING_DIALOG);
}

static gboolean key_press_event(GtkWidget *widget, GdkEventKey *event)
{
    if (event->keyval != GDK_KEY_Escape)
        return GTK_WIDGET_CLASS(bc_record_dialog_parent_class)->key_press_event(widget, event);
    gtk_window_close(GTK_WINDOW(widget));
    return GDK_EVENT_STOP;
}

static void destroy(GtkWidget *widget)
{
    BcRecordDialog *self = BC_RECORD_DIALOG(widget);
    if (self->prompter)
        abandon_run(self);
    self->stage = STAGE_ENDED;
    g_clear_pointer(&self->prompter, bc_prompter_free);
    bc_plan_clear(&self->plan);
    GTK_WIDGET_CLASS(bc_record_dialog_parent_class)->destroy(widget);
}

/* Building */

/* Record, Cancel, Stop and Stop Now take turns in one place, so a double click would press two. */
static void drop_second_click(GtkWidget *button, BcRecordDialog *self)
{
    GdkEvent *event = gtk_get_current_event();
    if (event && event->type == GDK_BUTTON_RELEASE) {
        int interval_ms;
        g_object_get(gtk_widget_get_settings(button), "gtk-double-click-time", &interval_ms, NULL);
        if (event->button.time - self->clicked_ms < (uint32_t)interval_ms)
            g_signal_stop_emission_by_name(button, "clicked");
        self->clicked_ms = event->button.time;
    }
    g_clear_pointer(&event, gdk_event_free);
}

static GtkWidget *button_new(BcRecordDialog *self, const char *mnemonic, const char *css_class,
                             GCallback clicked)
{
    GtkWidget *button = gtk_button_new_with_mnemonic(mnemonic);
    bc_widget_add_class(button, css_class);
    gtk_widget_set_size_request(button, 90, -1);
    g_signal_connect(button, "clicked", G_CALLBACK(drop_second_click), self);
    g_signal_connect_swapped(button, "clicked", clicked, self);
    return button;
}

static GtkWidget *header_new(BcRecordDialog *self)
{
    self->close = button_new(self, "_Close", NULL, G_CALLBACK(gtk_window_close));
    self->record = button_new(self, "_Record", "suggested-action", G_CALLBACK(record));
    self->stop = button_new(self, "_Stop", "destructive-action", G_CALLBACK(stop));
    self->back = button_new(self, "_Back to the Form", NULL, G_CALLBACK(go_back));
    gtk_widget_set_can_default(self->record, TRUE);

    GtkHeaderBar *header = GTK_HEADER_BAR(gtk_header_bar_new());
    gtk_header_bar_set_title(header, "New Recording");
    gtk_header_bar_pack_start(header, self->close);
    gtk_header_bar_pack_end(header, self->record);
    gtk_header_bar_pack_end(header, self->stop);
    gtk_header_bar_pack_end(header, self->back);
    gtk_widget_show_all(GTK_WIDGET(header));
    return GTK_WIDGET(header);
}

static void bc_record_dialog_init(BcRecordDialog *self)
{
    gtk_window_set_titlebar(GTK_WINDOW(self), header_new(self));
    gtk_window_set_default_size(GTK_WINDOW(self), FIRST_WIDTH, FIRST_HEIGHT);
    bc_widget_add_class(GTK_WIDGET(self), "record");
    atk_object_set_role(gtk_widget_get_accessible(GTK_WIDGET(self)), ATK_ROLE_DIALOG);

    self->prompter = bc_prompter_new(GTK_WINDOW(self), stop);
    self->form = bc_form_new();
    self->monitor = bc_monitor_new();
    self->pages = g_object_new(GTK_TYPE_STACK, "visible", TRUE, NULL);
    gtk_container_add(GTK_CONTAINER(self->pages), GTK_WIDGET(self->form));
    gtk_container_add(GTK_CONTAINER(self->pages), bc_monitor_widget(self->monitor));
    gtk_container_add(GTK_CONTAINER(self), self->pages);

    g_signal_connect_swapped(self->form, "target-changed", G_CALLBACK(on_target_changed), self);
    g_signal_connect_swapped(self->form, "check", G_CALLBACK(check), self);
    enter(self, STAGE_FORM);
    on_target_changed(self);
}

static void bc_record_dialog_class_init(BcRecordDialogClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    widget->destroy = destroy;
    widget->delete_event = delete_event;
    widget->key_press_event = key_press_event;
    recorded = g_signal_new("recorded", BC_TYPE_RECORD_DIALOG, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                            NULL, G_TYPE_NONE, 1, G_TYPE_STRING);
}

GtkWidget *bc_record_dialog_new(GtkWindow *parent)
{
    GtkWidget *self = g_object_new(
        BC_TYPE_RECORD_DIALOG, "transient-for", parent, "destroy-with-parent", TRUE, "type-hint",
        GDK_WINDOW_TYPE_HINT_DIALOG, "window-position", GTK_WIN_POS_CENTER_ON_PARENT, NULL);
    g_signal_connect_object(parent, "delete-event", G_CALLBACK(on_parent_delete), self,
                            G_CONNECT_SWAPPED);
    return self;
}
