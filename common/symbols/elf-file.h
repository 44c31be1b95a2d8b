/* The bytes of an untrusted ELF file, on disk or in memory, which may change under us.
 *
 * Nothing is mapped, so truncation gives a failed read and no SIGBUS. Whoever reads must ask
 * bc_elf_file_is_unchanged() afterwards, and drop what they read if it says no. Any thread may call
 * anything here; a libelf handle belongs to one thread. */
#pragma once

#include "common/base/error.h"

#include <gelf.h>

/* No table or section is read whole past this size, which a sparse file can claim for nothing. */
#define BC_ELF_MAX_SECTION_BYTES (256u << 20)

typedef struct BcElfFile BcElfFile;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* Takes `fd`, even on failure. `path` is only remembered. */
BcElfFile *bc_elf_file_open(int fd, const char *path, GError **error);

/* Takes `image`, which is from g_malloc(), even on failure. */
BcElfFile *bc_elf_file_new_take(void *image, size_t bytes, GError **error);

/* Through bc_rooted_open(). NULL for anything but an ELF file. */
BcElfFile *bc_elf_file_open_inside(int root_fd, const char *path);

BcElfFile *bc_elf_file_ref(BcElfFile *self);
void bc_elf_file_unref(BcElfFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BcElfFile, bc_elf_file_unref)

const char *bc_elf_file_path(const BcElfFile *self);
uint64_t bc_elf_file_bytes(const BcElfFile *self);
const GElf_Ehdr *bc_elf_file_header(const BcElfFile *self);

/* Lower-case hex, or empty. */
const char *bc_elf_file_build_id(const BcElfFile *self);

/* Returns NULL past the last program header. */
const GElf_Phdr *bc_elf_file_segment(const BcElfFile *self, size_t index);

/* Once false, always false. Deleting or renaming the file is no change. */
bool bc_elf_file_is_unchanged(BcElfFile *self);

/* Fails unless all the bytes are there. */
bool bc_elf_file_read(const BcElfFile *self, uint64_t offset, void *buffer, size_t bytes);

/* A new handle, or NULL, to be ended before `self` goes. libelf keeps all that was read through a
 * handle, so each job takes its own and ends it. */
Elf *bc_elf_file_begin(BcElfFile *self);

/* These take a NULL handle or section, and give NULL. */
const char *bc_elf_section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header);
Elf_Scn *bc_elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
Elf_Scn *bc_elf_section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header);

/* NULL also for a section that is empty, compressed or too large. */
Elf_Data *bc_elf_section_data(Elf_Scn *section);

/* Returns a build id as text, to be freed. */
char *bc_elf_format_build_id(const uint8_t *id, size_t bytes);
