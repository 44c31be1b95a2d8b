/* Turns one ring's BPF records into events. */
#pragma once

#include "target/stream/stream.h"

typedef struct {
    uint64_t address;
    int64_t time_ns;
    GByteArray *bytes; /* pages that could not be read are zeros */
} BcStackCopy;

typedef struct {
    BcStream *stream;
    BcStackCopy copies[2]
                      [BC_N_COPY_RANGES]; /* a sample can arrive amid the pieces of another stack */
    size_t copied_bytes; /* of the stacks handed over, for the caller to read and reset */
} BcBpfDecoder;

void bc_bpf_decoder_add(BcBpfDecoder *self, const struct bc_record *record, size_t bytes);
void bc_bpf_decoder_clear(BcBpfDecoder *self);
