#include "target/python/versions/instructions.h"

#include <elf.h>
#include <string.h>

#define MAX_PLACES 65536
#define ARM64_SP 31

/* x86-64 has at most 15 bytes. The rest lets the decoder look ahead without checks. */
#define X86_MAX_PREFIXES 14
#define X86_WINDOW_BYTES 32
#define X86_TWO_BYTES 0x100 /* added to an opcode that follows 0x0f */

/* What follows each opcode:
 *   .  nothing        m  a ModRM operand      p  this is a prefix      x  invalid, or an escape
 *   1  one byte       B  ModRM and one byte   z  2 or 4 bytes          Z  ModRM and 2 or 4 bytes
 *   2, 3, 4, 8  so many bytes                 v  2, 4 or 8 bytes
 *   t, T  ModRM, and for `test` what B or Z has */
static const char x86_forms[] = "mmmm1zxxmmmm1zxx"
                                "mmmm1zxxmmmm1zxx"
                                "mmmm1zpxmmmm1zpx"
                                "mmmm1zpxmmmm1zpx"
                                "pppppppppppppppp"
                                "................"
                                "xxxmppppzZ1B...."
                                "1111111111111111"
                                "BZxBmmmmmmmmmmmm"
                                "..........x....."
                                "8888....1z......"
                                "11111111vvvvvvvv"
                                "BB2.xxBZ3.2..1x."
                                "mmmmxxx.mmmmmmmm"
                                "1111111144x1...."
                                "p.pp..tT......mm"
                                /* After 0x0f. */
                                "mmmmx.....x.xm.B"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmxxxxmmmmmmmm"
                                "......x.xxxxxxxx"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm"
                                "BBBBmmm.mmmmmmmm"
                                "4444444444444444"
                                "mmmmmmmmmmmmmmmm"
                                "...mBmxx...mBmmm"
                                "mmmmmmmmmmBmmmmm"
                                "mmBmBBBm........"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm";

typedef struct {
    const uint8_t *at;
    unsigned opcode; /* 0 for those of three bytes and AVX, which never matter */
    char form;
    bool is_wide;
    bool is_short;
    uint8_t modrm;
} X86;

static int32_t number_at(const uint8_t *code)
{
    int32_t number;
    memcpy(&number, code, sizeof number);
    return number;
}

static void x86_read_opcode(X86 *self)
{
    for (int i = 0; i < X86_MAX_PREFIXES && x86_forms[*self->at] == 'p'; i++, self->at++) {
        self->is_short |= *self->at == 0x66;
        self->is_wide = (*self->at & 0xf8) == 0x48;
    }
    uint8_t first = *self->at++;
    unsigned map = 1;
    if (first == 0xc4 || first == 0x62) { /* the long VEX prefix, and EVEX */
        map = *self->at & 7;
        self->at += first == 0xc4 ? 2 : 3;
    } else if (first == 0xc5) {
        self->at++;
    } else if (first != 0x0f) {
        self->opcode = first;
        self->form = x86_forms[first];
        return;
    } else if (*self->at == 0x38 || *self->at == 0x3a) {
        map = *self->at++ == 0x38 ? 2 : 3;
    }
    unsigned last = X86_TWO_BYTES + *self->at++;
    self->opcode = first == 0x0f && map == 1 ? last : 0;
    if (map == 1)
        self->form = x86_forms[last];
    else
        self->form = map == 3 ? 'B' : 'm';
}

static bool x86_is_relative(uint8_t modrm)
{
    return (modrm & 0xc7) == 5;
}

static void x86_read_operand(X86 *self)
{
    self->modrm = *self->at++;
    unsigned mode = self->modrm >> 6;
    unsigned base = self->modrm & 7;
    if (mode != 3 && base == 4)
        base = *self->at++ & 7;
    self->at += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
}

/* Reads all after the opcode. */
static bool x86_read_rest(X86 *self)
{
    size_t full_bytes = self->is_short && !self->is_wide ? 2 : 4;
    switch (self->form) {
    case '.':
        return true;
    case 'm':
        x86_read_operand(self);
        return true;
    case 'B':
    case 'Z':
        x86_read_operand(self);
        self->at += self->form == 'B' ? 1 : full_bytes;
        return true;
    case 't':
    case 'T':
        x86_read_operand(self);
        if ((self->modrm >> 3 & 7) < 2)
            self->at += self->form == 't' ? 1 : full_bytes;
        return true;
    case 'z':
    case 'v':
        self->at += self->form == 'v' && self->is_wide ? 8 : full_bytes;
        return true;
    case 'x':
    case 'p':
        return false;
    default:
        self->at += self->form - '0';
        return true;
    }
}

