/* Waits for two pages to load, and then opens the window that compares them. */
#pragma once

#include "gui/app/page.h"
#include "gui/compare/compare-window.h"

typedef struct {
    BcPage *pages[2]; /* NULL unless it is waiting */
    bool by_date;
    BcCompareWindow *window; /* the one that is open, or NULL */
} BcPairing;

/* The first is Before; with `by_date`, the one that was recorded first is. It replaces any earlier
 * comparison, and gives up if either page closes. */
void bc_pairing_start(BcPairing *self, BcPage *first, BcPage *second, bool by_date);

/* Stops waiting, and closes the window. */
void bc_pairing_clear(BcPairing *self);
