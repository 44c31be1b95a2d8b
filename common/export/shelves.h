/* Sorts rows of one size onto numbered shelves, and gives each shelf back in the order in which it
 * was filled. What outgrows a fixed amount of memory goes to a scratch file. */
#pragma once

#include "common/export/export-file.h"

#include <stdint.h>

#define BC_SHELVES_USUAL_BYTES (16U << 20)

typedef struct BcShelves BcShelves;

/* `file` gives the scratch file, and must outlive it. */
BcShelves *bc_shelves_new(size_t n_shelves, size_t row_bytes, size_t memory_bytes,
                          BcExportFile *file);
void bc_shelves_free(BcShelves *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcShelves, bc_shelves_free)

void bc_shelves_add(BcShelves *self, uint32_t number, const void *row);
uint64_t bc_shelves_count(const BcShelves *self, uint32_t number);
void bc_shelves_visit(BcShelves *self, uint32_t number, void (*func)(const void *row, void *data),
                      void *data);

/* Fails if any row so far could not be stored or read back. */
bool bc_shelves_check(const BcShelves *self, GError **error);
