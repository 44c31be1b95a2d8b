/* The words for a failure on the way to a target: its step, what was said there, and what to do. */
#pragma once

#include "target/remote/bulletin.h"
#include "target/remote/route.h"

typedef struct {
    BcStage stage;
    const char *what;     /* NULL for the stage's usual words */
    const char *ssh_said; /* each of these may be NULL */
    const char *target_said;
    const char *advice; /* NULL to go by what was said */
} BcSetback;

/* Sets `error` and returns false. */
bool bc_setback_tell(const BcSetback *self, const BcRoute *route, GError **error);

/* For an ssh that ended before the target's shell answered. */
BcStage bc_setback_stage_of_ssh(const char *ssh_said, bool lost_link);

/* Appends the last lines of `said`, each as "\n  SPEAKER said: LINE". */
void bc_setback_quote(GString *text, const char *speaker, const char *said);
