#include "gui/state/view-state.h"

#include <math.h>

#define GESTURE_PAUSE_MS 500
#define MAX_UNDO_STEPS 256

/* What is revealed gets a third of the view, unless it already has a fiftieth. */
#define SMALLEST_REVEALED_PART 50

/* All that undo restores. */
typedef struct {
    BcSpan view;
    BcSpan range;
    BcSubject subject;
    BcRecipe recipe;
    BcPick pick;
} Place;

struct _BcViewState {
    GObject parent;
    BcSpan capture;
    Place place;
    GArray *history; /* Place, oldest first */
    bool step_begun; /* the next change saves the place first */
    BcGesture gesture;
    uint32_t gesture_ms;
    BcMatches *matches;
    GPtrArray *member_lists; /* of every subject of several that there has been */
};

G_DEFINE_TYPE(BcViewState, bc_view_state, G_TYPE_OBJECT)

static guint view_changed, selection_changed, recipe_changed, pick_changed, pick_revealed,
    matches_changed;

static void move_to(BcViewState *self, Place place)
{
    const bool new_view = !bc_span_equal(place.view, self->place.view);
    const bool new_selection = !bc_span_equal(place.range, self->place.range) ||
                               !bc_subject_equal(place.subject, self->place.subject);
    const bool new_recipe = !bc_recipe_equal(&place.recipe, &self->place.recipe);
    const bool new_pick = memcmp(&place.pick, &self->place.pick, sizeof place.pick) != 0;

    if (self->step_begun && (new_view || new_selection || new_recipe || new_pick)) {
        if (self->history->len == MAX_UNDO_STEPS)
            g_array_remove_index(self->history, 0);
        g_array_append_val(self->history, self->place);
        self->step_begun = false;
    }
    self->place = place;
    if (new_view)
        g_signal_emit(self, view_changed, 0);
    if (new_selection)
        g_signal_emit(self, selection_changed, 0);
    if (new_recipe)
        g_signal_emit(self, recipe_changed, 0);
    if (new_pick)
        g_signal_emit(self, pick_changed, 0);
}

BcViewState *bc_view_state_new(BcSpan capture)
{
    BcViewState *self = g_object_new(BC_TYPE_VIEW_STATE, NULL);
    self->capture = capture;
    self->place.view = bc_view_state_limits(self);
    return self;
}

BcSpan bc_view_state_limits(BcViewState *self)
{
    const int64_t start_ns = self->capture.start_ns;
    return (BcSpan){start_ns, MAX(self->capture.end_ns, start_ns + BC_SHORTEST_VIEW_NS)};
}

BcSpan bc_view_state_view(BcViewState *self)
{
    return self->place.view;
}

BcSpan bc_view_state_range(BcViewState *self)
{
    return self->place.range;
}

BcSubject bc_view_state_subject(BcViewState *self)
{
    return self->place.subject;
}

bool bc_view_state_has_selection(BcViewState *self)
{
    return bc_span_length_ns(self->place.range) || self->place.subject.kind != BC_SUBJECT_ALL;
}

void bc_view_state_begin(BcViewState *self, BcGesture gesture, uint32_t time_ms)
{
    if (gesture == BC_GESTURE_SINGLE || gesture != self->gesture ||
        time_ms - self->gesture_ms > GESTURE_PAUSE_MS)
        self->step_begun = true;
    self->gesture = gesture;
    self->gesture_ms = time_ms;
}

void bc_view_state_undo(BcViewState *self)
{
    self->step_begun = false;
    self->gesture = BC_GESTURE_SINGLE;
    if (!self->history->len)
        return;
    const Place place = g_array_index(self->history, Place, self->history->len - 1);
    g_array_set_size(self->history, self->history->len - 1);
    move_to(self, place);
}

static int64_t allowed_length_ns(BcViewState *self, double length_ns)
{
    const int64_t longest_ns = bc_span_length_ns(bc_view_state_limits(self));
    if (length_ns >= (double)longest_ns)
        return longest_ns;
    return MAX(llround(length_ns), BC_SHORTEST_VIEW_NS);
}

void bc_view_state_show(BcViewState *self, BcSpan view)
{
    const BcSpan limits = bc_view_state_limits(self);
    const int64_t length_ns = allowed_length_ns(self, (double)bc_span_length_ns(view));
    const int64_t centred_ns = view.start_ns - (length_ns - bc_span_length_ns(view)) / 2;
    const int64_t start_ns = CLAMP(centred_ns, limits.start_ns, limits.end_ns - length_ns);

    Place place = self->place;
    place.view = (BcSpan){start_ns, start_ns + length_ns};
    move_to(self, place);
}

void bc_view_state_zoom(BcViewState *self, double factor, int64_t anchor_ns)
{
    const BcSpan view = self->place.view;
    const double old_ns = (double)bc_span_length_ns(view);
    const int64_t new_ns = allowed_length_ns(self, old_ns / factor);
    const int64_t start_ns =
        anchor_ns - llround((double)(anchor_ns - view.start_ns) / old_ns * (double)new_ns);
    bc_view_state_show(self, (BcSpan){start_ns, start_ns + new_ns});
}

void bc_view_state_pan(BcViewState *self, double views)
{
    const BcSpan view = self->place.view;
    const int64_t shift_ns = llround(views * (double)bc_span_length_ns(view));
    bc_view_state_show(self, (BcSpan){view.start_ns + shift_ns, view.end_ns + shift_ns});
}

