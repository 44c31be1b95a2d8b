/* What a source can do for the recorder beyond giving events. The recording thread calls these. */
#pragma once

#include "common/format/catalog.h"
#include "target/unwind/rule-table.h"

typedef struct {
    void *data;
    const BcRuleTable *rule_table;
    bool leaf_only; /* the user asked for no backtraces */

    /* The clock of the events. */
    int64_t (*now_ns)(void *data);

    /* A blocked thread's user registers. `*handle` is from its task event, or 0 to look for it. */
    bool (*read_sleeper)(void *data, uint32_t tid, uint64_t *handle, BcRegisters *registers);

    /* Whether it has not run since that time, so that what was read of it meanwhile holds. */
    bool (*has_slept_since)(void *data, uint64_t handle, int64_t time_ns);

    /* Sets the source's notes and counters, as they stand. */
    void (*describe)(void *data, BcCatalog *catalog);
} BcLiveSource;
