/* Threads that are not recorded but woke one that is. The report gets only their names, ids and
 * containers. */
#pragma once

#include "common/format/catalog.h"
#include "target/container/residents.h"

typedef struct BcStrangers BcStrangers;

BcStrangers *bc_strangers_new(BcCatalog *catalog);
void bc_strangers_free(BcStrangers *self);

/* Returns its thread id in the report. `residents` may be NULL. */
uint32_t bc_strangers_get(BcStrangers *self, BcResidents *residents, uint32_t pid, uint32_t tid,
                          const char *name);
