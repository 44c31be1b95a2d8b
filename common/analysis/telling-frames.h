/* Which few frames of a stack say the most about it. */
#pragma once

#include "common/model/stacks.h"

/* The stack's BcLocation, innermost first, with [truncated] last where it applies. */
GArray *bc_stack_locations(const BcReport *report, uint32_t stack);

/* These take what bc_report_stack_functions() gives, and count frames from the root. */

/* Up to the innermost that is not the kernel's scheduler or a tracer in it. */
size_t bc_depth_of_kernel_work(const BcReport *report, const GArray *functions);

/* Up to the innermost interpreted frame among the first `depth`; 0 where there is none. */
size_t bc_depth_of_last_interpreted(const BcReport *report, const GArray *functions, size_t depth);

/* Up to the last call into a library or the kernel, such as pthread_mutex_lock or read, or to the
 * label of a wait for the GIL. A stack with no user code counts as in bc_depth_of_kernel_work(). */
size_t bc_depth_of_last_call(const BcReport *report, const GArray *functions);

/* Up to the function that chose to wait: the innermost interpreted one, or else the innermost that
 * is neither the kernel's nor a language's runtime. Failing those, as bc_depth_of_last_call(). */
size_t bc_depth_of_waiter(const BcReport *report, const GArray *functions);
