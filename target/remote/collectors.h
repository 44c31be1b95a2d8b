/* Finds the static collector to copy to a target. */
#pragma once

#include <glib.h>

/* `machine` is the target's `uname -m`. Returns the path of a static ELF program for it, whose base
 * name is bpfcollect-amd64 or bpfcollect-arm64. The one exception is a running static collector
 * that finds itself, under whatever name it was given.
 *
 * Only the folder in BPFCOLLECT_COLLECTORS is searched, if that is set. Otherwise the places are
 * relative to the running program: itself and its folder if it is static, the install's
 * libexec/bpfcollect, the build tree, and the checkout's build-static. */
char *bc_collector_find(const char *machine, GError **error);
