#include "common/analysis/recipe.h"

#include "common/analysis/call-paths.h"

bool bc_recipe_add(BcRecipe *self, BcFilter filter)
{
    const uint32_t count = self->n_filters;
    if (count == BC_MAX_FILTERS ||
        (count && memcmp(&self->filters[count - 1], &filter, sizeof filter) == 0))
        return false;
    self->filters[self->n_filters++] = filter;
    return true;
}

void bc_recipe_remove(BcRecipe *self, uint32_t place)
{
    self->n_filters--;
    memmove(&self->filters[place], &self->filters[place + 1],
            (self->n_filters - place) * sizeof *self->filters);
}

char *bc_filter_describe(BcFilter filter, const BcReport *report)
{
    const BcFunction *function = bc_call_function(report, filter.function);
    switch (filter.kind) {
    case BC_FILTER_FOCUS_FUNCTION:
        return g_strconcat("Focus on ", function->name, NULL);
    case BC_FILTER_FOCUS_MODULE:
        return g_strconcat("Focus on module ", function->module, NULL);
    case BC_FILTER_FOCUS_KERNEL:
        return g_strdup("Focus on the kernel");
    case BC_FILTER_HIDE_FUNCTION:
        return g_strconcat("Hide ", function->name, NULL);
    case BC_FILTER_HIDE_MODULE:
        return g_strconcat("Hide module ", function->module, NULL);
    case BC_FILTER_HIDE_KERNEL:
        return g_strdup("Hide the kernel");
    case BC_FILTER_COLLAPSE_RECURSION:
        break;
    }
    return g_strdup("Collapse recursion");
}
