/* The process that carries a link: ssh, sudo or pkexec, on pipes. Until the frames begin it is read
 * as text, in which marked lines are ours and the rest is kept to be quoted. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    pid_t pid;
    int to_fd;
    int from_fd;
    int errors_fd; /* each is -1 after its end */
    int status;    /* from waitpid(), once `pid` is 0 */
    bool has_terminal;
    bool has_spoken;

    GString *said;   /* unmarked output */
    GString *errors; /* ssh's own, and a login script's */
    size_t shown_bytes;
} BcCarrier;

/* One that `is_ssh` has a process group of its own, since it and its ProxyCommand have to outlive
 * Ctrl+C to bring the rest of the report. If it has a question it is lent the terminal, until the
 * first marked line. The others get no terminal. */
BcCarrier *bc_carrier_new(char **argv, bool is_ssh, GError **error);

/* Unless it `is_urgent`, it gets a moment to end by itself. */
void bc_carrier_end(BcCarrier *self, bool is_urgent);

/* Once an ssh has ended: whether it failed or hung, and not the command that it ran. */
bool bc_carrier_lost_link(const BcCarrier *self);

void bc_carrier_free(BcCarrier *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcCarrier, bc_carrier_free)

/* These two return NULL or false at its end, after `timeout_ns` without progress (0 for no limit),
 * or once `is_cancelled` holds, which they ask often. A marked line comes without its mark. */
typedef struct {
    int64_t timeout_ns;
    bool (*is_cancelled)(void *data);
    void *data;
    bool awaits_first_words; /* the limit holds only once something has been said */
} BcCarrierWait;
char *bc_carrier_await_line(BcCarrier *self, const BcCarrierWait *wait);
bool bc_carrier_write(BcCarrier *self, const void *data, size_t bytes, const BcCarrierWait *wait);

/* Takes in its errors without waiting. */
void bc_carrier_read_errors(BcCarrier *self);

/* Prints those not yet shown. */
void bc_carrier_show_errors(BcCarrier *self);
