/* Where a command is to run, when that is not in this process: over ssh, as root, or both. */
#pragma once

#include "common/base/span.h"

#define BC_ROUTE_TIMEOUT_NS (30 * BC_NS_PER_S)

typedef struct {
    const char *host; /* as ssh takes it; NULL for this machine */
    bool wants_root;
    const char *cache; /* or NULL */
    int64_t timeout_ns;
} BcRoute;

/* Whether it takes a server. */
bool bc_route_leads_away(const BcRoute *self);

/* What is wrong with it, or NULL. */
const char *bc_route_fault(const BcRoute *self);

/* The host without its user or port, or else "this machine". It is fit to show. Use g_free(). */
char *bc_route_name(const BcRoute *self);
