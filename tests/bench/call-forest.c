#include "tests/bench/call-forest.h"

#include "common/base/intern.h"

#include <math.h>

#define FUNCTIONS 3000 /* in each module */
#define CALL_SITES 4   /* in each function */
#define FUNCTION_BYTES 256
#define MAX_DEPTH 64
#define TRUNK_DEPTH 8
#define WAIT_PLACES 400 /* a program's last stacks, to wait in; as many before them wake */
#define TAIL_SHARE 0.3

enum {
    LIBC = BC_FOREST_PROGRAMS,
    KERNEL,
    N_MODULES
};

typedef struct {
    uint32_t node;
    uint32_t id; /* the catalog's, or 0 */
    bool was_used;
} Stack;

struct BcForest {
    BcCatalog *catalog;
    GRand *random;
    uint32_t modules[N_MODULES];
    BcIntern *nodes; /* (parent | module << 32, offset) */
    Stack *stacks;   /* each program's together */
    uint32_t per_program;
    uint32_t tails[BC_FOREST_PROGRAMS];
};

const char *bc_forest_program_name(uint32_t program)
{
    static const char *const names[BC_FOREST_PROGRAMS] = {"gateway", "search", "ledger", "cache",
                                                          "indexer", "queue",  "render", "auth",
                                                          "store",   "feed"};
    return names[program];
}

static void name_frame(BcFrame frame, void *data)
{
    static const char *const verbs[] = {"parse", "find", "flush",  "merge", "encode", "lock",
                                        "read",  "send", "update", "scan",  "hash"};
    static const char *const nouns[] = {"request", "page",  "index",  "buffer", "row",
                                        "socket",  "table", "header", "batch"};
    BcForest *self = data;
    const uint32_t number = frame.offset / FUNCTION_BYTES;
    const char *noun = nouns[(number + frame.module) % G_N_ELEMENTS(nouns)];
    char function[64], file[64];
    g_snprintf(function, sizeof function, "%s_%s_%u", noun, verbs[number % G_N_ELEMENTS(verbs)],
               number);
    g_snprintf(file, sizeof file, "src/%s-%u.c", noun, number / 200);
    const BcSourceLine line = {function, file, 1 + frame.offset % 997};
    bc_catalog_add_name(self->catalog, frame, (uint64_t)number * FUNCTION_BYTES, NULL, &line, 1);
}

static uint32_t below(BcForest *self, uint32_t limit)
{
    return g_rand_int(self->random) % limit;
}

/* Zipf's law: each doubling of the rank is as likely as the last. */
static uint32_t skewed_below(BcForest *self, uint32_t limit)
{
    return (uint32_t)pow(limit + 1, g_rand_double(self->random)) - 1;
}

static uint32_t call(BcForest *self, uint32_t node, uint32_t module, uint32_t function)
{
    const uint64_t offset = function * FUNCTION_BYTES + 16 * (1 + below(self, CALL_SITES));
    return bc_intern_add(self->nodes, (BcPair){node | (uint64_t)module << 32, offset}, NULL);
}

/* Leaf first. Returns the depth. */
static size_t frames_of(const BcForest *self, uint32_t node, BcFrame *frames)
{
    size_t depth = 0;
    while (node) {
        const BcPair key = bc_intern_key(self->nodes, node);
        frames[depth++] = (BcFrame){self->modules[key.a >> 32], key.b};
        node = (uint32_t)key.a;
    }
    return depth;
}

/* Returns from a few calls of `node`, and from all outside the program. */
static uint32_t unwind(BcForest *self, uint32_t node)
{
    BcFrame frames[MAX_DEPTH];
    size_t depth = frames_of(self, node, frames);
    for (; depth > TRUNK_DEPTH / 2; depth--) {
        const BcPair key = bc_intern_key(self->nodes, node);
        if (key.a >> 32 < LIBC && depth < MAX_DEPTH - 16 && !below(self, 2))
            break;
        node = (uint32_t)key.a;
    }
    return node;
}

