#include "common/symbols/mini-debug-info.h"

#include <lzma.h>

#define MAX_IMAGE_BYTES (64u << 20)
#define MAX_DECODER_BYTES (80u << 20) /* `xz -9` needs 65 MiB, and touches only what it fills */

static BcElfFile *unpack(const Elf_Data *packed)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MAX_DECODER_BYTES, 0);
    stream.next_in = packed->d_buf;
    stream.avail_in = packed->d_size;

    g_autofree uint8_t *image = NULL;
    for (size_t capacity = 1 << 16; status == LZMA_OK && capacity <= MAX_IMAGE_BYTES;
         capacity *= 2) {
        image = g_realloc(image, capacity);
        stream.next_out = image + stream.total_out;
        stream.avail_out = capacity - stream.total_out;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    size_t bytes = stream.total_out;
    lzma_end(&stream);
    if (status != LZMA_STREAM_END)
        return NULL;
    return bc_elf_file_new_take(g_realloc(g_steal_pointer(&image), bytes), bytes, NULL);
}

BcElfFile *bc_mini_debug_info_open(BcElfFile *file)
{
    g_autoptr(Elf) elf = bc_elf_file_begin(file);
    GElf_Shdr header;
    Elf_Data *packed = bc_elf_section_data(bc_elf_section_named(elf, ".gnu_debugdata", &header));
    return packed && bc_elf_file_is_unchanged(file) ? unpack(packed) : NULL;
}
