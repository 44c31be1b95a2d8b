/* The viewer's files in ~/.config/bpfcollect. They are conveniences, so failures are ignored. */
#pragma once

#include <glib.h>

/* Empty where the file is missing or damaged. */
GKeyFile *bc_settings_load(const char *name);
void bc_settings_save(const char *name, GKeyFile *file);
