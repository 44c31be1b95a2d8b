/* A call that the kernel refused, as a GError that remembers which call and which errno.
 *
 * Sources only report refusals. What caused one, and what to do about it, is for target/access. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    BC_CALL_NONE,        /* the error is no refusal */
    BC_CALL_BPF,         /* making a map, or loading or attaching a program */
    BC_CALL_BPF_KERNEL,  /* reading the kernel's memory from BPF */
    BC_CALL_PERF_OWN,    /* an event on our own child, for user code only */
    BC_CALL_PERF_OTHER,  /* the same on a process that we did not start */
    BC_CALL_PERF_KERNEL, /* an event that also sees the kernel */
    BC_CALL_PERF_CPU,    /* an event on a whole CPU */
    BC_CALL_PERF_TRACEPOINT,
    BC_CALL_PERF_HARDWARE,
    BC_CALL_PERF_BRANCHES,
    BC_CALL_PERF_RING, /* mapping an event's ring */
    BC_CALL_TRACEFS,   /* reading a tracepoint's id and format */
    BC_CALL_PTRACE_OWN,
    BC_CALL_PTRACE_OTHER,
} BcCall;

/* The message says what could not be done, and gains the errno's description. Returns false. */
bool bc_refuse(GError **error, BcCall call, int errnum, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

BcCall bc_refusal_call(const GError *error);
int bc_refusal_errno(const GError *error);
