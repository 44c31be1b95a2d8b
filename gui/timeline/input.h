/* The timeline's keys and mouse. They are bound on the canvas alone, so that bare letters stay
 * free for text entries. */
#pragma once

#include "gui/timeline/canvas.h"

void bc_keys_attach(BcCanvas *canvas);
void bc_mouse_attach(BcCanvas *canvas);

/* Does what `keyval` does on the canvas, for buttons that stand for a key. Returns false where it
 * does nothing. */
bool bc_keys_press(BcCanvas *canvas, guint keyval, uint32_t time_ms);
