/* Chooses the back end, by trying each one's real calls. */
#pragma once

#include "target/sources/source.h"

BcSource *bc_choice_open(BcBackend backend, const BcSourceOptions *options, GError **error);
