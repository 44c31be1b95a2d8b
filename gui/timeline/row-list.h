/* Which rows the timeline has, in what order, and where each lies. It needs no display.
 * Positions are logical pixels from the top of the first row. */
#pragma once

#include "common/model/report.h"
#include "gui/state/view-state.h"

typedef enum {
    BC_ROW_ALL_CPUS, /* heads the CPUs */
    BC_ROW_CPU,
    BC_ROW_CONTAINER, /* heads its processes */
    BC_ROW_PROCESS,   /* heads its threads */
    BC_ROW_THREAD,
    BC_ROW_FLAME_CHART, /* under its thread, while that is expanded; its index is the thread's */
} BcRowKind;

typedef struct {
    BcRowKind kind;
    uint32_t index; /* of its CPU, container, process or thread */
    int top;
    int height;
    bool is_heading;
    bool expanded;
    bool is_in_container;
} BcTimelineRow;

typedef struct BcRowList BcRowList;

/* `report` must outlive the list. `line_height` is that of the labels' text. */
BcRowList *bc_row_list_new(BcReport *report, int line_height);
void bc_row_list_free(BcRowList *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcRowList, bc_row_list_free)

void bc_row_list_set_line_height(BcRowList *self, int line_height);

/* There is always at least one row. */
int bc_row_list_count(const BcRowList *self);
int bc_row_list_height(const BcRowList *self);

/* Valid until the list next changes. */
const BcTimelineRow *bc_row_list_get(const BcRowList *self, int position);

/* The position of the row at `y`, or -1, in O(log n). */
int bc_row_list_find(const BcRowList *self, int y);

/* The position of this row, or -1 where it is folded away, filtered out or hidden. */
int bc_row_list_position(const BcRowList *self, BcRowKind kind, uint32_t index);

/* Gives a recorded thread a row, and returns its position; -1 for any other thread. */
int bc_row_list_reveal(BcRowList *self, uint32_t thread);

/* Sets the height of a thread's flame chart, within limits. */
void bc_row_list_resize_chart(BcRowList *self, uint32_t thread, int height);

/* Expands or collapses a heading or a thread, which keeps its position. */
void bc_row_list_toggle(BcRowList *self, int position);

/* All, for a CPU's row. */
BcSubject bc_row_subject(const BcTimelineRow *row);
