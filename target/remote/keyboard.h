/* Has the terminal on standard input hand over each key unechoed, for a terminal on the target to
 * echo, edit or hide. The keys that send signals stay ours. */
#pragma once

/* Call it often: it does nothing in the background, and Ctrl+Z undoes it. */
void bc_keyboard_take(void);

void bc_keyboard_release(void);
