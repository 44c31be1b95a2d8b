/* Finds what `profile` could record here, by making the sources that it would make: for a command,
 * for a running process and for the whole system. None is started, so nothing is recorded. */
#pragma once

#include "target/access/findings.h"

typedef struct {
    BcSurroundings around;
    BcFindings findings;

    /* For a command; NULL where no back end can run. */
    char *backend;
    char *sched_source;
    char *why_not_bpf; /* or NULL */
} BcSurvey;

/* `bystander_pid` stands for a running process. It is the same user's and, since Yama tells the
 * difference, not our descendant. Call it before any thread is started. */
bool bc_survey_make(BcSurvey *self, const BcInvocation *invocation, uint32_t bystander_pid,
                    GError **error);

void bc_survey_clear(BcSurvey *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BcSurvey, bc_survey_clear)
