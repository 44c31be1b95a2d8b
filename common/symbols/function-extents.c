#include "common/symbols/function-extents.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0xf0

/* libdw splits the section into entries, and leaves their addresses encoded. */
typedef struct {
    const unsigned char *ident;
    Elf_Data *data;
    uint64_t address; /* of the data's first byte */
} Frames;

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
} Cursor;

static size_t encoded_bytes(const Frames *frames, uint8_t encoding)
{
    switch (encoding & ENCODING_FORMAT & ~DW_EH_PE_signed) {
    case DW_EH_PE_absptr:
        return frames->ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    case DW_EH_PE_udata2:
        return 2;
    case DW_EH_PE_udata4:
        return 4;
    case DW_EH_PE_udata8:
        return 8;
    default:
        return 0;
    }
}

static bool read_number(const Frames *frames, Cursor *cursor, uint8_t encoding, uint64_t *number)
{
    size_t bytes = encoded_bytes(frames, encoding);
    if (bytes == 0 || cursor->end - cursor->at < (ptrdiff_t)bytes)
        return false;
    *number = 0;
    for (size_t i = 0; i < bytes; i++)
        *number |= (uint64_t)*cursor->at++ << (8 * i);
    uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
    if (encoding & DW_EH_PE_signed)
        *number = (*number ^ sign) - sign;
    return true;
}

static bool read_address(const Frames *frames, Cursor *cursor, uint8_t encoding, uint64_t *address)
{
    uint64_t here = frames->address + (cursor->at - (const uint8_t *)frames->data->d_buf);
    if (!read_number(frames, cursor, encoding, address))
        return false;
    if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
        *address += here;
    return (encoding & ENCODING_BASE) == DW_EH_PE_pcrel || (encoding & ENCODING_BASE) == 0;
}

/* How the FDEs of the CIE at `offset` write addresses, or DW_EH_PE_omit. */
static uint8_t address_encoding(const Frames *frames, Dwarf_Off offset)
{
    Dwarf_Off next;
    Dwarf_CFI_Entry entry;
    if (offset >= frames->data->d_size ||
        dwarf_next_cfi(frames->ident, frames->data, true, offset, &next, &entry) != 0 ||
        !dwarf_cfi_cie_p(&entry))
        return DW_EH_PE_omit;
    if (entry.cie.augmentation[0] != 'z' || !strchr(entry.cie.augmentation, 'R'))
        return DW_EH_PE_absptr;

    const uint8_t *data = entry.cie.augmentation_data;
    size_t bytes = entry.cie.augmentation_data_size;
    size_t at = 0;
    for (const char *letter = entry.cie.augmentation + 1; at < bytes; letter++) {
        if (*letter == 'R')
            return data[at];
        if (*letter == 'P')
            at += 1 + encoded_bytes(frames, data[at]);
        else if (*letter == 'L')
            at++;
    }
    return DW_EH_PE_omit;
}

static void add_extents(const Frames *frames, BcRangeIndex *extents)
{
    Dwarf_Off cie = (Dwarf_Off)-1;
    uint8_t encoding = DW_EH_PE_omit;
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next = 0;
         dwarf_next_cfi(frames->ident, frames->data, true, at, &next, &entry) == 0 && next > at;
         at = next) {
        if (dwarf_cfi_cie_p(&entry))
            continue;
        if (entry.fde.CIE_pointer != cie) {
            cie = entry.fde.CIE_pointer;
            encoding = address_encoding(frames, cie);
        }
        Cursor cursor = {entry.fde.start, entry.fde.end};
        uint64_t start;
        uint64_t bytes;
        if (read_address(frames, &cursor, encoding, &start) &&
            read_number(frames, &cursor, encoding, &bytes) && start != 0)
            bc_range_index_add(extents, start, bytes, 0, 0);
    }
}

/* Without section headers, .eh_frame_hdr says where the entries start. They end with a zero. */
static Elf_Data *find_frames_by_segment(BcElfFile *file, Elf *elf, Frames *frames)
{
    const GElf_Phdr *segment = bc_elf_file_segment_of_type(file, PT_GNU_EH_FRAME);
    uint8_t header[12];
    if (!segment || !bc_elf_file_read(file, segment->p_offset, header, sizeof header))
        return NULL;
    Elf_Data data = {.d_buf = header};
    Frames index = {frames->ident, &data, segment->p_vaddr};
    Cursor cursor = {header + 4, header + sizeof header};
    GElf_Shdr place;
    if (!read_address(&index, &cursor, header[1], &frames->address) ||
        !bc_elf_file_locate(file, frames->address, &place))
        return NULL;
    return elf_getdata_rawchunk(elf, (int64_t)place.sh_offset,
                                MIN(place.sh_size, BC_ELF_MAX_SECTION_BYTES), ELF_T_BYTE);
}

BcRangeIndex *bc_function_extents_load(BcElfFile *file)
{
    g_autoptr(Elf) elf = bc_elf_file_begin(file);
    Frames frames = {.ident = bc_elf_file_header(file)->e_ident};
    GElf_Shdr header;
    frames.data = bc_elf_section_data(bc_elf_section_named(elf, ".eh_frame", &header));
    if (frames.data)
        frames.address = header.sh_addr;
    else if (!elf_nextscn(elf, NULL))
        frames.data = find_frames_by_segment(file, elf, &frames);

    BcRangeIndex *extents = bc_range_index_new();
    if (frames.data && frames.ident[EI_DATA] == ELFDATA2LSB && bc_elf_file_is_unchanged(file))
        add_extents(&frames, extents);
    bc_range_index_seal(extents);
    return extents;
}
