/* The last choices and the hosts that were reached, in record.ini. The environment is left out,
 * since it may hold secrets, and so are processes and containers, which do not last. */
#pragma once

#include "gui/record/plan.h"

/* Fills an empty plan. Its report has a free name in the folder of the last. */
void bc_history_load(BcPlan *plan);
void bc_history_save(const BcPlan *plan);

void bc_history_add_host(const char *host);

/* Those used, the latest first, and then the rest of ~/.ssh/config. */
GPtrArray *bc_history_hosts(void);
