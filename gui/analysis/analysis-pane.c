#include "gui/analysis/analysis-pane.h"

#include "gui/analysis/top-down.h"
#include "gui/base/widgets.h"
#include "gui/state/subject.h"
#include "gui/state/ticks.h"

struct _BcAnalysisPane {
    GtkBox parent;
    BcReport *report;
    BcViewState *state;
    BcTopDown *top_down;
    GtkWidget *summary;
    GtkWidget *hint;
    GtkWidget *clear;
};

G_DEFINE_TYPE(BcAnalysisPane, bc_analysis_pane, GTK_TYPE_BOX)

static void append_range(GString *text, BcSpan range)
{
    const int64_t length_ns = bc_span_length_ns(range), precision_ns = length_ns / 100;
    if (!length_ns) {
        g_string_append(text, "Whole capture");
        return;
    }
    g_string_append_printf(text, "%s to %s (%s)",
                           bc_ticks_format(range.start_ns, precision_ns, range.end_ns).text,
                           bc_ticks_format(range.end_ns, precision_ns, range.end_ns).text,
                           bc_quantity_duration(length_ns).text);
}

static void describe_selection(BcAnalysisPane *self)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *whose = bc_subject_describe(bc_view_state_subject(self->state), self->report);
    append_range(text, bc_view_state_range(self->state));
    g_string_append_printf(text, " · %s", whose);

    uint64_t samples;
    if (bc_top_down_samples(self->top_down, &samples))
        g_string_append_printf(text, " · %s sample%s", bc_quantity_count(samples).text,
                               samples == 1 ? "" : "s");
    gtk_label_set_text(GTK_LABEL(self->summary), text->str);

    const bool selected = bc_view_state_has_selection(self->state);
    gtk_widget_set_visible(self->clear, selected);
    gtk_widget_set_visible(self->hint, !selected);
}

static void clear_selection(BcAnalysisPane *self)
{
    bc_view_state_begin(self->state, BC_GESTURE_SINGLE, gtk_get_current_event_time());
    bc_view_state_clear_selection(self->state);
}

static gboolean on_key_press(BcAnalysisPane *self, GdkEventKey *event)
{
    if (event->keyval != GDK_KEY_Escape)
        return GDK_EVENT_PROPAGATE;
    clear_selection(self);
    return GDK_EVENT_STOP;
}

static void bc_analysis_pane_init(BcAnalysisPane *self)
{
    gtk_orientable_set_orientation(GTK_ORIENTABLE(self), GTK_ORIENTATION_VERTICAL);
    GtkWidget *bar =
        bc_box_add(GTK_WIDGET(self), bc_box_new(GTK_ORIENTATION_HORIZONTAL, 12, "strip"));
    bc_box_add(bar, bc_line_new("Top-down", "strong"));
    self->summary = bc_box_fill(bar, bc_line_new("", NULL));
    self->hint = bc_box_add(
        bar, bc_line_new("Drag on the timeline, or click a row’s name, to narrow this", "hint"));

    self->clear = bc_box_add(bar, gtk_button_new_with_label("Clear selection"));
    bc_widget_add_class(self->clear, "compact");
    g_object_set(self->clear, "focus-on-click", FALSE, "tooltip-text", "Escape", NULL);
    gtk_widget_set_no_show_all(self->clear, TRUE);
    gtk_widget_set_no_show_all(self->hint, TRUE);
    g_signal_connect_swapped(self->clear, "clicked", G_CALLBACK(clear_selection), self);
    g_signal_connect(self, "key-press-event", G_CALLBACK(on_key_press), NULL);
}

static void bc_analysis_pane_class_init(BcAnalysisPaneClass *class)
{
}

GtkWidget *bc_analysis_pane_new(BcReport *report, BcViewState *state)
{
    BcAnalysisPane *self = g_object_new(BC_TYPE_ANALYSIS_PANE, NULL);
    self->report = report;
    self->state = state;
    self->top_down = BC_TOP_DOWN(bc_box_fill(GTK_WIDGET(self), bc_top_down_new(report, state)));
    g_signal_connect_swapped(self->top_down, "changed", G_CALLBACK(describe_selection), self);
    describe_selection(self);
    return GTK_WIDGET(self);
}

bool bc_analysis_pane_is_settled(BcAnalysisPane *self)
{
    uint64_t samples;
    return bc_top_down_samples(self->top_down, &samples);
}
