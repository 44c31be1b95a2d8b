#include "gui/inspector/card.h"

#include "gui/base/widgets.h"
#include "gui/state/pick-steps.h"

#include <inttypes.h>

#define GAP 7
#define NO_TIME (-1)

BcLink bc_link_to(uint32_t thread, int64_t time_ns, BcSpan span)
{
    BcLink link;
    g_snprintf(link.text, sizeof link.text, "%u %" PRId64 " %" PRId64 " %" PRId64, thread, time_ns,
               span.start_ns, span.end_ns);
    return link;
}

BcLink bc_link_to_analysis(uint32_t thread, BcSpan span)
{
    return bc_link_to(thread, NO_TIME, span);
}

static void analyse(BcViewState *state, uint32_t thread, BcSpan span)
{
    BcRecipe recipe = *bc_view_state_recipe(state);
    recipe.measure = BC_MEASURE_BOTH;
    bc_view_state_begin(state, BC_GESTURE_SINGLE, 0);
    bc_view_state_select_range(state, span);
    bc_view_state_select_subject(state, (BcSubject){BC_SUBJECT_THREAD, thread});
    bc_view_state_set_recipe(state, &recipe);
}

static gboolean follow_link(BcCard *self, const char *href)
{
    if (g_str_equal(href, BC_LINK_TO_WAKER)) {
        bc_pick_step(self->state, self->report, (BcPickStep){BC_STEP_WAKER});
        return TRUE;
    }
    char *rest;
    BcPick pick = {BC_PICK_STAY, (uint32_t)g_ascii_strtoull(href, &rest, 10)};
    pick.time_ns = g_ascii_strtoll(rest, &rest, 10);
    BcSpan span = {g_ascii_strtoll(rest, &rest, 10)};
    span.end_ns = g_ascii_strtoll(rest, NULL, 10);
    if (pick.time_ns == NO_TIME) {
        analyse(self->state, pick.thread, span);
    } else if (bc_span_length_ns(span)) {
        bc_view_state_begin(self->state, BC_GESTURE_SINGLE, 0);
        bc_view_state_reveal(self->state, pick, span);
    } else {
        bc_pick_go_to(self->state, pick);
    }
    return TRUE;
}

void bc_card_clear(BcCard *self)
{
    bc_container_clear(self->box);
    g_string_truncate(self->text, 0);
}

static GtkWidget *add(BcCard *self, GtkWidget *child)
{
    bc_box_add(self->box, child);
    gtk_widget_show_all(child);
    return child;
}

void bc_card_gap(BcCard *self)
{
    gtk_widget_set_size_request(add(self, bc_box_new(GTK_ORIENTATION_VERTICAL, 0, NULL)), -1, GAP);
    g_string_append_c(self->text, '\n');
}

/* Tab passes over plain lines, but one whose text is being selected needs the focus for Ctrl+C. */
static gboolean allow_focus(GtkWidget *label)
{
    gtk_widget_set_can_focus(label, TRUE);
    return GDK_EVENT_PROPAGATE;
}

G_GNUC_PRINTF(2, 0)
static GtkWidget *label_new(BcCard *self, const char *format, va_list arguments)
{
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    GtkWidget *label = gtk_label_new(NULL);
    gtk_label_set_markup(GTK_LABEL(label), markup);
    g_object_set(label, "xalign", 0.0, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                 "track-visited-links", FALSE, NULL);
    if (!strstr(format, "<a ")) {
        g_object_set(label, "selectable", TRUE, "can-focus", FALSE, NULL);
        g_signal_connect(label, "button-press-event", G_CALLBACK(allow_focus), NULL);
    }
    g_signal_connect_swapped(label, "activate-link", G_CALLBACK(follow_link), self);
    g_string_append_printf(self->text, "%s\n", gtk_label_get_text(GTK_LABEL(label)));
    return label;
}

GtkWidget *bc_card_line(BcCard *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GtkWidget *label = label_new(self, format, arguments);
    va_end(arguments);
    return add(self, label);
}

void bc_card_stack(BcCard *self, BcStackLook look, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GtkWidget *title = label_new(self, format, arguments);
    va_end(arguments);
    bc_stack_append_text(self->text, self->report, look.stack);
    add(self, look.stack == BC_NO_INDEX
                  ? title
                  : bc_stack_view_new(self->report, self->state, title, look));
}

GtkWidget *bc_card_note(BcCard *self, const char *text)
{
    return bc_card_line(self, "<span alpha='70%%'>%s</span>", text);
}
