/* Made-up programs for generated reports: their functions, and a set number of distinct stacks.
 *
 * Each stack branches off an earlier one near its leaf, as in real code. Most samples fall on a few
 * stacks, and the rest on all of them in turn. */
#pragma once

#include "common/format/catalog.h"

#define BC_FOREST_PROGRAMS 10

typedef struct BcForest BcForest;

/* It names each frame that `catalog` meets from now on. `random` must outlive it. */
BcForest *bc_forest_new(BcCatalog *catalog, uint32_t n_stacks, GRand *random);
void bc_forest_free(BcForest *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcForest, bc_forest_free)

const char *bc_forest_program_name(uint32_t program);

/* These give the catalog's ids. A thread waits and wakes in a few places, chosen by `habit`. */
uint32_t bc_forest_sample_stack(BcForest *self, uint32_t program);
uint32_t bc_forest_wait_stack(BcForest *self, uint32_t program, uint32_t habit);
uint32_t bc_forest_waker_stack(BcForest *self, uint32_t program, uint32_t habit);

/* Call this when the catalog has started an epoch. */
void bc_forest_forget_ids(BcForest *self);

uint32_t bc_forest_count_used(const BcForest *self);
