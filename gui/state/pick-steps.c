#include "gui/state/pick-steps.h"

#include "gui/base/job.h"

#include <gdk/gdkkeysyms.h>

#define QUEUE_KEY "bc-pick-steps"
#define MAX_QUEUED 8 /* so that a held key stops when it is let go */
#define MAX_CANDIDATES 32

typedef struct {
    BcViewState *state; /* owns this */
    BcReport *report;
    GArray *steps; /* BcPickStep, not yet begun */
    BcJob *job;
} Queue;

typedef struct {
    BcReport *report;
    BcPickStep step;
    BcPick from, to;
    BcStay stay; /* to zoom to */
} Look;

/* On the worker */

BcInspection bc_pick_inspect(BcReport *report, BcPick pick, BcProgress *progress)
{
    return pick.kind == BC_PICK_SAMPLE
               ? bc_inspect_sample(report, pick.thread, pick.time_ns)
               : bc_inspect_stay(report, pick.thread, pick.time_ns, progress);
}

static int64_t middle_of(BcSpan span)
{
    return span.start_ns + bc_span_length_ns(span) / 2;
}

static BcPick stay_at(BcReport *report, uint32_t thread, int64_t time_ns)
{
    BcStay stay;
    const bool found = bc_timeline_thread_stay(report, thread, time_ns, &stay);
    return found ? (BcPick){BC_PICK_STAY, thread, time_ns} : (BcPick){0};
}

/* Sleep is a hairline, so a click on a column that has anything else is meant for that. */
static BcPick find_stay(BcReport *report, uint32_t thread, BcSpan around)
{
    BcPick best = stay_at(report, thread, middle_of(around));
    BcStay stay = {.span.end_ns = around.start_ns};
    int64_t longest_ns = 0;
    for (int i = 0; i < MAX_CANDIDATES && stay.span.end_ns < around.end_ns &&
                    bc_timeline_thread_stay(report, thread, stay.span.end_ns, &stay);
         i++) {
        const BcSpan part = bc_span_clip(stay.span, around);
        if (stay.state != BC_STATE_SLEEPING && bc_span_length_ns(part) > longest_ns) {
            longest_ns = bc_span_length_ns(part);
            best = (BcPick){BC_PICK_STAY, thread, middle_of(part)};
        }
    }
    return best;
}

static BcPick find_sample(BcReport *report, uint32_t thread, BcSpan around)
{
    BcSampleRow sample;
    const int64_t time_ns = middle_of(around);
    if (bc_sample_nearest(report, thread, time_ns, around.end_ns - time_ns, &sample))
        return (BcPick){BC_PICK_SAMPLE, thread, sample.time_ns};
    return stay_at(report, thread, time_ns);
}

static BcPick find_slice(BcReport *report, uint32_t cpu, BcSpan around)
{
    BcStay stay;
    for (uint32_t i = 0; i < MAX_CANDIDATES; i++) {
        const int64_t time_ns = bc_columns_edge_ns((BcColumns){around, MAX_CANDIDATES},
                                                   (i + MAX_CANDIDATES / 2) % MAX_CANDIDATES);
        if (bc_timeline_cpu_stay(report, cpu, time_ns, &stay))
            return (BcPick){BC_PICK_STAY, stay.thread, time_ns};
    }
    return (BcPick){0};
}

static BcPick find_relative(BcReport *report, BcPick from, BcStepKind kind, BcProgress *progress)
{
    BcStay stay;
    BcWait wait;
    int64_t time_ns;
    if (!from.kind || !bc_timeline_thread_stay(report, from.thread, from.time_ns, &stay))
        return (BcPick){0};
    if (kind == BC_STEP_PREVIOUS)
        return stay_at(report, from.thread, stay.span.start_ns - 1);
    if (kind == BC_STEP_NEXT)
        return stay_at(report, from.thread, stay.span.end_ns);
    if (kind == BC_STEP_WAKER && bc_wake_up_behind(report, &stay, &wait, progress))
        return bc_wake_up_source(report, &wait, &stay, &time_ns)
                   ? (BcPick){BC_PICK_STAY, stay.thread, time_ns}
                   : (BcPick){BC_PICK_STAY, wait.thread, wait.span.end_ns - 1};
    if (kind == BC_STEP_WOKEN &&
        (bc_wake_ups_ahead(report, &stay, from.time_ns, &wait, 1, progress) ||
         bc_wake_ups_ahead(report, &stay, stay.span.start_ns, &wait, 1, progress)))
        return (BcPick){BC_PICK_STAY, wait.thread, wait.span.end_ns - 1};
    return (BcPick){0};
}

