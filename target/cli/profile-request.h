/* What `bpfcollect profile` was asked to do, from its command line. */
#pragma once

#include "target/cli/options.h"
#include "target/sources/source.h"

typedef struct {
    GPtrArray *command; /* ends with NULL; or NULL for none */
    GPtrArray *pid_lists;
    const char *cgroup;
    BcBackend backend;
    BcSourceOptions source; /* but for the launch and the targets */
    int64_t delay_ns;
    int64_t duration_ns;
    int kill_signal; /* 0 for none */
    const char *run_as;
    bool shows_output;
    const char *output;
    bool may_replace;
    bool prints_stats;
} BcProfileRequest;

/* The text points into `args`. */
BcParsed bc_profile_request_parse(BcProfileRequest *self, char **args);

void bc_profile_request_clear(BcProfileRequest *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BcProfileRequest, bc_profile_request_clear)
