/* Keeps passwords and passphrases in memory, so that a second run of bpfcollect need not ask.
 *
 * Nobody says that an answer was wrong. The signs are that its prompt comes again in the same
 * attempt, or that the attempt fails after it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct BcPasswords BcPasswords;

BcPasswords *bc_passwords_new(void);

/* Wipes them. */
void bc_passwords_free(BcPasswords *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcPasswords, bc_passwords_free)

/* `host` is NULL for this machine. */
void bc_passwords_begin_attempt(BcPasswords *self, const char *host);

/* The answer to give, or NULL to ask the user. `is_repeat` says that the last was refused. */
const char *bc_passwords_recall(BcPasswords *self, const char *prompt, bool *is_repeat);

/* Notes what the user typed. It is kept only where the prompt asks for a lasting secret. */
void bc_passwords_note(BcPasswords *self, const char *prompt, const char *answer);

/* Forgets the last answer of this attempt, unless sudo has asked since. */
void bc_passwords_doubt_last(BcPasswords *self);
