/* This machine as the ssh host "board", behind a real sshd: see make-ssh-target. */
#pragma once

#include "tests/integration/fixture/process.h"
#include "tests/integration/fixture/results.h"
#include "tests/integration/fixture/sandbox.h"

/* The login's home, where a command starts. */
#define BC_BOARD_HOME "ssh/home/"

/* While this file exists, the board sends at 1 kB/s. */
#define BC_BOARD_THROTTLE "throttle"

/* Why tests over ssh cannot run, or NULL. */
const char *bc_board_why_not(void);

/* Sets the board up in the current folder, and points BPFCOLLECT_SSH at it. */
void bc_board_make(void);

/* How many times ssh has connected. */
int bc_board_connections(void);
