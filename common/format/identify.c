#include "common/format/identify.h"

#include "common/base/error.h"

#include <string.h>

#define RECORD_ADVICE "record a report with: bpfcollect profile COMMAND"

static const struct {
    const char *magic;
    const char *kind;
    const char *advice;
} other_kinds[] = {
    {"PERFILE2", "a perf.data file", "open it with perf report, or " RECORD_ADVICE},
    {"NVIDIA Tegra Profiler Report", "an Nsight Systems report (.nsys-rep)",
     "open it with nsys-ui, or " RECORD_ADVICE},
    {"\177ELF", "an ELF program or library", "to profile a program: bpfcollect profile PROGRAM"},
    {"\037\213", "compressed with gzip", "if it holds a report, unpack it with gunzip first"},
};

static bool refuse_foreign(const uint8_t *start, size_t bytes, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(other_kinds); i++) {
        const size_t length = strlen(other_kinds[i].magic);
        if (bytes >= length && memcmp(start, other_kinds[i].magic, length) == 0)
            return bc_fail(error, BC_ERROR_FOREIGN, "it is %s, not a bpfcollect report\n  %s",
                           other_kinds[i].kind, other_kinds[i].advice);
    }
    return bc_fail(error, BC_ERROR_FOREIGN, "it is not a bpfcollect report\n  " RECORD_ADVICE);
}

bool bc_identify_report(const uint8_t *start, size_t bytes, bool *is_damaged, GError **error)
{
    if (!bytes)
        return bc_fail(error, BC_ERROR_EMPTY,
                       "it is empty\n  the recording or the copy did not start; make it again");

    BcChunkHeader first;
    *is_damaged = memcmp(start, BC_FILE_MAGIC, MIN(bytes, BC_FILE_MAGIC_BYTES)) != 0;
    if (*is_damaged &&
        (bytes < BC_IDENTIFY_BYTES || !bc_chunk_parse_header(start + BC_FILE_HEADER_BYTES, &first)))
        return refuse_foreign(start, bytes, error);
    if (bytes < BC_FILE_HEADER_BYTES)
        return bc_fail(error, BC_ERROR_CUT,
                       "it is cut short inside its header\n  copy or record it again");

    uint32_t version;
    memcpy(&version, start + BC_FILE_MAGIC_BYTES, sizeof version);
    *is_damaged |= version == 0;
    return version <= BC_FORMAT_VERSION ||
           bc_fail(error, BC_ERROR_NEWER,
                   "it has the newer format version %u, and this release reads up to version %d\n"
                   "  open it with a newer bpfcollect",
                   version, BC_FORMAT_VERSION);
}
