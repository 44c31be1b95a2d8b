/* What can be done with a call in any view of stacks, by key or from a menu: filter and copy. */
#pragma once

#include "common/analysis/call-tree.h"
#include "gui/state/view-state.h"

#include <gtk/gtk.h>

typedef struct {
    GtkWidget *widget; /* inside a BcLiveView */
    BcViewState *state;
    const BcCallTree *tree;
    uint32_t node;  /* the root where no call is chosen */
    bool has_stack; /* false in a flat list */
} BcCallTarget;

/* Returns false for a key that is not an action's. */
bool bc_call_actions_press(const BcCallTarget *target, const GdkEventKey *event);

/* A menu attached to the target's widget. Destroy it before the target's tree is freed. */
GtkWidget *bc_call_actions_menu_new(const BcCallTarget *target);
