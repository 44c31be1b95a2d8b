#include "gui/analysis/call-view.h"

#include "gui/analysis/call-actions.h"
#include "gui/analysis/call-gaps.h"
#include "gui/analysis/call-text.h"
#include "gui/analysis/share-cell.h"
#include "gui/base/key.h"
#include "gui/base/widgets.h"

/* Nobody steps through more, and the list is made on the UI thread. */
#define MAX_LISTED_MATCHES 1000

#define BC_TYPE_CALL_VIEW (bc_call_view_get_type())
G_DECLARE_FINAL_TYPE(BcCallView, bc_call_view, BC, CALL_VIEW, GtkBox)

struct _BcCallView {
    GtkBox parent;
    const BcCallViewType *type;
    BcViewState *state;
    BcCallProfile *profile;
    GtkWidget *body;
    GtkWidget *menu;

    GtkWidget *footer;
    GtkWidget *aside;
    GtkWidget *gaps;
    GtkWidget *finder;
    GtkWidget *found;

    bool has_stale_matches;
    uint64_t matched_weight;
    GArray *matched_paths; /* NULL until the first step */
    uint32_t match;
};

G_DEFINE_TYPE(BcCallView, bc_call_view, GTK_TYPE_BOX)

static void update_footer(BcCallView *self)
{
    g_autoptr(GString) text = g_string_new("No matches here");
    if (self->matched_weight)
        g_string_printf(text, "Matches: %s (%s)",
                        bc_share_format(self->matched_weight, self->profile->totals[0]).text,
                        bc_call_weight_format(self->profile, self->matched_weight).text);
    if (self->matched_paths)
        g_string_append_printf(text, " · %u of %s%u", self->match + 1,
                               self->matched_paths->len == MAX_LISTED_MATCHES ? "the heaviest "
                                                                              : "",
                               self->matched_paths->len);
    gtk_label_set_text(GTK_LABEL(self->found), text->str);

    const bool is_searching = bc_view_state_matches(self->state) != NULL;
    gtk_widget_set_visible(self->finder, is_searching);
    gtk_widget_set_visible(self->footer,
                           self->aside || is_searching || gtk_widget_get_visible(self->gaps));
}

static void weigh_matches(BcCallView *self)
{
    if (!self->has_stale_matches || !self->profile)
        return;
    const BcMatches *matches = bc_view_state_matches(self->state);
    self->has_stale_matches = false;
    self->matched_weight = matches ? bc_call_profile_weigh_matches(self->profile, matches) : 0;
    update_footer(self);
    gtk_widget_queue_draw(self->body);
}

static void forget_matches(BcCallView *self)
{
    g_clear_pointer(&self->matched_paths, g_array_unref);
    self->has_stale_matches = true;
    if (gtk_widget_get_mapped(GTK_WIDGET(self)))
        weigh_matches(self);
}

static void step_match(BcCallView *self, bool backwards)
{
    if (!self->matched_weight) {
        gtk_widget_error_bell(self->body);
        return;
    }
    if (!self->matched_paths) {
        self->matched_paths =
            bc_call_profile_list_matches(self->profile, bc_view_state_matches(self->state),
                                         self->type->matches_by_function, MAX_LISTED_MATCHES);
        self->match = backwards ? 0 : self->matched_paths->len - 1;
    }
    const uint32_t count = self->matched_paths->len;
    self->match = (self->match + (backwards ? count - 1 : 1)) % count;
    self->type->go_to(self->body, g_array_index(self->matched_paths, uint32_t, self->match));
    update_footer(self);
}

static void next_match(BcCallView *self)
{
    step_match(self, false);
}

static void previous_match(BcCallView *self)
{
    step_match(self, true);
}

static BcCallTarget target_of(BcCallView *self)
{
    BcCallTarget target = {GTK_WIDGET(self), self->state, .has_stack = !self->type->is_flat};
    target.tree = self->type->cursor(self->body, &target.node);
    return target;
}

static gboolean on_key_press(BcCallView *self, GdkEventKey *event)
{
    const guint modifiers = event->state & gtk_accelerator_get_default_mod_mask();
    if (!self->profile)
        return GDK_EVENT_PROPAGATE;
    if (bc_key_of(event) == GDK_KEY_n && !(modifiers & ~GDK_SHIFT_MASK)) {
        step_match(self, modifiers != 0);
        return GDK_EVENT_STOP;
    }
    const BcCallTarget target = target_of(self);
    return bc_call_actions_press(&target, event);
}

static void close_menu(BcCallView *self)
{
    g_clear_pointer(&self->menu, gtk_widget_destroy);
}

