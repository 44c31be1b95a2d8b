/* The signals that end a recording, read from a descriptor so that no thread is interrupted. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int fd; /* also readable when a child has exited */
    sigset_t stop_set;
    int last_stop;
    unsigned stops;
    bool came_from_terminal; /* and so the command got it too */
    pid_t keyboard_pid;      /* whose SIGINT and SIGQUIT count as a terminal's; or 0 */
} BcSignals;

/* Call it before any thread is started, and after the command is forked. */
void bc_signals_init(BcSignals *self);

/* Takes in those that are pending, after waiting up to `timeout_ns` for one. */
void bc_signals_read(BcSignals *self, int64_t timeout_ns);

/* Between these two the process may be stuck in a write, so a handler takes the signals: the first
 * is only noted, and the second exits. */
void bc_signals_begin_finishing(BcSignals *self);
void bc_signals_end_finishing(BcSignals *self);
bool bc_signals_came_while_finishing(void);

/* For a process that goes on afterwards: counts the one that was only noted as any other. */
void bc_signals_take_late(BcSignals *self);
