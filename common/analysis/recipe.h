/* How a selection's stacks are weighed and filtered before they are counted. A plain value. */
#pragma once

#include "common/model/report.h"

#define BC_MAX_FILTERS 32

typedef enum {
    BC_MEASURE_CPU,
    BC_MEASURE_WAITING,
    BC_MEASURE_BOTH,
} BcMeasure;

typedef enum {
    BC_FILTER_FOCUS_FUNCTION, /* keeps the stacks that have it, from its outermost call inwards */
    BC_FILTER_FOCUS_MODULE,
    BC_FILTER_FOCUS_KERNEL,
    BC_FILTER_HIDE_FUNCTION, /* takes its frames out; their weight goes to their callers */
    BC_FILTER_HIDE_MODULE,
    BC_FILTER_HIDE_KERNEL,
    BC_FILTER_COLLAPSE_RECURSION, /* a function that calls itself directly shows once */
} BcFilterKind;

typedef struct {
    BcFilterKind kind;
    uint32_t function; /* for a module, any function of it; 0 where the kind needs none */
} BcFilter;

/* Zeroed, it counts samples and filters nothing. */
typedef struct {
    BcMeasure measure;
    uint32_t n_filters;
    BcFilter filters[BC_MAX_FILTERS]; /* applied in order */
} BcRecipe;

static inline bool bc_recipe_equal(const BcRecipe *a, const BcRecipe *b)
{
    return a->measure == b->measure && a->n_filters == b->n_filters &&
           memcmp(a->filters, b->filters, a->n_filters * sizeof *a->filters) == 0;
}

/* Returns false, and changes nothing, where it is full or already ends with `filter`. */
bool bc_recipe_add(BcRecipe *self, BcFilter filter);
void bc_recipe_remove(BcRecipe *self, uint32_t place);

/* Such as "Hide libc.so.6". Use g_free(). */
char *bc_filter_describe(BcFilter filter, const BcReport *report);
