/* A few bytes of a live process's code, by which to notice that other code has taken its place. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint8_t bytes[32];
} BcFingerprint;

/* Returns false where that memory cannot be read. */
bool bc_fingerprint_take(BcFingerprint *self, uint32_t pid, uint64_t address);

/* A runtime patches calls and constants in place, which makes no difference here. */
bool bc_fingerprints_differ(const BcFingerprint *a, const BcFingerprint *b);
