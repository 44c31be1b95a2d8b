/* One boot of a guest, for the scenes of test-cgroup and test-quota. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *test;
    const char *guest;
    int cpus; /* with more than one, the guest's clock is real, and shows this machine's load */
} BcStage;

bool bc_stage_is_arm64(const BcStage *self);

/* Why the guest cannot run here, or NULL. */
const char *bc_stage_obstacle(const BcStage *self);

/* The first call runs `script` in the guest, beside a copy of the file `scenes`; with BC_LAB_REUSE
 * set, it takes the last boot's files instead. Returns the folder of the files that were left. */
const char *bc_stage_play(const BcStage *self, const char *scenes, const char *script);
