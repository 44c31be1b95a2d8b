/* What the four views of call stacks have in common: following the selection, the keys and menu of
 * call-actions.h, and a footer that says what is missing and steps through a search's matches.
 * The `body` inside it shows a BcCallTree in its own way. */
#pragma once

#include "common/analysis/call-matches.h"
#include "gui/analysis/live-view.h"

typedef struct {
    BcCallTree *(*plant)(BcCallProfile *profile); /* on a worker */

    /* Takes `tree`. */
    void (*show)(GtkWidget *body, BcCallTree *tree);

    /* Gives the chosen node, or the root, and returns its tree. */
    const BcCallTree *(*cursor)(GtkWidget *body, uint32_t *node);

    /* Chooses and reveals what stands for one of the profile's paths. */
    void (*go_to)(GtkWidget *body, uint32_t path);
    char *(*to_text)(GtkWidget *body);

    /* These two may be NULL. `matches` is NULL for none, and lasts until the next call. */
    void (*mark)(GtkWidget *body, const BcCallMatches *matches);
    bool (*is_busy)(GtkWidget *body); /* as BcAnalysis has it */

    bool is_flat;
    bool matches_by_function; /* and not by each path to it */
} BcCallViewType;

/* Returns a BcLiveView. `type` must be static. `aside` goes in the footer, and may be NULL. */
GtkWidget *bc_call_view_new(const BcCallViewType *type, GtkWidget *body, GtkWidget *aside,
                            BcReport *report, BcViewState *state);

/* Opens the menu for the cursor, from a widget in a body: at the pointer if `area` is NULL, and
 * otherwise below that area of `window`. */
void bc_call_view_pop_up(GtkWidget *widget, GdkWindow *window, const GdkRectangle *area);
