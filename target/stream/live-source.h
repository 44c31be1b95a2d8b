/* What a source can do for the recorder beyond giving events. The recording thread calls these. */
#pragma once

#include "common/format/catalog.h"
#include "kernel-bpf/python-layout.h"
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

    /* The process had that interpreter at that time, or with NULL has it no longer. From now on its
     * stack events should have Python frames. The recorder runs behind, so the source itself has to
     * pass it on at a fork and drop it at an exec. It may be called before the source's start. */
    void (*set_python)(void *data, uint32_t pid, const struct bc_python_process *python,
                       int64_t time_ns);

    /* Sets the source's notes and counters, as they stand. */
    void (*describe)(void *data, BcCatalog *catalog);
} BcLiveSource;
