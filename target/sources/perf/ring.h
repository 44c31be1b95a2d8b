/* A perf event's ring, read one whole record at a time. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>

typedef struct BcPerfRing BcPerfRing;

/* The record lasts until the function returns. NULL stands for records that were skipped, because
 * one's size was impossible and so the next could not be found. */
typedef void (*BcPerfRecordFunc)(const struct perf_event_header *record, void *data);

/* `bytes` is a power of two, and at least a page. Returns NULL with errno set: EPERM or ENOMEM
 * where locked memory ran out. The descriptor stays the caller's. */
BcPerfRing *bc_perf_ring_new(int fd, size_t bytes);
void bc_perf_ring_free(BcPerfRing *self);

/* Reads the records that were there when it was called. */
void bc_perf_ring_drain(BcPerfRing *self, BcPerfRecordFunc func, void *data);