static BcInstructionKind x86_kind_of_relative(const X86 *self)
{
    unsigned operation = self->modrm >> 3 & 7;
    if (self->opcode == 0xff && operation == 2)
        return BC_INSTRUCTION_CALL_THROUGH;
    if (self->opcode == 0xff && operation == 4)
        return BC_INSTRUCTION_JUMP_THROUGH;
    if (self->opcode == 0x8b && self->is_wide)
        return BC_INSTRUCTION_LOAD;
    return self->opcode == 0x8d ? BC_INSTRUCTION_ADDRESS : BC_INSTRUCTION_OTHER;
}

/* In all that matter, the number is the instruction's last part. */
static void x86_classify(const X86 *self, BcInstruction *out)
{
    if (self->opcode == 0xeb || (self->opcode & ~15u) == 0x70) {
        out->kind = BC_INSTRUCTION_JUMP;
        out->target = out->end + (int8_t)self->at[-1];
    } else if (self->form == 'v' && !self->is_wide && !self->is_short) {
        out->kind = BC_INSTRUCTION_ADDRESS;
        out->target = (uint32_t)number_at(self->at - 4);
    } else if (self->form == '4') {
        out->kind = self->opcode == 0xe8 ? BC_INSTRUCTION_CALL : BC_INSTRUCTION_JUMP;
        out->target = out->end + number_at(self->at - 4);
    } else if (x86_is_relative(self->modrm)) {
        out->kind = x86_kind_of_relative(self);
        out->target = out->end + number_at(self->at - 4);
    }
}

static bool decode_x86_64(const BcInstructions *self, BcInstruction *out)
{
    uint8_t padded[X86_WINDOW_BYTES];
    const uint8_t *code = self->code;
    if (self->bytes < sizeof padded)
        code = memcpy(memset(padded, 0, sizeof padded), code, self->bytes);
    X86 instruction = {.at = code};
    x86_read_opcode(&instruction);
    if (!x86_read_rest(&instruction) || (size_t)(instruction.at - code) > self->bytes)
        return false;
    out->end = out->start + (instruction.at - code);
    x86_classify(&instruction, out);
    return true;
}

static uint64_t signed_field(uint32_t word, unsigned shift, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((word >> shift & (2 * sign - 1)) ^ sign) - sign;
}

static bool arm64_branch(const BcInstructions *self, uint32_t word, BcInstruction *out)
{
    BcInstructionKind kind = BC_INSTRUCTION_JUMP;
    uint64_t source = self->sources[word >> 5 & 31];
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        kind = word >> 31 ? BC_INSTRUCTION_CALL : BC_INSTRUCTION_JUMP;
        out->target = out->start + 4 * signed_field(word, 0, 26);
    } else if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) { /* b.cond, cbz, cbnz */
        out->target = out->start + 4 * signed_field(word, 5, 19);
    } else if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
        out->target = out->start + 4 * signed_field(word, 5, 14);
    } else if ((word & 0xffdffc1f) == 0xd61f0000 && source) { /* br, blr */
        kind = word >> 21 & 1 ? BC_INSTRUCTION_CALL_THROUGH : BC_INSTRUCTION_JUMP_THROUGH;
        out->target = source;
    } else {
        return false;
    }
    out->kind = kind;
    return true;
}

static void arm64_move_spilled(BcInstructions *self, uint32_t word, unsigned index, uint64_t slot)
{
    bool is_followed = slot < G_N_ELEMENTS(self->spilled_sources);
    if (word >> 22 & 1) { /* a load */
        self->has_value[index] = false;
        self->sources[index] = is_followed ? self->spilled_sources[slot] : 0;
    } else if (is_followed) {
        self->spilled_sources[slot] = self->sources[index];
    }
}

/* Without a PLT, a callee's address is loaded once and may wait on the stack. */
static bool arm64_follow_spill(BcInstructions *self, uint32_t word)
{
    if ((word >> 5 & 31) != ARM64_SP)
        return false;
    if ((word & 0xff800000) == 0xf9000000) { /* ldr, str */
        arm64_move_spilled(self, word, word & 31, word >> 10 & 0xfff);
        return true;
    }
    if ((word & 0xff800000) != 0xa9000000) /* ldp, stp */
        return false;
    arm64_move_spilled(self, word, word & 31, signed_field(word, 15, 7));
    arm64_move_spilled(self, word, word >> 10 & 31, signed_field(word, 15, 7) + 1);
    return true;
}

