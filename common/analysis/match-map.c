#include "common/analysis/match-map.h"

#include "common/analysis/samples.h"
#include "common/analysis/wait-spans.h"

#define WORD_BITS 64
#define WAITS_PERMILLE 700 /* of the work */

struct BcMatchMap {
    BcGrains grains;
    GPtrArray *bits[BC_N_MATCH_OWNERS]; /* words, or NULL, at twice the index plus `of_waits` */
};

typedef struct {
    BcMatchMap *map;
    const BcMatches *matches;
    size_t grain; /* of the last mark, as most of the next are there too */
    BcSpan grain_span;
} Search;

static size_t count_words(const BcMatchMap *self)
{
    return self->grains.count / WORD_BITS + 1;
}

static uint64_t *make_bits(BcMatchMap *self, BcMatchOwner owner, uint32_t index, bool of_waits)
{
    GPtrArray *all = self->bits[owner];
    const size_t place = 2 * (size_t)index + of_waits;
    if (place >= all->len)
        g_ptr_array_set_size(all, (int)place + 1);
    if (!all->pdata[place])
        all->pdata[place] = g_new0(uint64_t, count_words(self));
    return all->pdata[place];
}

/* The bits of the word that holds `first`, from there up to `end`. */
static uint64_t mask_of(size_t first, size_t end)
{
    const size_t count = MIN(end - first, WORD_BITS);
    return UINT64_MAX >> (WORD_BITS - count) << first % WORD_BITS;
}

static void mark(Search *self, BcMatchOwner owner, uint32_t index, bool of_waits, BcSpan span)
{
    uint64_t *words = make_bits(self->map, owner, index, of_waits);
    if (self->grain_span.start_ns <= span.start_ns && span.end_ns <= self->grain_span.end_ns) {
        words[self->grain / WORD_BITS] |= mask_of(self->grain, self->grain + 1);
        return;
    }
    const BcGrains grains = self->map->grains;
    size_t first, end;
    bc_grains_find(grains, span, &first, &end);
    if (first == end)
        return;
    self->grain = end - 1;
    self->grain_span = bc_grains_span(
        (BcGrains){grains.start_ns + grains.grain_ns * (int64_t)self->grain, grains.grain_ns, 1});
    for (; first < end; first += WORD_BITS - first % WORD_BITS)
        words[first / WORD_BITS] |= mask_of(first, end);
}

static void take_sample(const BcSampleRow *sample, void *data)
{
    Search *search = data;
    if (!bc_matches_has_stack(search->matches, sample->stack))
        return;
    const BcSpan moment = {sample->time_ns, sample->time_ns + 1};
    mark(search, BC_MATCH_THREAD, sample->thread, false, moment);
    if (sample->cpu < BC_MAX_CPUS)
        mark(search, BC_MATCH_CPU, sample->cpu, false, moment);
}

static void take_wait(const BcWaitSpan *wait, void *data)
{
    Search *search = data;
    if (bc_matches_has_stack(search->matches, wait->stack))
        mark(search, BC_MATCH_THREAD, wait->thread, true, wait->span);
}

static void forget_waits(void *search)
{
    g_ptr_array_set_size(((Search *)search)->map->bits[BC_MATCH_THREAD], 0);
}

static void add_bits(const BcMatchMap *self, uint64_t *sum, const BcMatchBits *bits)
{
    const uint64_t *part = (const uint64_t *)bits;
    for (size_t i = 0, count = count_words(self); i < count; i++)
        sum[i] |= part[i];
}

static void add_thread_to(BcMatchMap *self, BcMatchOwner owner, uint32_t index, uint32_t thread)
{
    for (int of_waits = 0; of_waits <= (owner != BC_MATCH_ALL_CPUS); of_waits++) {
        const BcMatchBits *part = bc_match_map_bits(self, BC_MATCH_THREAD, thread, of_waits);
        if (part)
            add_bits(self, make_bits(self, owner, index, of_waits), part);
    }
}

static void sum_threads(BcMatchMap *self, const BcReport *report)
{
    size_t count;
    const BcThread *threads = bc_report_threads(report, &count);
    for (uint32_t i = 0; i < count; i++) {
        add_thread_to(self, BC_MATCH_PROCESS, threads[i].process, i);
        add_thread_to(self, BC_MATCH_ALL_CPUS, 0, i);
    }
    const BcContainerGroup *containers = bc_report_containers(report, &count);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t t = 0; t < containers[i].n_threads; t++)
            add_thread_to(self, BC_MATCH_CONTAINER, i, containers[i].threads[t]);
}

BcMatchMap *bc_match_map_new(BcReport *report, const BcMatches *matches, BcGrains grains,
                             BcProgress *progress)
{
    g_autoptr(BcMatchMap) self = g_new(BcMatchMap, 1);
    self->grains = grains;
    for (size_t i = 0; i < BC_N_MATCH_OWNERS; i++)
        self->bits[i] = g_ptr_array_new_with_free_func(g_free);
    if (!bc_matches_count_functions(matches))
        return g_steal_pointer(&self);

    g_autoptr(BcSelection) selection = bc_selection_new(report);
    bc_selection_set_range(selection, bc_grains_span(grains));
    Search search = {self, matches};
    bc_progress_stage(progress, 0, WAITS_PERMILLE);
    if (!bc_wait_spans_visit(selection, take_wait, forget_waits, &search, progress))
        return NULL;
    bc_progress_stage(progress, WAITS_PERMILLE, 1000);
    if (!bc_samples_visit(selection, take_sample, &search, progress))
        return NULL;
    sum_threads(self, report);
    return g_steal_pointer(&self);
}

void bc_match_map_free(BcMatchMap *self)
{
    for (size_t i = 0; i < BC_N_MATCH_OWNERS; i++)
        g_ptr_array_unref(self->bits[i]);
    g_free(self);
}

const BcMatchBits *bc_match_map_bits(const BcMatchMap *self, BcMatchOwner owner, uint32_t index,
                                     bool of_waits)
{
    const size_t place = 2 * (size_t)index + of_waits;
    return place < self->bits[owner]->len ? self->bits[owner]->pdata[place] : NULL;
}

BcMatchBits *bc_match_map_unite(const BcMatchMap *self, BcMatchOwner owner, const uint32_t *indices,
                                size_t count, bool of_waits)
{
    uint64_t *sum = NULL;
    for (size_t i = 0; i < count; i++) {
        const BcMatchBits *part = bc_match_map_bits(self, owner, indices[i], of_waits);
        if (!part)
            continue;
        sum = sum ?: g_new0(uint64_t, count_words(self));
        add_bits(self, sum, part);
    }
    return (BcMatchBits *)sum;
}

bool bc_match_map_has(const BcMatchMap *self, const BcMatchBits *bits, BcSpan span)
{
    const uint64_t *words = (const uint64_t *)bits;
    size_t first, end;
    bc_grains_find(self->grains, span, &first, &end);
    for (; words && first < end; first += WORD_BITS - first % WORD_BITS)
        if (words[first / WORD_BITS] & mask_of(first, end))
            return true;
    return false;
}
