/* Saves a picture of the window. */
#pragma once

#include "gui/app/window.h"

/* Runs the main loop until the shown `window` has settled, then writes it to `path` as a PNG. */
bool bc_screenshot_save(BcWindow *window, const char *path, GError **error);
