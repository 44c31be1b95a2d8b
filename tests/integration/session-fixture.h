/* What the tests of sessions share. Each test has its own folder of sessions, below its sandbox. */
#pragma once

#include "tests/integration/user-fixture.h"

/* Who runs the commands, and with which back end. */
typedef struct {
    const char *name;
    const char *backend;
    bool is_plain_user;
} BcSessionWay;

/* Root with bpf, root with perf, and a plain user with user. */
extern const BcSessionWay bc_session_ways[3];

/* Adds the test for one way, or for each. It is skipped where that way is not permitted. */
void bc_session_add_for(const BcSessionWay *way, const char *path, GTestFunc test);
void bc_session_add_for_each(const char *path, GTestFunc test);

/* The program, as that way's user runs it; and its back end. */
const char *bc_session_program(void);
const char *bc_session_backend(void);

/* Runs bpfcollect with these words, and fails the test on any other status. */
BcProcess *bc_session_run(int status, const char *words);
#define bc_session_do(status, words) bc_process_free(bc_session_run(status, words))

/* Starts `launch` with these words, and returns once its command runs. */
BcProcess *bc_session_launch(const char *words);
BcProcess *bc_session_launch_on_terminal(const char *words);

/* Waits until the process has written something that matches, to either output. */
void bc_session_await_words(BcProcess *launch, const char *pattern);

/* What `sessions list` gives for a key of that session, as JSON; or "absent". */
char *bc_session_listed(const char *name, const char *key);
void bc_session_assert_state(const char *name, const char *state);
