#include "target/sources/perf/side-band.h"

#include "target/stream/compose.h"

#include <string.h>
#include <sys/sysmacros.h>

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, bytes, file_offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
} Mmap2Record;

typedef struct {
    struct perf_event_header header;
    uint32_t pid, tid;
} CommRecord;

typedef struct {
    struct perf_event_header header;
    uint64_t address;
    uint32_t bytes;
    uint16_t type, flags;
    char name[];
} KsymbolRecord;

static void add_mapping(BcStream *stream, int64_t time_ns, const Mmap2Record *record)
{
    const BcMappingEvent mapping = {
        .start = record->start,
        .end = record->start + record->bytes,
        .file_offset = record->file_offset,
        .device = makedev(record->major, record->minor),
        .inode = record->inode,
    };
    bc_compose_mapping(stream, time_ns, record->pid, &mapping, record->path);
}

static void add_kernel_code(BcStream *stream, int64_t time_ns, const KsymbolRecord *record)
{
    const size_t name_bytes = strlen(record->name) + 1;
    BcEvent *event = bc_stream_add(stream, BC_EVENT_KERNEL_CODE, time_ns, 0,
                                   sizeof(BcKernelCodeEvent) + name_bytes);
    event->kernel_code = (BcKernelCodeEvent){
        .address = record->address,
        .bytes = record->bytes,
        .is_bpf = record->type == PERF_RECORD_KSYMBOL_TYPE_BPF,
        .is_unloaded = record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER,
    };
    memcpy(BC_EVENT_TAIL(event, kernel_code), record->name, name_bytes);
}

void bc_side_band_add(BcStream *stream, int64_t time_ns, const struct perf_event_header *record)
{
    if (record->type == PERF_RECORD_KSYMBOL)
        add_kernel_code(stream, time_ns, (const void *)record);
    else if (record->type == PERF_RECORD_MMAP2)
        add_mapping(stream, time_ns, (const void *)record);
    else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
        bc_stream_add(stream, BC_EVENT_NEW_IMAGE, time_ns, ((const CommRecord *)record)->pid, 0);
}
