/* The names of Go code, from its table of functions, spelt as Go's tracebacks spell them. */
#pragma once

#include "common/symbols/binary.h"
#include "common/symbols/go-table.h"

typedef struct BcGoNames BcGoNames;

/* `table` must outlive it. */
BcGoNames *bc_go_names_new(const BcGoTable *table);
void bc_go_names_free(BcGoNames *self);

/* See bc_binary_lookup(). Returns false outside Go's code. */
bool bc_go_names_lookup(BcGoNames *self, uint64_t address, BcSymbol *symbol);
