#include "gui/analysis/match-finder.h"

#include "gui/analysis/call-text.h"
#include "gui/analysis/share-cell.h"
#include "gui/base/job.h"
#include "gui/base/widgets.h"

struct _BcMatchFinder {
    GtkBox parent;
    BcViewState *state;
    bool by_function;
    GtkWidget *label;
    BcCallProfile *profile;
    BcJob *job;
    BcCallMatches *found;
    int place; /* in the list, or -1 before the first step */
    int steps_owed;
};

G_DEFINE_TYPE(BcMatchFinder, bc_match_finder, GTK_TYPE_BOX)

static guint changed, stepped;

static void describe(BcMatchFinder *self)
{
    const BcCallMatches *found = self->found;
    g_autoptr(GString) text = g_string_new("No matches here");
    if (found->weight)
        g_string_printf(text, "Matches: %s (%s)",
                        bc_share_format(found->weight, self->profile->totals[0]).text,
                        bc_call_weight_format(self->profile, found->weight).text);
    if (self->place >= 0)
        g_string_append_printf(text, " · %s of %s%s", bc_quantity_count(self->place + 1).text,
                               found->listed->len == BC_MAX_LISTED_MATCHES ? "the heaviest " : "",
                               bc_quantity_count(found->listed->len).text);
    gtk_label_set_text(GTK_LABEL(self->label), text->str);
}

void bc_match_finder_step(BcMatchFinder *self, int step)
{
    if (self->job) {
        self->steps_owed += step;
        return;
    }
    const int count = self->found ? (int)self->found->listed->len : 0;
    if (!count) {
        gtk_widget_error_bell(GTK_WIDGET(self));
        return;
    }
    const int from = step < 0 ? MAX(self->place, 0) : self->place;
    self->place = (from + step % count + count) % count;
    describe(self);
    g_signal_emit(self, stepped, 0, g_array_index(self->found->listed, uint32_t, self->place));
}

typedef struct {
    BcCallProfile *profile;
    BcMatches *matches;
    bool by_function;
    BcCallMatches *found;
} Weighing;

static void weighing_run(void *data, BcProgress *progress)
{
    Weighing *work = data;
    if (bc_progress_step(progress, 0, 1))
        work->found = bc_call_matches_new(work->profile, work->matches, work->by_function);
}

static void weighing_done(void *data, void *owner)
{
    Weighing *work = data;
    BcMatchFinder *self = owner;
    self->job = NULL;
    self->found = g_steal_pointer(&work->found);
    describe(self);
    g_signal_emit(self, changed, 0);
    if (self->steps_owed)
        bc_match_finder_step(self, self->steps_owed);
}

static void weighing_free(void *data)
{
    Weighing *work = data;
    g_clear_pointer(&work->found, bc_call_matches_free);
    bc_matches_unref(work->matches);
    bc_call_profile_unref(work->profile);
    g_free(work);
}

static void catch_up(BcMatchFinder *self)
{
    static const BcJobType type = {weighing_run, weighing_done, weighing_free};
    BcMatches *matches = bc_view_state_matches(self->state);
    if (self->found || self->job || !matches || !self->profile ||
        !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    Weighing *work = g_new(Weighing, 1);
    *work =
        (Weighing){bc_call_profile_ref(self->profile), bc_matches_ref(matches), self->by_function};
    self->job = bc_job_start(&type, work, self);
}

/* The old words stay for the moment that this takes, so that typing does not make them flicker. */
static void start_afresh(BcMatchFinder *self)
{
    G_GNUC_UNUSED g_autoptr(BcCallMatches) old = g_steal_pointer(&self->found);
    g_clear_pointer(&self->job, bc_job_cancel);
    self->place = -1;
    self->steps_owed = 0;
    if (!gtk_widget_get_mapped(GTK_WIDGET(self)))
        gtk_label_set_text(GTK_LABEL(self->label), "");
    gtk_widget_set_visible(GTK_WIDGET(self), bc_view_state_matches(self->state) != NULL);
    g_signal_emit(self, changed, 0);
    catch_up(self);
}

static void next_match(BcMatchFinder *self)
{
    bc_match_finder_step(self, 1);
}

static void previous_match(BcMatchFinder *self)
{
    bc_match_finder_step(self, -1);
}

static void bc_match_finder_init(BcMatchFinder *self)
{
    GtkWidget *box = GTK_WIDGET(self);
    gtk_box_set_spacing(GTK_BOX(self), 2);
    self->label = bc_box_add(box, gtk_label_new(""));
    g_signal_connect_swapped(
        bc_box_add(box, bc_icon_button_new("go-up-symbolic", "Previous match (Shift+N)")),
        "clicked", G_CALLBACK(previous_match), self);
    g_signal_connect_swapped(
        bc_box_add(box, bc_icon_button_new("go-down-symbolic", "Next match (N)")), "clicked",
        G_CALLBACK(next_match), self);
    gtk_widget_show_all(box);
    gtk_widget_set_no_show_all(box, TRUE);
}

static void dispose(GObject *object)
{
    BcMatchFinder *self = BC_MATCH_FINDER(object);
    g_clear_pointer(&self->job, bc_job_cancel);
    g_clear_pointer(&self->found, bc_call_matches_free);
    g_clear_pointer(&self->profile, bc_call_profile_unref);
    G_OBJECT_CLASS(bc_match_finder_parent_class)->dispose(object);
}

static void bc_match_finder_class_init(BcMatchFinderClass *class)
{
    G_OBJECT_CLASS(class)->dispose = dispose;
    changed = g_signal_new("changed", BC_TYPE_MATCH_FINDER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                           G_TYPE_NONE, 0);
    stepped = g_signal_new("stepped", BC_TYPE_MATCH_FINDER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                           G_TYPE_NONE, 1, G_TYPE_UINT);
}

BcMatchFinder *bc_match_finder_new(BcViewState *state, bool by_function)
{
    BcMatchFinder *self = g_object_new(BC_TYPE_MATCH_FINDER, NULL);
    self->state = state;
    self->by_function = by_function;
    g_signal_connect_after(self, "map", G_CALLBACK(catch_up), NULL);
    g_signal_connect_object(state, "matches-changed", G_CALLBACK(start_afresh), self,
                            G_CONNECT_SWAPPED);
    start_afresh(self);
    return self;
}

void bc_match_finder_set_profile(BcMatchFinder *self, BcCallProfile *profile)
{
    G_GNUC_UNUSED g_autoptr(BcCallProfile) old = self->profile;
    self->profile = bc_call_profile_ref(profile);
    start_afresh(self);
}

const BcCallMatches *bc_match_finder_matches(BcMatchFinder *self)
{
    return self->found;
}

bool bc_match_finder_is_busy(BcMatchFinder *self)
{
    return self->job != NULL;
}
