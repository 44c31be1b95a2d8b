/* A stack, innermost frame first, under a title. It starts folded to the frames that tell most and
 * those that a search matches. Its text can be selected. */
#pragma once

#include "gui/state/view-state.h"

#include <gtk/gtk.h>

typedef enum {
    BC_FOLD_TO_CALL,   /* from the library call that the program made: a sleep, or a wake-up */
    BC_FOLD_TO_KERNEL, /* the same, after the place in the kernel */
    BC_FOLD_TO_LEAF,   /* the same, after the innermost frame: code that ran */
    BC_FOLD_NOTHING,
} BcFold;

typedef struct {
    uint32_t stack;
    BcFold fold;
    size_t n_frames; /* shown while it is folded */
} BcStackLook;

/* `title` becomes a child. */
GtkWidget *bc_stack_view_new(BcReport *report, BcViewState *state, GtkWidget *title,
                             BcStackLook look);

/* Adds a plain line for each frame. */
void bc_stack_append_text(GString *text, const BcReport *report, uint32_t stack);
