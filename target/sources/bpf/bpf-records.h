/* Turns one ring's BPF records into events. */
#pragma once

#include "target/python/frames/code-table.h"
#include "target/stream/stream.h"

typedef struct {
    size_t copied_bytes; /* of the stacks handed over for want of rules */
    bool saw_exec;
} BcDrained;

typedef struct {
    int64_t time_ns;
    GByteArray *pieces; /* BcStackPiece */
} BcStackCopy;

typedef struct {
    int64_t time_ns;
    GByteArray *trace; /* BcPythonTrace */
} BcPythonStack;

typedef struct {
    BcStream *stream;
    BcCodeTable *codes;    /* borrowed */
    BcStackCopy copies[2]; /* a sample can arrive amid the records of another stack */
    BcPythonStack pythons[2];
    BcDrained drained; /* for the caller to read and reset */
} BcBpfDecoder;

void bc_bpf_decoder_add(BcBpfDecoder *self, const struct bc_record *record, size_t bytes);
void bc_bpf_decoder_clear(BcBpfDecoder *self);
