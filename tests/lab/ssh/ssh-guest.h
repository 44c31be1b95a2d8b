/* An ARM64 guest that runs Debian's sshd, with forwarding disabled, on a free port of 127.0.0.1.
 * One guest serves a whole test program, and ends with it, even if that aborts.
 *
 * The hosts of its ssh configuration:
 *
 *     lab-key         logs in with a key, to bash; sudo wants the password
 *     lab-password    logs in with the password; so does sudo
 *     lab-busybox     logs in with a key, and has only busybox and sudo on PATH
 *     lab-admin       logs in with a key, to dash; sudo wants no password
 *     lab-plain       logs in with a key, and may not use sudo
 *     lab-root        logs in with a key, through one shared connection
 *     lab-wrong-key   offers only a key that the guest does not know
 *     lab-changed     expects another host key
 *
 * The first six are users of those names, less "lab-". Any other name leads to the guest too, as in
 * USER@lab. It has `actor`, `shares`, `tenant` and `flood`, and no bpfcollect. Its kernel is at
 * Debian's perf_event_paranoid of 3, so only root gets BPF or perf. */
#pragma once

#include <glib.h>

/* Why no guest can be booted here, or NULL. */
const char *bc_ssh_guest_why_not(void);

/* Boots one of tests/lab/guests, usually "ssh-arm64", unless that is done. Sets BPFCOLLECT_SSH and
 * BPFCOLLECT_COLLECTORS, and unsets the variables that name an agent or an askpass program.
 * Call it from the main thread. If BC_LAB_SSH_CONFIG holds what tests/lab/ssh/boot printed, that
 * guest is used instead. */
void bc_ssh_guest_boot(const char *guest);

/* The configuration's path, for `ssh -F`. */
const char *bc_ssh_guest_config(void);

/* Every user's password. */
const char *bc_ssh_guest_password(void);

/* Runs a shell script in the guest as root, and returns its output, less the last newline. Fails
 * the test if the script fails. */
char *bc_ssh_guest_ask(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define bc_ssh_guest_run(...) g_free(bc_ssh_guest_ask(__VA_ARGS__))

/* The connections in sshd's log so far. This module's own add one, at the boot. */
int bc_ssh_guest_count_connections(void);
