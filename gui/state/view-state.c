#include "gui/state/view-state.h"

#include <math.h>

#define GESTURE_PAUSE_MS 500
#define MAX_UNDO_STEPS 256

/* All that undo restores. */
typedef struct {
    BcSpan view;
    BcSpan range;
    BcSubject subject;
} Place;

struct _BcViewState {
    GObject parent;
    BcSpan capture;
    Place place;
    GArray *history; /* Place, oldest first */
    bool step_begun; /* the next change saves the place first */
    BcGesture gesture;
    uint32_t gesture_ms;
};

G_DEFINE_TYPE(BcViewState, bc_view_state, G_TYPE_OBJECT)

static guint view_changed, selection_changed;

static void move_to(BcViewState *self, Place place)
{
    const bool new_view = !bc_span_equal(place.view, self->place.view);
    const bool new_selection = !bc_span_equal(place.range, self->place.range) ||
                               !bc_subject_equal(place.subject, self->place.subject);

    if (self->step_begun && (new_view || new_selection)) {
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

void bc_view_state_clear_selection(BcViewState *self)
{
    move_to(self, (Place){.view = self->place.view});
}

static void finalize(GObject *object)
{
    g_array_unref(BC_VIEW_STATE(object)->history);
    G_OBJECT_CLASS(bc_view_state_parent_class)->finalize(object);
}

static void bc_view_state_init(BcViewState *self)
{
    self->history = g_array_new(FALSE, FALSE, sizeof(Place));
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
}
