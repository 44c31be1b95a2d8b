#include "common/export/folded.h"

#include "common/analysis/paths.h"
#include "common/analysis/samples.h"
#include "common/analysis/waits.h"
#include "common/base/intern.h"
#include "common/model/tally.h"

typedef struct {
    const char *thread_name;
    uint32_t stack;
    int64_t weight; /* samples or nanoseconds */
} Line;

typedef struct {
    const BcThread *threads;
    BcPaths *paths;
    BcIntern *keys; /* (the name's address, stack) */
    GArray *lines;
} Folder;

static void add(Folder *self, uint32_t thread, uint32_t stack, int64_t weight)
{
    const Line blank = {self->threads[thread].name, bc_paths_merge(self->paths, stack)};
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

static void write_line(const BcReport *report, const Line *line, int64_t weight, FILE *out)
{
    g_autofree char *thread = g_strdup(*line->thread_name ? line->thread_name : "[unnamed]");
    g_auto(GStrv) names = bc_paths_frame_names(report, line->stack);
    g_autofree char *stack = g_strjoinv(";", names);
    fprintf(out, "%s;%s %" G_GINT64_FORMAT "\n", g_strdelimit(thread, ";", ':'),
            *names ? stack : "[no stack]", weight);
}

bool bc_folded_write(const BcSelection *selection, BcWeight weight, FILE *out, BcProgress *progress)
{
    const BcReport *report = bc_selection_report(selection);
    g_autoptr(BcPaths) paths = bc_paths_new(report);
    g_autoptr(BcIntern) keys = bc_intern_new();
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(Line));
    size_t n_threads;
    Folder folder = {bc_report_threads(report, &n_threads), paths, keys, lines};
    if (!(weight == BC_WEIGHT_CPU ? bc_samples_visit(selection, add_sample, &folder, progress)
                                  : bc_waits_visit(selection, add_wait, &folder, progress)))
        return false;

    g_array_sort(lines, heaviest_first);
    const int64_t unit = weight == BC_WEIGHT_CPU ? 1 : BC_NS_PER_US;
    for (size_t i = 0; i < lines->len && !ferror(out); i++) {
        const Line *line = &g_array_index(lines, Line, i);
        const int64_t rounded = (line->weight + unit / 2) / unit;
        if (rounded)
            write_line(report, line, rounded, out);
    }
    return true;
}
