/* What the window's buttons, menu and shortcuts do: the actions named win.NAME. */
#pragma once

#include "gui/app/window.h"

void bc_actions_install(BcWindow *window);

/* Call this when the current page changes. */
void bc_actions_follow_page(BcWindow *window);
