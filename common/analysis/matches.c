#include "common/analysis/matches.h"

#include "common/model/stacks.h"

struct BcMatches {
    char *text;
    char *folded; /* NULL where the text is ASCII, which needs no copy of each name */
    size_t n_matched;
    bool *functions;
    bool *stacks;
};

bool bc_matches_has_name(const BcMatches *self, const char *name)
{
    if (!self)
        return false;
    if (!self->folded)
        return strcasestr(name, self->text) != NULL;
    g_autofree char *folded = g_utf8_casefold(name, -1);
    return strstr(folded, self->folded) != NULL;
}

static void match_functions(BcMatches *self, const BcReport *report)
{
    size_t count;
    const BcFunction *functions = bc_report_functions(report, &count);
    self->functions = g_new0(bool, count);
    for (size_t i = 0; i < count; i++) {
        self->functions[i] = bc_matches_has_name(self, functions[i].name) ||
                             bc_matches_has_name(self, functions[i].module);
        self->n_matched += self->functions[i];
    }
}

static bool frame_matches(const BcMatches *self, const BcReport *report, uint32_t frame)
{
    size_t count;
    const BcLocation *locations = bc_report_frame_locations(report, frame, &count);
    for (size_t i = 0; i < count; i++)
        if (self->functions[locations[i].function])
            return true;
    return false;
}

static void match_stacks(BcMatches *self, const BcReport *report)
{
    size_t count;
    const BcStackNode *nodes = bc_report_stacks(report, &count);
    self->stacks = g_new0(bool, count);
    for (size_t i = 0; i < count; i++)
        self->stacks[i] = bc_matches_has_stack(self, nodes[i].parent) ||
                          (nodes[i].is_truncated && self->functions[BC_FUNCTION_TRUNCATED]) ||
                          frame_matches(self, report, nodes[i].frame);
}

BcMatches *bc_matches_new(const BcReport *report, const char *text)
{
    BcMatches *self = g_atomic_rc_box_new0(BcMatches);
    self->text = g_utf8_make_valid(text, -1);
    self->folded = g_str_is_ascii(self->text) ? NULL : g_utf8_casefold(self->text, -1);
    match_functions(self, report);
    match_stacks(self, report);
    return self;
}

BcMatches *bc_matches_ref(BcMatches *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear(void *data)
{
    BcMatches *self = data;
    g_free(self->stacks);
    g_free(self->functions);
    g_free(self->folded);
    g_free(self->text);
}

void bc_matches_unref(BcMatches *self)
{
    g_atomic_rc_box_release_full(self, clear);
}

const char *bc_matches_text(const BcMatches *self)
{
    return self->text;
}

size_t bc_matches_count_functions(const BcMatches *self)
{
    return self->n_matched;
}

bool bc_matches_has_function(const BcMatches *self, uint32_t function)
{
    return self && function != BC_NO_INDEX && self->functions[function];
}

bool bc_matches_has_stack(const BcMatches *self, uint32_t stack)
{
    return self && stack != BC_NO_INDEX && self->stacks[stack];
}
