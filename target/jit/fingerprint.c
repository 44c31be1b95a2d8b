#include "target/jit/fingerprint.h"

#include "target/subject/memory.h"

bool bc_fingerprint_take(BcFingerprint *self, uint32_t pid, uint64_t address)
{
    const ssize_t bytes = sizeof self->bytes;
    return bc_memory_read(pid, address - address % bytes, self->bytes, bytes) == bytes;
}

bool bc_fingerprints_differ(const BcFingerprint *a, const BcFingerprint *b)
{
    size_t differences = 0;
    for (size_t i = 0; i < sizeof a->bytes; i++)
        differences += a->bytes[i] != b->bytes[i];
    return differences > sizeof a->bytes / 2;
}
