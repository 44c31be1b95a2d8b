/* The commands of bpfcollect. Each takes the words after its name and returns the exit status. */
#pragma once

#define BC_EXIT_FAILURE 1
#define BC_EXIT_USAGE 2

int bc_command_profile(char **args);
int bc_command_launch(char **args);
int bc_command_start(char **args);
int bc_command_stop(char **args);
int bc_command_shutdown(char **args);
int bc_command_sessions(char **args);
int bc_command_status(char **args);
int bc_command_stats(char **args);
int bc_command_diff(char **args);
int bc_command_export(char **args);
int bc_command_serve(char **args);
