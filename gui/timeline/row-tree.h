/* Every row that a report could have, as a tree: CPUs, containers, processes under their parents,
 * and threads, with idle siblings gathered under one node. gui/timeline/row-list.h flattens it.
 *
 * Nothing here recurses, because a chain of forks can be any length. */
#pragma once

#include "common/model/report.h"

/* As many as can all be shown in full, or be taken for one step of a job. */
#define BC_FEW_PROCESSES 6

typedef enum {
    BC_ROW_ALL_CPUS, /* heads the CPUs */
    BC_ROW_CPU,
    BC_ROW_CONTAINER, /* heads its processes */
    BC_ROW_PROCESS,   /* heads its threads and its children */
    BC_ROW_THREAD,
    BC_ROW_IDLE,        /* heads idle threads, and processes that have no others */
    BC_ROW_FLAME_CHART, /* under its thread, while that is expanded; its index is the thread's */
} BcRowKind;

/* The order of siblings. Times are over the whole capture, with descendants, longest first. */
typedef enum {
    BC_SORT_APPEARANCE,
    BC_SORT_MINOR_LAST, /* as they appeared, but processes that hardly ran come last */
    BC_SORT_NAME,
    BC_SORT_ID,
    BC_SORT_RUNNING,
    BC_SORT_RUNNABLE,
    BC_SORT_BLOCKED,
} BcRowSort;

typedef struct {
    int64_t running_ns; /* by the samples, where there are no switches */
    int64_t runnable_ns;
    int64_t blocked_ns;
    uint32_t n_threads;
    uint32_t n_busy_threads; /* those that are not idle */
    uint32_t n_processes;
} BcRowTotals;

typedef struct BcRowNode {
    BcRowKind kind;
    uint32_t index;
    struct BcRowNode *parent, *child, *next; /* an unused node has no parent */
    int depth;
    BcRowTotals totals;
    const struct BcRowNode *busiest; /* among a process and its descendants */
    int64_t own_running_ns;
    char *gist;
    GArray *members; /* see bc_row_node_members() */

    /* What the user has asked for. */
    bool expanded, is_pinned, is_hidden;
    int chart_height; /* 0 for the default */

    /* What the filter found. */
    bool passes;         /* it matches, or lies above or below a match */
    bool leads_to_match; /* it lies above one */
    bool shows_matches;  /* stands in for `expanded` while it does */

    int position; /* in the row list, or -1 */
} BcRowNode;

typedef struct {
    BcReport *report;
    BcRowNode root;
    BcRowNode *nodes;
    size_t first_of[BC_ROW_FLAME_CHART + 1]; /* places in `nodes`, by kind; the last is their end */
    BcRowSort sort;
    bool is_flat;
} BcRowTree;

/* Starts with an order and folds that suit the report, which must outlive it. */
BcRowTree *bc_row_tree_new(BcReport *report);
void bc_row_tree_free(BcRowTree *self);

/* Where `is_flat`, processes are not put under their parents. */
void bc_row_tree_arrange(BcRowTree *self, BcRowSort sort, bool is_flat);

/* A flame chart gives its thread's node. */
BcRowNode *bc_row_tree_node(const BcRowTree *self, BcRowKind kind, uint32_t index);

/* bc_command_gist(), kept. */
const char *bc_row_tree_gist(const BcRowTree *self, uint32_t process);

static inline size_t bc_row_tree_size(const BcRowTree *self)
{
    return self->first_of[BC_ROW_FLAME_CHART];
}

/* The node after `node` from top to bottom, or NULL at the end of what is under `top`. */
BcRowNode *bc_row_node_after(const BcRowNode *node, const BcRowNode *top, bool descends);

/* The indices of an idle node's threads, or of a process and its descendants. The array never
 * changes, so a worker may keep a reference. */
GArray *bc_row_node_members(BcRowNode *top);

/* Empty for a node that the report does not name. */
const char *bc_row_node_name(const BcRowNode *node, const BcReport *report);

/* Its pid or tid, or else its index. */
uint32_t bc_row_node_id(const BcRowNode *node, const BcReport *report);
