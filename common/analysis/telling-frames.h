/* Which few frames of a stack say the most about it. */
#pragma once

#include "common/model/stacks.h"

/* The stack's BcLocation, innermost first, with [truncated] last where it applies. */
GArray *bc_stack_locations(const BcReport *report, uint32_t stack);

/* These take what bc_report_stack_functions() gives, and count frames from the root. */

/* Up to the innermost that is not the kernel's scheduler or a tracer in it. */
size_t bc_depth_of_kernel_work(const BcReport *report, const GArray *functions);

/* Up to the last call into a library or the kernel, such as pthread_mutex_lock or read. A stack
 * with no user code counts as above. */
size_t bc_depth_of_last_call(const BcReport *report, const GArray *functions);