static uint32_t branch(BcForest *self, uint32_t from, uint32_t program, bool enters_kernel)
{
    uint32_t node = unwind(self, from);
    for (uint32_t calls = 1 + below(self, 3); calls--;)
        node = call(self, node, program, below(self, FUNCTIONS));
    if (enters_kernel || !below(self, 6))
        node = call(self, node, LIBC, skewed_below(self, FUNCTIONS));
    for (uint32_t i = 0; enters_kernel && i < 5; i++)
        node = call(self, node, KERNEL, i < 2 ? i : skewed_below(self, FUNCTIONS));
    return node;
}

static void grow_program(BcForest *self, uint32_t program)
{
    Stack *stacks = &self->stacks[(size_t)program * self->per_program];
    for (uint32_t depth = 0; depth < TRUNK_DEPTH; depth++)
        stacks[0].node = call(self, stacks[0].node, program, depth);
    for (uint32_t i = 1; i < self->per_program;) {
        const uint32_t n_old = bc_intern_count(self->nodes);
        const bool enters_kernel = i >= self->per_program - 2 * WAIT_PLACES || !below(self, 16);
        stacks[i].node = branch(self, stacks[below(self, i)].node, program, enters_kernel);
        i += stacks[i].node > n_old;
    }
}

BcForest *bc_forest_new(BcCatalog *catalog, uint32_t n_stacks, GRand *random)
{
    BcForest *self = g_new(BcForest, 1);
    *self = (BcForest){catalog, random, .nodes = bc_intern_new(), .stacks = g_new0(Stack, n_stacks),
                       .per_program = n_stacks / BC_FOREST_PROGRAMS};
    self->modules[LIBC] =
        bc_catalog_put_module(catalog, &(BcModuleRow){0, BC_MODULE_LIBRARY, 0, "/lib/libc.so.6"});
    self->modules[KERNEL] = bc_catalog_put_module(catalog, &(BcModuleRow){0, BC_MODULE_KERNEL});
    for (uint32_t i = 0; i < BC_FOREST_PROGRAMS; i++) {
        const BcModuleRow row = {0, BC_MODULE_PROGRAM, 0, bc_forest_program_name(i)};
        self->modules[i] = bc_catalog_put_module(catalog, &row);
        grow_program(self, i);
    }
    bc_catalog_watch_frames(catalog, name_frame, self);
    return self;
}

void bc_forest_free(BcForest *self)
{
    bc_intern_free(self->nodes);
    g_free(self->stacks);
    g_free(self);
}

static uint32_t id_for(BcForest *self, uint32_t program, uint32_t place)
{
    Stack *stack = &self->stacks[(size_t)program * self->per_program + place];
    if (!stack->id) {
        BcFrame frames[MAX_DEPTH];
        const size_t depth = frames_of(self, stack->node, frames);
        stack->id = bc_catalog_add_stack(self->catalog, frames, depth, BC_STACK_END_ROOT);
        stack->was_used = true;
    }
    return stack->id;
}

uint32_t bc_forest_sample_stack(BcForest *self, uint32_t program)
{
    /* The primes scatter the hot stacks, and the order of the others, over the tree. */
    const uint64_t place = g_rand_double(self->random) < TAIL_SHARE
                               ? self->tails[program]++ * UINT64_C(7919)
                               : skewed_below(self, self->per_program) * UINT64_C(104729);
    return id_for(self, program, place % self->per_program);
}

uint32_t bc_forest_wait_stack(BcForest *self, uint32_t program, uint32_t habit)
{
    const uint32_t place = (habit + skewed_below(self, 8)) % WAIT_PLACES;
    return id_for(self, program, self->per_program - 1 - place);
}

uint32_t bc_forest_waker_stack(BcForest *self, uint32_t program, uint32_t habit)
{
    const uint32_t place = (habit + skewed_below(self, 8)) % WAIT_PLACES;
    return id_for(self, program, self->per_program - 1 - WAIT_PLACES - place);
}

void bc_forest_forget_ids(BcForest *self)
{
    for (uint32_t i = 0; i < self->per_program * BC_FOREST_PROGRAMS; i++)
        self->stacks[i].id = 0;
}

uint32_t bc_forest_count_used(const BcForest *self)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->per_program * BC_FOREST_PROGRAMS; i++)
        count += self->stacks[i].was_used;
    return count;
}
