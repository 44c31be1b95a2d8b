#include "common/export/folded.h"

#include "common/analysis/call-paths.h"
#include "common/analysis/paths.h"
#include "common/analysis/samples.h"
#include "common/analysis/waits.h"
#include "common/base/intern.h"
#include "common/model/tally.h"

typedef struct {
    const char *thread_name;
    uint32_t stack; /* or with filters, a path */
    int64_t weight; /* samples or nanoseconds */
} Line;

typedef struct {
    const BcReport *report;
    const BcThread *threads;
    BcPaths *paths;
    const BcCallPaths *filtered; /* NULL without filters */
    uint32_t *twins;             /* by its path: the first that reads the same */
    BcIntern *keys;              /* (the name's address, stack) */
    GArray *lines;
} Folder;

/* Functions of one name in two modules have a path each, but must share a line. */
static uint32_t *find_twins(const BcReport *report, const BcCallPaths *paths)
{
    g_autoptr(BcIntern) names = bc_intern_new();
    g_autofree uint32_t *firsts = g_new(uint32_t, paths->n_paths);
    uint32_t *twins = g_new0(uint32_t, paths->n_paths);
    for (uint32_t i = 1; i < paths->n_paths; i++) {
        const BcFunction *function = bc_call_function(report, paths->paths[i].function);
        const uint64_t in_kernel = function->kind == BC_MODULE_KERNEL;
        const BcPair key = {twins[paths->paths[i].parent] | in_kernel << 32,
                            (uintptr_t)function->name};
        bool added;
        const uint32_t id = bc_intern_add(names, key, &added);
        if (added)
            firsts[id] = i;
        twins[i] = firsts[id];
    }
    return twins;
}

static void add(Folder *self, uint32_t thread, uint32_t stack, int64_t weight)
{
    Line blank = {self->threads[thread].name};
    if (self->filtered) {
        const uint32_t path = self->filtered->of_stack[MIN(stack, self->filtered->n_stacks)];
        if (path == BC_NO_INDEX)
            return;
        blank.stack = self->twins[path];
    } else {
        blank.stack = bc_paths_merge(self->paths, stack);
    }
    bool added;
    const uint32_t id =
        bc_intern_add(self->keys, (BcPair){(uintptr_t)blank.thread_name, blank.stack}, &added);
    if (added)
        g_array_append_val(self->lines, blank);
    Line *line = &g_array_index(self->lines, Line, id - 1);
    line->weight = bc_sum_ns(line->weight, weight);
}

static void add_sample(const BcSampleRow *sample, void *data)
{
    add(data, sample->thread, sample->stack, 1);
}

static void add_wait(const BcWait *wait, void *data)
{
    add(data, wait->thread, wait->stack, bc_span_length_ns(wait->span));
}

static int heaviest_first(const void *a, const void *b)
{
    const int64_t left = ((const Line *)a)->weight;
    const int64_t right = ((const Line *)b)->weight;
    return (left < right) - (left > right);
}

static char **frame_names(const Folder *self, const Line *line)
{
    if (!self->filtered)
        return bc_paths_frame_names(self->report, line->stack);
    const BcCallPath *paths = self->filtered->paths;
    size_t depth = 0;
    for (uint32_t path = line->stack; path; path = paths[path].parent)
        depth++;
    char **names = g_new0(char *, depth + 1);
    for (uint32_t path = line->stack; path; path = paths[path].parent)
        names[--depth] = bc_paths_frame_name(bc_call_function(self->report, paths[path].function));
    return names;
}

static void write_line(const Folder *self, const Line *line, int64_t weight, FILE *out)
{
    g_autofree char *thread = g_strdup(*line->thread_name ? line->thread_name : "[unnamed]");
    g_auto(GStrv) names = frame_names(self, line);
    g_autofree char *stack = g_strjoinv(";", names);
    fprintf(out, "%s;%s %" G_GINT64_FORMAT "\n", g_strdelimit(thread, ";", ':'),
            *names ? stack : "[no stack]", weight);
}

static bool write_lines(const BcSelection *selection, BcWeight weight, const BcCallPaths *filtered,
                        FILE *out, BcProgress *progress)
{
    const BcReport *report = bc_selection_report(selection);
    g_autoptr(BcPaths) paths = bc_paths_new(report);
    g_autofree uint32_t *twins = filtered ? find_twins(report, filtered) : NULL;
    g_autoptr(BcIntern) keys = bc_intern_new();
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Line));
    size_t n_threads;
    Folder folder = {report, bc_report_threads(report, &n_threads), paths, filtered, twins, keys,
                     lines};
    if (!(weight == BC_WEIGHT_CPU ? bc_samples_visit(selection, add_sample, &folder, progress)
                                  : bc_waits_visit(selection, add_wait, &folder, progress)))
        return false;

    g_array_sort(lines, heaviest_first);
    const int64_t unit = weight == BC_WEIGHT_CPU ? 1 : BC_NS_PER_US;
    for (size_t i = 0; i < lines->len && !ferror(out); i++) {
        const Line *line = &g_array_index(lines, Line, i);
        const int64_t rounded = (line->weight + unit / 2) / unit;
        if (rounded)
            write_line(&folder, line, rounded, out);
    }
    return true;
}

bool bc_folded_write(const BcSelection *selection, BcWeight weight, FILE *out, BcProgress *progress)
{
    return write_lines(selection, weight, NULL, out, progress);
}

bool bc_folded_write_filtered(const BcSelection *selection, BcWeight weight, const BcRecipe *recipe,
                              FILE *out, BcProgress *progress)
{
    if (!recipe->n_filters)
        return bc_folded_write(selection, weight, out, progress);
    const BcReport *report = bc_selection_report(selection);
    g_autoptr(BcCallPaths) paths = bc_call_paths_new(report, progress);
    for (uint32_t i = 0; paths && i < recipe->n_filters; i++) {
        g_autoptr(BcCallPaths) before = paths;
        paths = bc_call_paths_filter(before, report, recipe->filters[i], progress);
    }
    return paths && write_lines(selection, weight, paths, out, progress);
}
