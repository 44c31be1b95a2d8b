/* One run of bpfcollect, as the user, with no shell and no controlling terminal. It lives on the
 * UI thread, whose priority the recorded program inherits. If the viewer dies, it is told to stop.
 */
#pragma once

#include "gui/record/transcript.h"

#include <stdbool.h>

typedef enum {
    BC_RUN_STARTING,
    BC_RUN_RECORDING,
    BC_RUN_FINISHING,
} BcRunPhase;

typedef struct {
    BcRunPhase phase;
    char *step; /* while it starts: bpfcollect's name for the step, or NULL */
    int64_t elapsed_ns;
    uint64_t bytes;
    uint64_t lost;
    int n_stops;
    BcTranscript *output; /* of `status`, only its standard error */
    GString *json;        /* what `status` printed */

    /* Once it has ended. */
    int exit_status;   /* or 128 plus a signal */
    char *report;      /* its path, with odd bytes escaped; or NULL */
    bool has_report;   /* whole or not */
    char *failure;     /* the message, or NULL */
    char *failed_step; /* or NULL */
} BcRunState;

typedef struct {
    void (*progressed)(void *owner); /* it must not free the run */
    void (*ended)(void *owner);
} BcRunListener;

typedef struct {
    char *const *words;  /* "bpfcollect", then "status" or "profile", and so on */
    const char *askpass; /* NULL where nothing can ask */
    bool is_remote;
    bool runs_command; /* which alone needs a terminal; given one, bpfcollect speaks of Ctrl+C */
} BcRunRequest;

typedef struct BcRun BcRun;

BcRun *bc_run_start(const BcRunRequest *request, const BcRunListener *listener, void *owner,
                    GError **error);

/* One that has not ended is stopped, and finishes its report unwatched. */
void bc_run_free(BcRun *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcRun, bc_run_free)

const BcRunState *bc_run_state(const BcRun *self);

/* Ends a recording with a whole report, or gives up one that has not begun. A second call gives up
 * the names that are still being looked for. */
void bc_run_stop(BcRun *self);
