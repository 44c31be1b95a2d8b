#include "gui/analysis/recipe-bar.h"

#include "gui/base/widgets.h"

#define CHIP_CHARS 32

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

static void change_recipe(BcViewState *state, const BcRecipe *recipe)
{
    bc_view_state_begin(state, BC_GESTURE_SINGLE, gtk_get_current_event_time());
    bc_view_state_set_recipe(state, recipe);
}

static void remove_filter(GtkWidget *chip)
{
    BcRecipe recipe = *bc_view_state_recipe(state_of(chip));
    bc_recipe_remove(&recipe, place_of(chip));
    if (gtk_widget_is_focus(chip))
        gtk_widget_child_focus(gtk_widget_get_toplevel(chip), GTK_DIR_TAB_FORWARD);
    change_recipe(state_of(chip), &recipe);
}

static GtkWidget *chip_new(const char *text)
{
    GtkWidget *chip = gtk_button_new();
    GtkWidget *box = bc_box_new(GTK_ORIENTATION_HORIZONTAL, 4, NULL);
    gtk_label_set_max_width_chars(GTK_LABEL(bc_box_fill(box, bc_line_new(text, "small"))),
                                  CHIP_CHARS);
    bc_box_add(box, gtk_image_new_from_icon_name("window-close-symbolic", GTK_ICON_SIZE_MENU));
    gtk_container_add(GTK_CONTAINER(chip), box);

    g_autofree char *name = g_strdup_printf("Remove filter: %.200s", text);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    bc_widget_set_accessible_name(chip, valid);
    gtk_widget_set_tooltip_text(chip, valid);
    bc_widget_add_class(chip, "chip");
    g_signal_connect(chip, "clicked", G_CALLBACK(remove_filter), NULL);
    return chip;
}

static void show_filters(GtkWidget *box, BcViewState *state)
{
    const BcReport *report = g_object_get_data(G_OBJECT(box), "report");
    const BcRecipe *recipe = bc_view_state_recipe(state);
    bc_container_clear(box);
    for (uint32_t i = 0; i < recipe->n_filters; i++) {
        g_autofree char *text = bc_filter_describe(recipe->filters[i], report);
        attach(bc_box_add(box, chip_new(text)), state, i);
    }
    gtk_widget_show_all(box);
}

GtkWidget *bc_filter_chips_new(const BcReport *report, BcViewState *state)
{
    GtkWidget *box = bc_box_new(GTK_ORIENTATION_HORIZONTAL, 4, NULL);
    g_object_set_data(G_OBJECT(box), "report", (void *)report);
    g_signal_connect_object(state, "recipe-changed", G_CALLBACK(show_filters), box,
                            G_CONNECT_SWAPPED);
    show_filters(box, state);

    /* Many chips must not widen the window. */
    GtkWidget *scroller = gtk_scrolled_window_new(NULL, NULL);
    g_object_set(scroller, "hscrollbar-policy", GTK_POLICY_EXTERNAL, "vscrollbar-policy",
                 GTK_POLICY_NEVER, "propagate-natural-width", TRUE, "child", box, NULL);
    return scroller;
}

static void on_toggled(GtkToggleButton *button)
{
    BcRecipe recipe = *bc_view_state_recipe(state_of(button));
    if (gtk_toggle_button_get_active(button) && recipe.measure != place_of(button)) {
        recipe.measure = place_of(button);
        change_recipe(state_of(button), &recipe);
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
