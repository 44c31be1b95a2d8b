/* Keeps one analysis in step with the selection. While it is on screen a worker computes it, and a
 * new selection cancels that. Long work shows its progress, and can be cancelled by hand.
 *
 * It emits "changed" when it starts and when it stops working. */
#pragma once

#include "common/analysis/selection.h"
#include "gui/state/view-state.h"

#include <gtk/gtk.h>

#define BC_TYPE_LIVE_VIEW (bc_live_view_get_type())
G_DECLARE_FINAL_TYPE(BcLiveView, bc_live_view, BC, LIVE_VIEW, GtkStack)

/* Why there is nothing to show. It has no title where there is something. */
typedef struct {
    const char *title;
    const char *advice;
} BcEmptiness;

typedef struct {
    const char *working; /* such as "Counting samples…" */
    bool follows_recipe; /* and not only the range and the rows */

    /* On a worker. Returns NULL only if cancelled. */
    void *(*compute)(const BcSelection *selection, const BcRecipe *recipe, BcProgress *progress);

    /* On the UI thread. It takes `result`. */
    BcEmptiness (*show)(GtkWidget *content, void *result);

    /* For a result that came too late. */
    GDestroyNotify free_result;
} BcAnalysis;

/* `analysis` must be static. `content` shows its results, and becomes a child. */
GtkWidget *bc_live_view_new(const BcAnalysis *analysis, GtkWidget *content, BcReport *report,
                            BcViewState *state);

GtkWidget *bc_live_view_content(BcLiveView *self);

/* False while it is on screen and has yet to show the current selection. */
bool bc_live_view_is_settled(BcLiveView *self);