static void arm64_follow_registers(BcInstructions *self, uint32_t word, BcInstruction *out)
{
    unsigned to = word & 31;
    uint64_t base = self->values[word >> 5 & 31];
    bool has_base = self->has_value[word >> 5 & 31];
    uint64_t immediate = word >> 10 & 0xfff;
    uint64_t distance = signed_field(word, 5, 19) << 2 | (word >> 29 & 3);
    uint64_t value = 0;
    bool has_value = true;
    uint64_t source = 0;
    if ((word & 0x9f000000) == 0x90000000) { /* adrp */
        value = (out->start & ~UINT64_C(0xfff)) + (distance << 12);
    } else if ((word & 0x9f000000) == 0x10000000) { /* adr */
        out->kind = BC_INSTRUCTION_ADDRESS;
        out->target = value = out->start + distance;
    } else if ((word & 0xffc00000) == 0x91000000) { /* add */
        out->kind = has_base ? BC_INSTRUCTION_ADDRESS : BC_INSTRUCTION_OTHER;
        out->target = value = base + immediate;
        has_value = has_base;
    } else if ((word & 0xffc00000) == 0xf9400000) { /* ldr */
        out->kind = has_base ? BC_INSTRUCTION_LOAD : BC_INSTRUCTION_OTHER;
        out->target = source = has_base ? base + 8 * immediate : 0;
        has_value = false;
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
        value = self->values[word >> 16 & 31];
        has_value = self->has_value[word >> 16 & 31];
        source = self->sources[word >> 16 & 31];
    } else {
        return;
    }
    self->values[to] = value;
    self->has_value[to] = has_value;
    self->sources[to] = source;
}

static bool decode_arm64(BcInstructions *self, BcInstruction *out)
{
    if (self->bytes < 4)
        return false;
    uint32_t word = (uint32_t)number_at(self->code);
    out->end = out->start + 4;
    if (!arm64_branch(self, word, out) && !arm64_follow_spill(self, word))
        arm64_follow_registers(self, word, out);
    return true;
}

bool bc_instructions_next(BcInstructions *self, BcInstruction *instruction)
{
    while (self->bytes > 0) {
        *instruction = (BcInstruction){.start = self->address};
        if (self->machine == EM_AARCH64 ? !decode_arm64(self, instruction)
                                        : !decode_x86_64(self, instruction))
            return false;
        self->code += instruction->end - instruction->start;
        self->bytes -= instruction->end - instruction->start;
        self->address = instruction->end;
        if (instruction->kind != BC_INSTRUCTION_OTHER)
            return true;
    }
    return false;
}

bool bc_instructions_is_target(const GArray *targets, uint64_t address)
{
    for (unsigned i = 0; i < targets->len; i++) {
        if (g_array_index(targets, uint64_t, i) == address)
            return true;
    }
    return false;
}

static void add_place(GArray *places, uint64_t address)
{
    if (places->len < MAX_PLACES)
        g_array_append_val(places, address);
}

/* For the instructions that end with `byte` and a distance. */
static void x86_skim(const BcInstructions *self, uint8_t byte, const GArray *targets,
                     GArray *places)
{
    for (size_t at = 0; at + 5 <= self->bytes; at++) {
        const uint8_t *found = memchr(self->code + at, byte, self->bytes - 4 - at);
        if (!found)
            return;
        at = found - self->code;
        if (bc_instructions_is_target(targets, self->address + at + 5 + number_at(found + 1)))
            add_place(places, self->address + at);
    }
}

void bc_instructions_skim_for_calls(const BcInstructions *self, const GArray *targets,
                                    GArray *places)
{
    if (self->machine != EM_AARCH64) {
        x86_skim(self, 0xe8, targets, places);
        return;
    }
    for (size_t at = 0; at + 4 <= self->bytes; at += 4) {
        uint32_t word = (uint32_t)number_at(self->code + at);
        if (word >> 26 == 0x25 && /* bl */
            bc_instructions_is_target(targets, self->address + at + 4 * signed_field(word, 0, 26)))
            add_place(places, self->address + at);
    }
}

void bc_instructions_skim_for_slots(const BcInstructions *self, const GArray *slots, GArray *places)
{
    if (self->machine != EM_AARCH64) {
        x86_skim(self, 0x15, slots, places);
        x86_skim(self, 0x25, slots, places);
        return;
    }
    /* An ldr holds only the slot's place in its page. */
    bool is_wanted[0x1000] = {false};
    for (unsigned i = 0; i < slots->len; i++)
        is_wanted[g_array_index(slots, uint64_t, i) % 0x1000 / 8] = true;
    for (size_t at = 0; at + 4 <= self->bytes; at += 4) {
        uint32_t word = (uint32_t)number_at(self->code + at);
        if (is_wanted[word >> 10 & 0xfff] && (word & 0xffc00000) == 0xf9400000)
            add_place(places, self->address + at);
    }
}
