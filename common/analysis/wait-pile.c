#include "common/analysis/wait-pile.h"

#include "common/model/tally.h"

#include <string.h>

static bool is_longer(const BcWait *wait, const BcWait *other)
{
    const int64_t more_ns = bc_span_length_ns(wait->span) - bc_span_length_ns(other->span);
    return more_ns ? more_ns > 0 : wait->span.start_ns < other->span.start_ns;
}

static void trim(BcWaitPile *self, size_t limit)
{
    g_assert(limit > 0);
    if (self->n_longest > limit)
        self->longest = g_renew(BcWait, self->longest, self->n_longest = limit);
    if (self->n_longest == limit)
        self->floor_ns = bc_span_length_ns(self->longest[limit - 1].span);
}

static void keep(BcWaitPile *self, const BcWait *wait, size_t limit)
{
    if (bc_span_length_ns(wait->span) < self->floor_ns)
        return;
    size_t place = self->n_longest;
    while (place && is_longer(wait, &self->longest[place - 1]))
        place--;
    if (place < limit) {
        if (self->n_longest < limit)
            self->longest = g_renew(BcWait, self->longest, ++self->n_longest);
        memmove(&self->longest[place + 1], &self->longest[place],
                (self->n_longest - 1 - place) * sizeof *wait);
        self->longest[place] = *wait;
    }
    trim(self, limit);
}

static void note_order(BcWaitPile *self, uint64_t order)
{
    if (!self->totals.count || order < self->order)
        self->order = order;
}

void bc_wait_pile_add(BcWaitPile *self, const BcWait *wait, uint64_t order, size_t limit)
{
    note_order(self, order);
    bc_wait_totals_add(&self->totals, wait);
    keep(self, wait, limit);
}

void bc_wait_pile_merge(BcWaitPile *self, BcWaitPile *other, size_t limit)
{
    if (!other->totals.count)
        return;
    note_order(self, other->order);
    self->totals.count += other->totals.count;
    self->totals.without_stack += other->totals.without_stack;
    self->totals.blocked_ns = bc_sum_ns(self->totals.blocked_ns, other->totals.blocked_ns);
    for (size_t i = 0; i < other->n_longest; i++)
        keep(self, &other->longest[i], limit);
    bc_wait_pile_clear(other);
}

void bc_wait_pile_clear(BcWaitPile *self)
{
    g_free(self->longest);
    *self = (BcWaitPile){0};
}
