/* Executable mappings, the start of each exec, and code loaded into the kernel, from perf's
 * records.
 *
 * There is one event for each CPU and none for each thread, so a switch costs nothing and a
 * thousand threads need no descriptors. It therefore reports every process; the recorder keeps its
 * own. */
#pragma once

#include "target/stream/stream.h"

typedef struct BcMappingSource BcMappingSource;

/* Each ring is added to `epoll_fd`, which becomes ready when one is filling. With `reports_lives`
 * it also gives every process's fork and exit. */
BcMappingSource *bc_mapping_source_new(int epoll_fd, bool reports_lives, GError **error);
void bc_mapping_source_free(BcMappingSource *self);

/* For a CPU that has come online. Drain first: what its old ring holds is dropped. */
bool bc_mapping_source_open_cpu(BcMappingSource *self, unsigned number, GError **error);

/* A new source reports only kernel code, and runs until paused. Mappings are reported from the time
 * given here: /proc shows the earlier ones, and a replay of half their history would undo that. */
void bc_mapping_source_pause(BcMappingSource *self);
void bc_mapping_source_start(BcMappingSource *self, int64_t now_ns);

void bc_mapping_source_drain(BcMappingSource *self, BcStream *stream);
