/* The client's end of a link. It sends a command to the server, and then joins that command to this
 * process's standard streams until it ends. */
#pragma once

#include "target/remote/bulletin.h"
#include "target/remote/carrier.h"

typedef struct {
    char **words; /* our own name, the command and its arguments */
    int64_t timeout_ns;
    int output_fd; /* for the command's standard output */
    int report_fd; /* or -1 */
    bool passes_input;

    /* Called when `signal_fd` is readable. Returns a signal to pass on, or 0. After a second one,
     * what does not come soon is given up. */
    int signal_fd;
    int (*take_signal)(void *data);

    void (*on_bulletin)(const BcBulletin *bulletin, void *data);
    void (*on_step)(uint64_t report_bytes, void *data); /* several times a second; may be NULL */
    void *data;
} BcRelayPlan;

typedef struct {
    int status; /* the collector's, from waitpid(); good only without a fault */
    const char *link_fault;
    bool was_given_up;
    int report_errno;
    int output_errno;
    uint64_t report_bytes;
} BcRelayOutcome;

/* Ends the carrier too. */
BcRelayOutcome bc_relay_run(BcCarrier *carrier, const BcRelayPlan *plan);
