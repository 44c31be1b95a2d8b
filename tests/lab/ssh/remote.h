/* What the cases of test-ssh share. Each runs this machine's bpfcollect against ssh-guest.h's
 * guest, and records into the report "r". */
#pragma once

#include "tests/integration/cases/cases.h"
#include "tests/lab/ssh/ssh-guest.h"

/* The exit status when one of ssh's steps fails, or the link drops. */
#define BC_FAILED 125

/* The start of a command line. A host and the rest follow. */
#define BC_PROFILE "bpfcollect profile -f -o r --ssh "

/* Gains root. Emulation takes seconds to load the BPF programs, so most cases do without them. */
#define BC_SUDO " --sudo --backend perf "

/* A command that prints "ready", and works until it is stopped. */
#define BC_ENDLESS "sh -c 'echo ready; exec tenant steady endless'"

/* A run has the cases of one batch. */
typedef enum {
    BC_QUICK,
    BC_SLOW,   /* with --full */
    BC_JETSON, /* with --jetson, on the guest ssh-jetpack-5 */
} BcBatch;

/* Call instead of bc_sandbox_init. */
void bc_remote_init(int *argc, char ***argv);

/* Adds a test named as its function is, with dashes, and then by `variant`, which it is given. */
#define BC_ADD_REMOTE(batch, function) bc_remote_add(batch, #function, function, NULL, NULL)
#define BC_ADD_REMOTE_VARIANT(batch, function, variant) \
    bc_remote_add(batch, #function, NULL, function, variant)
void bc_remote_add(BcBatch batch, const char *name, GTestFunc plain, GTestDataFunc with_variant,
                   const char *variant);

/* The host and options that record as "root" or as "user", with no password. */
const char *bc_remote_options_for(const char *account);

/* Gives ssh these options too, until the case ends. */
void bc_remote_add_ssh_options(const char *options);

/* Until the case ends, a program answers every prompt with the password, after `wrong_count` wrong
 * answers. It adds each prompt to the file "prompts", as a line. */
void bc_remote_use_askpass(int wrong_count);

/* Makes a user who logs in as NAME@lab with a key, and has an empty home. */
void bc_remote_add_user(const char *name);

/* Records a short run of `actor` with those options, and checks the report. */
void bc_remote_record(const char *host_and_options);

/* The report is whole, and has that thread. */
void bc_remote_assert_report(const char *thread);

/* The messages name that step, quote words that match `said`, and end with advice. */
void bc_remote_assert_failure(const GString *messages, const char *step, const char *said);

/* Waits until the guest runs no collector, no sudo and no workload. */
void bc_remote_await_quiet(void);

#define bc_remote_assert_answer(expected, ...)                   \
    G_STMT_START                                                 \
    {                                                            \
        g_autofree char *answer = bc_ssh_guest_ask(__VA_ARGS__); \
        g_assert_cmpstr(answer, ==, expected);                   \
    }                                                            \
    G_STMT_END

/* How many lines of a file match. */
int bc_count_lines(const char *file, const char *pattern);

/* Each file's cases. */
void bc_add_cache_cases(void);
void bc_add_password_cases(void);
void bc_add_failure_cases(void);
void bc_add_program_cases(void);
void bc_add_link_cases(void);
void bc_add_container_cases(void);
