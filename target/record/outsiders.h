/* Remembers the mappings of processes that are not recorded, in case one enters the cgroup: by the
 * time that is heard of, it may have made an exec or gone, and /proc would not show them. None of
 * it reaches the report unless the process does. */
#pragma once

#include "target/record/recorder.h"

typedef struct BcOutsiders BcOutsiders;

BcOutsiders *bc_outsiders_new(void);
void bc_outsiders_free(BcOutsiders *self);

/* Give it each event just after the recorder. At a newcomer's first, it gives the recorder that
 * process's mappings. */
void bc_outsiders_add(BcOutsiders *self, const BcEvent *event, BcRecorder *recorder);
