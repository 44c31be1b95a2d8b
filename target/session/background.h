/* A controller that stays behind when `launch` returns.
 *
 * It keeps the caller's process group, so that Ctrl+C on a script still finds it, but none of the
 * caller's standard streams, and the terminal can neither suspend it nor hang it up. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct BcBackground BcBackground;

/* Returns in a child, which goes on as the controller. The caller's process waits, and exits: with
 * 0 at bc_background_detach(), or with 1 if the child ends before that. Call it before any thread
 * is started. */
BcBackground *bc_background_fork(GError **error);
void bc_background_free(BcBackground *self);

/* Call it after the command is forked, which would inherit this, and before bc_signals_init(). */
void bc_background_ignore_terminal(void);

/* Lets go of the standard streams, and lets `launch` return. */
void bc_background_detach(BcBackground *self);

/* Moves what has been written to standard error since then to the end of `text`. What does not fit
 * into a pipe meanwhile is dropped, and no writer waits. */
void bc_background_take_messages(BcBackground *self, GString *text);
