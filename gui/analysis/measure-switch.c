#include "gui/analysis/measure-switch.h"

#include "gui/base/widgets.h"

static BcViewState *state_of(void *widget)
{
    return g_object_get_data(widget, "state");
}

static uint32_t place_of(void *widget)
{
    return GPOINTER_TO_UINT(g_object_get_data(widget, "place"));
}

static void attach(GtkWidget *widget, BcViewState *state, uint32_t place)
{
    g_object_set_data(G_OBJECT(widget), "state", state);
    g_object_set_data(G_OBJECT(widget), "place", GUINT_TO_POINTER(place));
    bc_widget_add_class(widget, "compact");
    gtk_widget_set_focus_on_click(widget, FALSE);
}

static void on_toggled(GtkToggleButton *button)
{
    BcRecipe recipe = *bc_view_state_recipe(state_of(button));
    if (gtk_toggle_button_get_active(button) && recipe.measure != place_of(button)) {
        recipe.measure = place_of(button);
        bc_view_state_begin(state_of(button), BC_GESTURE_SINGLE, gtk_get_current_event_time());
        bc_view_state_set_recipe(state_of(button), &recipe);
    }
}

static void show_measure(GtkToggleButton *button, BcViewState *state)
{
    if (bc_view_state_recipe(state)->measure == place_of(button))
        gtk_toggle_button_set_active(button, TRUE);
}

GtkWidget *bc_measure_switch_new(BcViewState *state)
{
    static const struct {
        const char *label;
        const char *meaning;
    } measures[] = {
        [BC_MEASURE_CPU] = {"CPU", "Weigh stacks by samples on a CPU"},
        [BC_MEASURE_WAITING] = {"Waiting", "Weigh stacks by time blocked"},
        [BC_MEASURE_BOTH] = {"Both", "Weigh stacks by time on a CPU and blocked"},
    };
    GtkWidget *row = bc_box_new(GTK_ORIENTATION_HORIZONTAL, 6, "measures");
    bc_box_add(row, bc_line_new("Weight", "hint"));
    GtkWidget *box = bc_box_add(row, bc_box_new(GTK_ORIENTATION_HORIZONTAL, 0, "linked"));
    GtkWidget *button = NULL;
    for (uint32_t i = 0; i < G_N_ELEMENTS(measures); i++) {
        button = bc_box_add(box, gtk_radio_button_new_with_label_from_widget(
                                     GTK_RADIO_BUTTON(button), measures[i].label));
        g_object_set(button, "draw-indicator", FALSE, "tooltip-text", measures[i].meaning, NULL);
        bc_widget_set_accessible_name(button, measures[i].meaning);
        attach(button, state, i);
        show_measure(GTK_TOGGLE_BUTTON(button), state);
        g_signal_connect(button, "toggled", G_CALLBACK(on_toggled), NULL);
        g_signal_connect_object(state, "recipe-changed", G_CALLBACK(show_measure), button,
                                G_CONNECT_SWAPPED);
    }
    gtk_widget_show_all(row);
    return row;
}
