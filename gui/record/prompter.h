/* Answers the questions of ssh and sudo: from memory where it can, and otherwise in a dialog. */
#pragma once

#include <gtk/gtk.h>
#include <stdbool.h>

typedef struct BcPrompter BcPrompter;

/* `cancelled` must end the attempt. Its question stays unanswered meanwhile, since ssh would take a
 * refusal for an empty password and try that. */
BcPrompter *bc_prompter_new(GtkWindow *parent, void (*cancelled)(void *parent));
void bc_prompter_free(BcPrompter *self);

/* Takes questions for one run of bpfcollect, and returns the askpass program for it. `host` is NULL
 * for this machine. */
const char *bc_prompter_begin(BcPrompter *self, const char *host, GError **error);

/* Takes no more. With `is_doubtful`, the last answer is forgotten. It need not have begun. */
void bc_prompter_end(BcPrompter *self, bool is_doubtful);
