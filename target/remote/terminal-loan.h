/* Lends our terminal to another process group, as a shell does to a job. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* From the background, this stops us until we are brought to the foreground. */
bool bc_terminal_lend(pid_t group);

void bc_terminal_take_back(void);
