/* The tables of the format: which column stores each field of the structs in rows.h. */
#pragma once

#include "common/format/rows.h"
#include "common/format/table.h"

extern const BcTable bc_table_properties;
extern const BcTable bc_table_notes;
extern const BcTable bc_table_counters;
extern const BcTable bc_table_losses;
extern const BcTable bc_table_processes;
extern const BcTable bc_table_threads;
extern const BcTable bc_table_modules;
extern const BcTable bc_table_frames;
extern const BcTable bc_table_stacks;
extern const BcTable bc_table_strings;
extern const BcTable bc_table_names;
extern const BcTable bc_table_samples;
extern const BcTable bc_table_openings;
extern const BcTable bc_table_changes;
extern const BcTable bc_table_wait_edges; /* for reading changes without their CPUs and wakers */
extern const BcTable bc_table_waits;
extern const BcTable bc_table_thread_totals;
extern const BcTable bc_table_cpu_totals;
extern const BcTable bc_table_index;
extern const BcTable bc_table_checks;