static void look_run(void *data, BcProgress *progress)
{
    Look *look = data;
    const BcPickStep step = look->step;
    if (step.kind == BC_STEP_STAY)
        look->to = find_stay(look->report, step.row, step.around);
    else if (step.kind == BC_STEP_SAMPLE)
        look->to = find_sample(look->report, step.row, step.around);
    else if (step.kind == BC_STEP_SLICE)
        look->to = find_slice(look->report, step.row, step.around);
    else if (step.kind == BC_STEP_ZOOM && look->from.kind)
        bc_timeline_thread_stay(look->report, look->from.thread, look->from.time_ns, &look->stay);
    else
        look->to = find_relative(look->report, look->from, step.kind, progress);
}

/* On the UI thread */

void bc_pick_go_to(BcViewState *state, BcPick pick)
{
    const BcSpan view = bc_view_state_view(state);
    const int64_t shift_ns = pick.time_ns - middle_of(view);
    bc_view_state_begin(state, BC_GESTURE_SINGLE, 0);
    if (!bc_span_contains(view, pick.time_ns))
        bc_view_state_show(state, (BcSpan){view.start_ns + shift_ns, view.end_ns + shift_ns});
    bc_view_state_reveal(state, pick, bc_view_state_view(state));
}

static void begin_next(Queue *self);

static void look_done(void *data, void *owner)
{
    const Look *look = data;
    Queue *self = owner;
    const BcPick now = bc_view_state_pick(self->state);
    const bool overtaken = now.thread != look->from.thread || now.time_ns != look->from.time_ns;
    self->job = NULL;
    if (!overtaken && look->step.kind >= BC_STEP_STAY) {
        bc_view_state_begin(self->state, BC_GESTURE_SINGLE, 0);
        bc_view_state_set_pick(self->state, look->to);
    } else if (!overtaken && look->to.kind) {
        bc_pick_go_to(self->state, look->to);
    } else if (!overtaken && bc_span_length_ns(look->stay.span)) {
        const BcSpan span = look->stay.span;
        const int64_t margin_ns = bc_span_length_ns(span) / 4;
        bc_view_state_begin(self->state, BC_GESTURE_SINGLE, 0);
        bc_view_state_show(self->state,
                           (BcSpan){span.start_ns - margin_ns, span.end_ns + margin_ns});
        bc_view_state_reveal(self->state, now, bc_view_state_view(self->state));
    }
    begin_next(self);
}

static void look_free(void *data)
{
    Look *look = data;
    bc_report_unref(look->report);
    g_free(look);
}

static void begin_next(Queue *self)
{
    static const BcJobType type = {look_run, look_done, look_free};
    if (self->job || !self->steps->len)
        return;
    Look *look = g_new(Look, 1);
    *look = (Look){bc_report_ref(self->report), g_array_index(self->steps, BcPickStep, 0),
                   bc_view_state_pick(self->state)};
    g_array_remove_index(self->steps, 0);
    self->job = bc_job_start(&type, look, self);
}

static void queue_free(void *data)
{
    Queue *self = data;
    g_clear_pointer(&self->job, bc_job_cancel);
    g_array_unref(self->steps);
    bc_report_unref(self->report);
    g_free(self);
}

void bc_pick_step(BcViewState *state, BcReport *report, BcPickStep step)
{
    Queue *self = g_object_get_data(G_OBJECT(state), QUEUE_KEY);
    if (!self) {
        self = g_new(Queue, 1);
        *self = (Queue){state, bc_report_ref(report), g_array_new(FALSE, FALSE, sizeof step)};
        g_object_set_data_full(G_OBJECT(state), QUEUE_KEY, self, queue_free);
    }
    if (step.kind >= BC_STEP_STAY) {
        g_clear_pointer(&self->job, bc_job_cancel);
        g_array_set_size(self->steps, 0);
    }
    if (self->steps->len < MAX_QUEUED)
        g_array_append_val(self->steps, step);
    begin_next(self);
}

bool bc_pick_step_by_key(BcViewState *state, BcReport *report, guint keyval)
{
    static const guint keyvals[] = {
        [BC_STEP_PREVIOUS] = GDK_KEY_comma,
        [BC_STEP_NEXT] = GDK_KEY_period,
        [BC_STEP_WAKER] = GDK_KEY_bracketleft,
        [BC_STEP_WOKEN] = GDK_KEY_bracketright,
        [BC_STEP_ZOOM] = GDK_KEY_z,
    };
    for (BcStepKind kind = 0; kind < G_N_ELEMENTS(keyvals); kind++) {
        if (keyvals[kind] == keyval) {
            bc_pick_step(state, report, (BcPickStep){kind});
            return true;
        }
    }
    return false;
}

bool bc_pick_steps_are_settled(BcViewState *state)
{
    const Queue *self = g_object_get_data(G_OBJECT(state), QUEUE_KEY);
    return !self || !self->job;
}
