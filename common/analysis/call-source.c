#include "common/analysis/call-source.h"

#include "common/analysis/samples.h"
#include "common/analysis/waits.h"

struct BcCallSource {
    GMutex lock;
    BcReport *report;
    BcCallPaths *unfiltered;

    BcRecipe recipe; /* that `filtered` and `profile` follow */
    BcCallPaths *filtered;

    BcSpan range; /* with `threads`, the selection that the rest is for */
    bool *threads;
    size_t n_threads;
    uint64_t *samples;
    uint64_t *blocked_ns;
    BcCallProfile *profile;
};

BcCallSource *bc_call_source_new(BcReport *report)
{
    BcCallSource *self = g_atomic_rc_box_new0(BcCallSource);
    g_mutex_init(&self->lock);
    self->report = bc_report_ref(report);
    bc_report_threads(report, &self->n_threads);
    self->threads = g_new0(bool, self->n_threads);
    return self;
}

BcCallSource *bc_call_source_ref(BcCallSource *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void forget_weights(BcCallSource *self)
{
    g_clear_pointer(&self->profile, bc_call_profile_unref);
    g_clear_pointer(&self->samples, g_free);
    g_clear_pointer(&self->blocked_ns, g_free);
}

static void clear(void *data)
{
    BcCallSource *self = data;
    forget_weights(self);
    g_clear_pointer(&self->filtered, bc_call_paths_unref);
    g_clear_pointer(&self->unfiltered, bc_call_paths_unref);
    g_free(self->threads);
    bc_report_unref(self->report);
    g_mutex_clear(&self->lock);
}

void bc_call_source_unref(BcCallSource *self)
{
    g_atomic_rc_box_release_full(self, clear);
}

static void follow_selection(BcCallSource *self, const BcSelection *selection)
{
    bool is_same = bc_span_equal(self->range, bc_selection_range(selection));
    self->range = bc_selection_range(selection);
    for (uint32_t i = 0; i < self->n_threads; i++) {
        const bool has_thread = bc_selection_has_thread(selection, i);
        is_same &= self->threads[i] == has_thread;
        self->threads[i] = has_thread;
    }
    if (!is_same)
        forget_weights(self);
}

static bool follow_recipe(BcCallSource *self, const BcRecipe *recipe, BcProgress *progress)
{
    if (!bc_recipe_equal(&self->recipe, recipe))
        g_clear_pointer(&self->profile, bc_call_profile_unref);
    self->unfiltered = self->unfiltered ?: bc_call_paths_new(self->report, progress);
    if (!self->unfiltered)
        return false;

    BcRecipe *done = &self->recipe;
    done->measure = recipe->measure;
    if (!self->filtered || done->n_filters > recipe->n_filters ||
        memcmp(done->filters, recipe->filters, done->n_filters * sizeof(BcFilter)) != 0) {
        g_clear_pointer(&self->filtered, bc_call_paths_unref);
        self->filtered = bc_call_paths_ref(self->unfiltered);
        done->n_filters = 0;
    }
    while (done->n_filters < recipe->n_filters) {
        const BcFilter filter = recipe->filters[done->n_filters];
        BcCallPaths *next = bc_call_paths_filter(self->filtered, self->report, filter, progress);
        if (!next)
            return false;
        bc_call_paths_unref(self->filtered);
        self->filtered = next;
        done->filters[done->n_filters++] = filter;
    }
    return true;
}

typedef struct {
    const BcSelection *selection;
    BcProgress *progress;
} Request;

static void *count_samples(void *data)
{
    const Request *request = data;
    return bc_samples_count_by_stack(request->selection, request->progress);
}

static bool read_weights(BcCallSource *self, const BcSelection *selection, BcProgress *progress)
{
    const bool lacks_samples = self->recipe.measure != BC_MEASURE_WAITING && !self->samples;
    const bool lacks_waits = self->recipe.measure != BC_MEASURE_CPU && !self->blocked_ns;
    Request request = {selection, progress};
    GThread *helper = lacks_samples && lacks_waits
                          ? g_thread_try_new("bc-samples", count_samples, &request, NULL)
                          : NULL;
    if (lacks_waits)
        self->blocked_ns = bc_waits_time_by_stack(selection, progress);
    if (lacks_samples)
        self->samples = helper ? g_thread_join(helper) : count_samples(&request);
    return (!lacks_samples || self->samples) && (!lacks_waits || self->blocked_ns);
}

BcCallProfile *bc_call_source_weigh(BcCallSource *self, const BcSelection *selection,
                                    const BcRecipe *recipe, BcProgress *progress)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    /* A caller that was cancelled while it waited must not evict its successor's weights. */
    if (!bc_progress_step(progress, 0, 1))
        return NULL;
    follow_selection(self, selection);
    if (!follow_recipe(self, recipe, progress) || !read_weights(self, selection, progress))
        return NULL;
    if (!self->profile)
        self->profile = bc_call_profile_new(self->report, self->filtered, recipe->measure,
                                            (BcStackWeights){self->samples, self->blocked_ns});
    return bc_call_profile_ref(self->profile);
}