void bc_view_state_fit_all(BcViewState *self)
{
    bc_view_state_show(self, bc_view_state_limits(self));
}

void bc_view_state_fit_range(BcViewState *self)
{
    /* A margin keeps the range's edges in sight. */
    const BcSpan range = self->place.range;
    const int64_t margin_ns = bc_span_length_ns(range) / 50;
    if (bc_span_length_ns(range))
        bc_view_state_show(self, (BcSpan){range.start_ns - margin_ns, range.end_ns + margin_ns});
}

void bc_view_state_select_range(BcViewState *self, BcSpan range)
{
    Place place = self->place;
    place.range = bc_span_clip(range, self->capture);
    if (!bc_span_length_ns(place.range))
        place.range = (BcSpan){0};
    move_to(self, place);
}

void bc_view_state_select_subject(BcViewState *self, BcSubject subject)
{
    Place place = self->place;
    place.subject = subject;
    move_to(self, place);
}

bool bc_subject_lists(BcSubject self, BcSubject member)
{
    for (uint32_t i = 0; self.kind == BC_SUBJECT_SEVERAL && i < self.index; i++) {
        if (bc_subject_equal(self.members[i], member))
            return true;
    }
    return bc_subject_equal(self, member);
}

void bc_view_state_toggle_subject(BcViewState *self, BcSubject member)
{
    const BcSubject old = self->place.subject;
    const bool is_several = old.kind == BC_SUBJECT_SEVERAL;
    const BcSubject *old_members = is_several ? old.members : &old;
    const uint32_t n_old = is_several ? old.index : old.kind != BC_SUBJECT_ALL;

    BcSubject *members = g_new0(BcSubject, n_old + 1);
    g_ptr_array_add(self->member_lists, members);
    uint32_t count = 0;
    for (uint32_t i = 0; i < n_old; i++) {
        if (!bc_subject_equal(old_members[i], member))
            members[count++] = old_members[i];
    }
    if (count == n_old)
        members[count++] = member;
    bc_view_state_select_subject(self, count > 1 ? (BcSubject){BC_SUBJECT_SEVERAL, count, members}
                                                 : members[0]);
}

void bc_view_state_select_subjects(BcViewState *self, const BcSubject *members, uint32_t count)
{
    BcSubject subject = count ? members[0] : (BcSubject){0};
    if (count > 1) {
        BcSubject *kept = g_new(BcSubject, count);
        memcpy(kept, members, count * sizeof *kept);
        g_ptr_array_add(self->member_lists, kept);
        subject = (BcSubject){BC_SUBJECT_SEVERAL, count, kept};
    }
    bc_view_state_select_subject(self, subject);
}

void bc_view_state_clear_selection(BcViewState *self)
{
    move_to(self, (Place){.view = self->place.view, .recipe = self->place.recipe});
}

const BcRecipe *bc_view_state_recipe(BcViewState *self)
{
    return &self->place.recipe;
}

void bc_view_state_set_recipe(BcViewState *self, const BcRecipe *recipe)
{
    Place place = self->place;
    place.recipe = *recipe;
    move_to(self, place);
}

BcPick bc_view_state_pick(BcViewState *self)
{
    return self->place.pick;
}

void bc_view_state_set_pick(BcViewState *self, BcPick pick)
{
    Place place = self->place;
    place.pick = pick;
    move_to(self, place);
}

void bc_view_state_reveal(BcViewState *self, BcPick pick, BcSpan span)
{
    const BcSpan view = self->place.view;
    const int64_t length_ns = bc_span_length_ns(span);
    if (span.start_ns < view.start_ns || span.end_ns > view.end_ns ||
        length_ns < bc_span_length_ns(view) / SMALLEST_REVEALED_PART)
        bc_view_state_show(self, (BcSpan){span.start_ns - length_ns, span.end_ns + length_ns});
    bc_view_state_set_pick(self, pick);
    g_signal_emit(self, pick_revealed, 0);
}

BcMatches *bc_view_state_matches(BcViewState *self)
{
    return self->matches;
}

void bc_view_state_set_matches(BcViewState *self, BcMatches *matches)
{
    G_GNUC_UNUSED g_autoptr(BcMatches) old = self->matches;
    self->matches = matches ? bc_matches_ref(matches) : NULL;
    g_signal_emit(self, matches_changed, 0);
}

static void finalize(GObject *object)
{
    BcViewState *self = BC_VIEW_STATE(object);
    g_clear_pointer(&self->matches, bc_matches_unref);
    g_array_unref(self->history);
    g_ptr_array_unref(self->member_lists);
    G_OBJECT_CLASS(bc_view_state_parent_class)->finalize(object);
}

static void bc_view_state_init(BcViewState *self)
{
    self->history = g_array_new(FALSE, FALSE, sizeof(Place));
    self->member_lists = g_ptr_array_new_with_free_func(g_free);
}

static guint new_signal(const char *name)
{
    return g_signal_new(name, BC_TYPE_VIEW_STATE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                        G_TYPE_NONE, 0);
}

static void bc_view_state_class_init(BcViewStateClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    view_changed = new_signal("view-changed");
    selection_changed = new_signal("selection-changed");
    recipe_changed = new_signal("recipe-changed");
    pick_changed = new_signal("pick-changed");
    pick_revealed = new_signal("pick-revealed");
    matches_changed = new_signal("matches-changed");
}
