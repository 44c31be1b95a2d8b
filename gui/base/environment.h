/* Keeps the variables that the viewer sets for its own libraries from the programs it starts. */
#pragma once

/* Sets it unless the user has. `name` must be static. */
void bc_environment_set_own(const char *name, const char *value);

/* The environment without those. Use g_strfreev(). */
char **bc_environment_of_user(void);
