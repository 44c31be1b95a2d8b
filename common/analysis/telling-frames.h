/* Which few frames of a stack say the most about it. */
#pragma once

#include "common/model/stacks.h"

/* The stack's BcLocation, innermost first, with [truncated] last where it applies. */
GArray *bc_stack_locations(const BcReport *report, uint32_t stack);

/* Places in those locations. They are the array's length where there is no such frame. */
typedef struct {
    size_t kernel; /* the innermost kernel frame that is not the scheduler's or a tracer's */
    size_t user;   /* the innermost outside the kernel */
    size_t call;   /* the library function that the program called, or else `user` */
} BcTellingFrames;

BcTellingFrames bc_telling_frames(const BcReport *report, const GArray *locations);