void bc_call_view_pop_up(GtkWidget *widget, GdkWindow *window, const GdkRectangle *area)
{
    BcCallView *self = BC_CALL_VIEW(gtk_widget_get_ancestor(widget, BC_TYPE_CALL_VIEW));
    const BcCallTarget target = target_of(self);
    close_menu(self);
    self->menu = bc_call_actions_menu_new(&target);
    if (area) {
        gtk_menu_popup_at_rect(GTK_MENU(self->menu), window, area, GDK_GRAVITY_SOUTH_WEST,
                               GDK_GRAVITY_NORTH_WEST, NULL);
        gtk_menu_shell_select_first(GTK_MENU_SHELL(self->menu), TRUE);
    } else {
        gtk_menu_popup_at_pointer(GTK_MENU(self->menu), NULL);
    }
}

static BcEmptiness show(GtkWidget *content, void *tree)
{
    BcCallView *self = BC_CALL_VIEW(content);
    close_menu(self);
    g_clear_pointer(&self->profile, bc_call_profile_unref);
    self->profile = bc_call_profile_ref(bc_call_tree_profile(tree));
    self->type->show(self->body, tree);

    g_autofree char *gaps = bc_call_gaps_describe(self->profile, bc_view_state_range(self->state));
    g_object_set(self->gaps, "label", gaps, "tooltip-text", gaps, "visible", *gaps != '\0', NULL);
    forget_matches(self);
    return bc_call_gaps_emptiness(self->profile);
}

static char *summarize(GtkWidget *content)
{
    return bc_call_profile_summarize(BC_CALL_VIEW(content)->profile);
}

static char *to_text(GtkWidget *content)
{
    BcCallView *self = BC_CALL_VIEW(content);
    return self->type->to_text(self->body);
}

static void add_footer(BcCallView *self)
{
    self->footer =
        bc_box_add(GTK_WIDGET(self), bc_box_new(GTK_ORIENTATION_HORIZONTAL, 14, "footer"));
    bc_box_fill(self->footer, self->aside ?: bc_box_new(GTK_ORIENTATION_HORIZONTAL, 0, NULL));
    self->gaps = bc_box_add(self->footer, bc_line_new("", "gaps"));
    self->finder = bc_box_add(self->footer, bc_box_new(GTK_ORIENTATION_HORIZONTAL, 2, NULL));
    self->found = bc_box_add(self->finder, gtk_label_new(""));
    g_signal_connect_swapped(
        bc_box_add(self->finder, bc_icon_button_new("go-up-symbolic", "Previous match (Shift+N)")),
        "clicked", G_CALLBACK(previous_match), self);
    g_signal_connect_swapped(
        bc_box_add(self->finder, bc_icon_button_new("go-down-symbolic", "Next match (N)")),
        "clicked", G_CALLBACK(next_match), self);
    gtk_widget_show_all(self->footer);
    gtk_widget_set_no_show_all(self->footer, TRUE);
}

static void bc_call_view_init(BcCallView *self)
{
    gtk_orientable_set_orientation(GTK_ORIENTABLE(self), GTK_ORIENTATION_VERTICAL);
    g_signal_connect(self, "key-press-event", G_CALLBACK(on_key_press), NULL);
    g_signal_connect(self, "map", G_CALLBACK(weigh_matches), NULL);
}

static void dispose(GObject *object)
{
    BcCallView *self = BC_CALL_VIEW(object);
    close_menu(self);
    g_clear_pointer(&self->matched_paths, g_array_unref);
    g_clear_pointer(&self->profile, bc_call_profile_unref);
    G_OBJECT_CLASS(bc_call_view_parent_class)->dispose(object);
}

static void bc_call_view_class_init(BcCallViewClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
}

GtkWidget *bc_call_view_new(const BcCallViewType *type, GtkWidget *body, GtkWidget *aside,
                            BcReport *report, BcViewState *state)
{
    BcCallView *self = g_object_new(BC_TYPE_CALL_VIEW, NULL);
    self->type = type;
    self->state = state;
    self->body = bc_box_fill(GTK_WIDGET(self), body);
    self->aside = aside;
    add_footer(self);
    g_signal_connect_object(state, "matches-changed", G_CALLBACK(forget_matches), self,
                            G_CONNECT_SWAPPED);

    const BcAnalysis analysis = {
        .working = "Weighing stacks…",
        .follows_recipe = true,
        .plant = type->plant,
        .show = show,
        .free_result = (GDestroyNotify)bc_call_tree_free,
        .summarize = summarize,
        .to_text = to_text,
    };
    return bc_live_view_new(&analysis, GTK_WIDGET(self), report, state);
}
