/* The stacks that an export has met so far, as the three tables that other tools' formats share.
 *
 * Inlined calls are nodes of their own, and a truncated stack hangs under [truncated]. Ids are
 * dense, from 1 and in order of first use, so a caller's is lower than its callee's, and a writer
 * that streams can define what is new since it last looked. */
#pragma once

#include "common/model/report.h"

typedef struct {
    const BcFunction *function;
    const char *file; /* of its first use; empty where it is not known */
    uint32_t module;
} BcUsedFunction;

/* A line of a function. */
typedef struct {
    uint32_t function;
    uint32_t line;    /* 0 where it is not known */
    const char *file; /* empty where it is not known */
} BcUsedFrame;

typedef struct {
    uint32_t parent; /* 0 in the outermost */
    uint32_t frame;
} BcUsedNode;

typedef struct BcUsedStacks BcUsedStacks;

/* `report` must outlive it. */
BcUsedStacks *bc_used_stacks_new(const BcReport *report);
void bc_used_stacks_free(BcUsedStacks *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcUsedStacks, bc_used_stacks_free)

/* Returns the innermost node of one of the report's stacks. BC_NO_INDEX reads [no stack]. */
uint32_t bc_used_stacks_add(BcUsedStacks *self, uint32_t stack);

/* The highest ids. */
typedef struct {
    uint32_t modules;
    uint32_t functions;
    uint32_t frames;
    uint32_t nodes;
} BcUsedCounts;

BcUsedCounts bc_used_stacks_count(const BcUsedStacks *self);

/* Never empty. */
const char *bc_used_module(const BcUsedStacks *self, uint32_t id);
BcUsedFunction bc_used_function(const BcUsedStacks *self, uint32_t id);
BcUsedFrame bc_used_frame(const BcUsedStacks *self, uint32_t id);
BcUsedNode bc_used_node(const BcUsedStacks *self, uint32_t id);

/* For formats with one file for each function: 0 where the frame's line lies in another. */
uint32_t bc_used_frame_line_in_function(const BcUsedStacks *self, uint32_t id);
