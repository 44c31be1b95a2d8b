#include "gui/record/prompter.h"

#include "gui/base/widgets.h"
#include "gui/record/askpass.h"
#include "gui/record/parts.h"
#include "gui/record/passwords.h"

struct BcPrompter {
    GtkWindow *parent;
    void (*cancelled)(void *parent);
    BcPasswords *passwords;
    BcAskpass *askpass;
    char *place;

    /* While the user is being asked. */
    char *prompt;
    GtkWidget *dialog;
    GtkEntry *entry; /* NULL unless it is for a secret */
};

static void close_dialog(void *data)
{
    BcPrompter *self = data;
    self->entry = NULL;
    g_clear_pointer(&self->dialog, gtk_widget_destroy);
    g_clear_pointer(&self->prompt, g_free);
}

static void on_response(BcPrompter *self, int response)
{
    const bool is_answered = response == GTK_RESPONSE_ACCEPT;
    if (is_answered && self->entry)
        bc_passwords_note(self->passwords, self->prompt, gtk_entry_get_text(self->entry));
    if (is_answered)
        bc_askpass_answer(self->askpass, self->entry ? gtk_entry_get_text(self->entry) : "yes");
    close_dialog(self);
    if (!is_answered)
        self->cancelled(self->parent);
}

static void add_secret_entry(BcPrompter *self, GtkWidget *area, bool is_repeat)
{
    self->entry = GTK_ENTRY(bc_box_add(area, gtk_entry_new()));
    g_object_set(self->entry, "visibility", FALSE, "input-purpose", GTK_INPUT_PURPOSE_PASSWORD,
                 "activates-default", TRUE, "width-chars", 36, NULL);
    bc_widget_set_accessible_name(GTK_WIDGET(self->entry), "Password or code");
    if (is_repeat)
        bc_box_add(area,
                   bc_text_new("Asked again: the last answer was probably wrong.", "problem"));
}

static void open_dialog(BcPrompter *self, BcQuestionKind kind, bool is_repeat)
{
    static const char *const titles[] = {
        [BC_QUESTION_SECRET] = "Authenticate on",
        [BC_QUESTION_YES_OR_NO] = "A question about",
        [BC_QUESTION_NOTICE] = "Logging in to",
    };
    self->dialog = gtk_message_dialog_new(self->parent, GTK_DIALOG_MODAL, GTK_MESSAGE_OTHER,
                                          GTK_BUTTONS_CANCEL, "%s %s", titles[kind], self->place);
    GtkDialog *dialog = GTK_DIALOG(self->dialog);
    GtkWidget *area = gtk_message_dialog_get_message_area(GTK_MESSAGE_DIALOG(dialog));
    g_autoptr(GList) labels = gtk_container_get_children(GTK_CONTAINER(area));
    bc_widget_add_class(labels->data, "heading");
    gtk_widget_set_margin_top(area, 12);
    g_autofree char *prompt = bc_safe_lines(self->prompt);
    g_object_set(bc_box_add(area, bc_text_new(prompt, NULL)), "max-width-chars", 76, "selectable",
                 TRUE, "can-focus", FALSE, NULL);

    if (kind == BC_QUESTION_SECRET) {
        add_secret_entry(self, area, is_repeat);
        bc_widget_add_class(gtk_dialog_add_button(dialog, "C_ontinue", GTK_RESPONSE_ACCEPT),
                            "suggested-action");
    } else if (kind == BC_QUESTION_YES_OR_NO) {
        gtk_dialog_add_button(dialog, "_Yes", GTK_RESPONSE_ACCEPT);
    }
    /* A stray Enter must not trust a host. */
    gtk_dialog_set_default_response(dialog,
                                    self->entry ? GTK_RESPONSE_ACCEPT : GTK_RESPONSE_CANCEL);
    g_signal_connect_swapped(dialog, "response", G_CALLBACK(on_response), self);
    gtk_widget_show_all(self->dialog);
}

static void on_asked(void *data, BcQuestionKind kind, const char *prompt)
{
    BcPrompter *self = data;
    bool is_repeat = false;
    const char *known = kind == BC_QUESTION_SECRET
                            ? bc_passwords_recall(self->passwords, prompt, &is_repeat)
                            : NULL;
    close_dialog(self);
    if (known) {
        bc_askpass_answer(self->askpass, known);
    } else {
        self->prompt = g_strdup(prompt);
        open_dialog(self, kind, is_repeat);
    }
}

BcPrompter *bc_prompter_new(GtkWindow *parent, void (*cancelled)(void *parent))
{
    BcPrompter *self = g_new(BcPrompter, 1);
    *self = (BcPrompter){parent, cancelled, bc_passwords_new()};
    return self;
}

void bc_prompter_free(BcPrompter *self)
{
    bc_prompter_end(self, false);
    bc_passwords_free(self->passwords);
    g_free(self);
}

const char *bc_prompter_begin(BcPrompter *self, const char *host, GError **error)
{
    static const BcAskpassListener listener = {on_asked, close_dialog};
    bc_prompter_end(self, false);
    bc_passwords_begin_attempt(self->passwords, host);
    self->place = g_strdup(host ?: "this machine");
    self->askpass = bc_askpass_new(&listener, self, error);
    return self->askpass ? bc_askpass_program(self->askpass) : NULL;
}

void bc_prompter_end(BcPrompter *self, bool is_doubtful)
{
    if (self->askpass && is_doubtful)
        bc_passwords_doubt_last(self->passwords);
    close_dialog(self);
    g_clear_pointer(&self->askpass, bc_askpass_free);
    g_clear_pointer(&self->place, g_free);
}
