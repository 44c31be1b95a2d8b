/* Notices CPUs that come online. An event on a whole CPU dies for good when that CPU goes offline,
 * even for a moment, and must be opened again. An event on a task does not. */
#pragma once

#include "common/format/catalog.h"

typedef struct BcCpuWatch BcCpuWatch;

/* It needs the right to open events on whole CPUs. Make it before the events that it watches for.
 */
BcCpuWatch *bc_cpu_watch_new(void);
void bc_cpu_watch_free(BcCpuWatch *self);

/* Call it at each drain. `reopen` is called for each CPU that has come online, or come back. */
void bc_cpu_watch_check(BcCpuWatch *self, void (*reopen)(unsigned cpu, void *data), void *data);

/* Adds a note if any CPU came or went. Any thread may call it. */
void bc_cpu_watch_describe(const BcCpuWatch *self, BcCatalog *catalog);
