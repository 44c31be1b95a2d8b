/* What can be done to the cursor's row or to all rows. Keys, clicks and the menu share this list.
 */
#pragma once

#include "gui/timeline/canvas.h"

typedef struct {
    const char *label; /* with a mnemonic */
    guint keyval;
    GdkModifierType modifiers;
    void (*run)(BcCanvas *canvas);
    bool (*applies)(const BcScene *scene); /* NULL where it always does */
    bool starts_group;
} BcRowCommand;

/* Ends with one that has no label. */
extern const BcRowCommand bc_row_commands[];

/* Runs the command that has this key. Returns false where there is none. */
bool bc_row_commands_press(BcCanvas *canvas, guint keyval, GdkModifierType modifiers);
