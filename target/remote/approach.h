/* Gets a server running at the end of a route, with one connection: it logs in, has bootstrap.sh
 * check or fill the target's cache, and answers sudo. */
#pragma once

#include "target/remote/bulletin.h"
#include "target/remote/carrier.h"
#include "target/remote/route.h"

typedef struct {
    const BcRoute *route;
    BcHerald *herald;
    bool (*is_cancelled)(void *data);
    void *data;

    BcStage stage; /* after a failure, the one that failed */
} BcApproach;

/* The carrier's next bytes are frames. */
BcCarrier *bc_approach_run(BcApproach *self, GError **error);
