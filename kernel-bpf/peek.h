/* What peek.bpf.c shares with the collector. */
#pragma once

#include <linux/types.h>

#define BC_PEEK_MAX_BYTES 4096

struct bc_peek {
    __u64 address;
    __u64 bytes;

    __s64 result;
    __u64 current_task;
    __u64 time_ns;
    __u8 data[BC_PEEK_MAX_BYTES];
};
