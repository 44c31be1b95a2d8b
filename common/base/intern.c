#include "common/base/intern.h"

#define FIRST_SLOTS 256

struct BcIntern {
    BcPair *keys;    /* by id; has room for half as many as there are slots */
    uint32_t *slots; /* ids, by linear probing; 0 is free */
    size_t n_slots;
    uint32_t count;
};

BcIntern *bc_intern_new(void)
{
    BcIntern *self = g_new0(BcIntern, 1);
    self->n_slots = FIRST_SLOTS;
    self->slots = g_new0(uint32_t, self->n_slots);
    self->keys = g_new0(BcPair, self->n_slots / 2 + 1);
    return self;
}

void bc_intern_free(BcIntern *self)
{
    g_free(self->keys);
    g_free(self->slots);
    g_free(self);
}

static uint32_t *slot_for(const BcIntern *self, BcPair key)
{
    uint64_t hash = key.a * 0x9e3779b97f4a7c15U;
    hash = (hash ^ (hash >> 32) ^ key.b) * 0xd6e8feb86659fd93U;
    for (size_t i = hash ^ (hash >> 32);; i++) {
        uint32_t *slot = &self->slots[i & (self->n_slots - 1)];
        if (!*slot || (self->keys[*slot].a == key.a && self->keys[*slot].b == key.b))
            return slot;
    }
}

static void grow(BcIntern *self)
{
    self->n_slots *= 2;
    self->keys = g_renew(BcPair, self->keys, self->n_slots / 2 + 1);
    g_free(self->slots);
    self->slots = g_new0(uint32_t, self->n_slots);
    for (uint32_t id = 1; id <= self->count; id++)
        *slot_for(self, self->keys[id]) = id;
}

uint32_t bc_intern_add(BcIntern *self, BcPair key, bool *added)
{
    uint32_t *slot = slot_for(self, key);
    if (added)
        *added = !*slot;
    if (*slot)
        return *slot;

    if (self->count == self->n_slots / 2) {
        grow(self);
        slot = slot_for(self, key);
    }
    self->keys[++self->count] = key;
    *slot = self->count;
    return self->count;
}

uint32_t bc_intern_find(const BcIntern *self, BcPair key)
{
    return *slot_for(self, key);
}

BcPair bc_intern_key(const BcIntern *self, uint32_t id)
{
    g_assert(id >= 1 && id <= self->count);
    return self->keys[id];
}

uint32_t bc_intern_count(const BcIntern *self)
{
    return self->count;
}
