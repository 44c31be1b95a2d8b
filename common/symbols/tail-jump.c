#include "common/symbols/tail-jump.h"

#include <string.h>

#define MAX_CODE_BYTES (64u << 10)

#define X86_JMP_NEAR 0xe9
#define X86_JMP_SHORT 0xeb
#define X86_ENDBR64 0xfa1e0ff3
#define ARM64_B 0x05 /* in the top six bits */
#define ARM64_BTI_C 0xd503245f

static uint32_t word_at(const uint8_t *code)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    return word;
}

/* How far from `code` its instruction jumps, or 0. */
static int64_t jump_distance(uint16_t machine, const uint8_t *code)
{
    if (machine == EM_AARCH64 && word_at(code) >> 26 == ARM64_B)
        return (int32_t)(word_at(code) << 6) / 16; /* 26 signed bits, counting instructions */
    if (machine == EM_X86_64 && code[0] == X86_JMP_NEAR)
        return 5 + (int64_t)(int32_t)word_at(code + 1);
    if (machine == EM_X86_64 && code[0] == X86_JMP_SHORT)
        return 2 + (int8_t)code[1];
    return 0;
}

static bool is_landing_pad(const uint8_t *code)
{
    return word_at(code) == X86_ENDBR64 || word_at(code) == ARM64_BTI_C;
}

bool bc_tail_jump_find(BcElfFile *file, BcSymbolTable *table, uint64_t target,
                       BcTableSymbol *symbol)
{
    const GElf_Phdr *segment;
    for (size_t i = 0; (segment = bc_elf_file_segment(file, i)); i++) {
        if (segment->p_type == PT_LOAD && target - segment->p_vaddr < segment->p_filesz)
            break;
    }
    if (!segment || segment->p_filesz > MAX_CODE_BYTES)
        return false;
    g_autofree uint8_t *code = g_malloc0(segment->p_filesz + sizeof(uint32_t));
    if (!bc_elf_file_read(file, segment->p_offset, code, segment->p_filesz))
        return false;

    uint16_t machine = bc_elf_file_header(file)->e_machine;
    for (size_t at = 0; at < segment->p_filesz; at++) {
        uint64_t here = segment->p_vaddr + at;
        if (here + jump_distance(machine, code + at) != target ||
            !bc_symbol_table_find(table, here, symbol))
            continue;
        if (symbol->start == here ||
            (at >= 4 && symbol->start == here - 4 && is_landing_pad(code + at - 4)))
            return true;
    }
    return false;
}
