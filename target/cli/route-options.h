/* The rows of a BcOption table that fill a BcRoute. */
#pragma once

#include "target/cli/options.h"
#include "target/remote/route.h"

// clang-format off
#define BC_ROUTE_OPTIONS(route) \
    {"ssh", 0, BC_OPTION_TEXT, &(route)->host, "[USER@]HOST", "work on that machine, through your ssh"}, \
    {"sudo", 0, BC_OPTION_BOOLEAN, &(route)->wants_root, NULL, "work as root, through sudo"}, \
    {"ssh-cache", 0, BC_OPTION_TEXT, &(route)->cache, "FOLDER", "where that machine keeps the collector (~/.cache)"}, \
    {"ssh-timeout", 0, BC_OPTION_DURATION, &(route)->timeout_ns, "SECONDS", "give up on a link that is silent this long (30)"}
// clang-format on
