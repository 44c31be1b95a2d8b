/* Finds and reads the sections of a libelf handle, within bounds. */
#pragma once

#include <gelf.h>
#include <glib.h>

/* No table or section is read whole past this size, which a sparse file can claim for nothing. */
#define BC_ELF_MAX_SECTION_BYTES (256u << 20)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* These take a NULL handle or section, and give NULL. */
const char *bc_elf_section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header);
Elf_Scn *bc_elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
Elf_Scn *bc_elf_section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header);

/* NULL also for a section that is empty, compressed or too large. */
Elf_Data *bc_elf_section_data(Elf_Scn *section);
