/* MiniDebugInfo: the .symtab that Fedora, its kin and Android keep in a stripped file, as an ELF
 * file packed with xz in the section .gnu_debugdata. */
#pragma once

#include "common/symbols/elf-file.h"

/* Returns NULL where there is none, it is damaged, or it unpacks to more than 64 MiB. */
BcElfFile *bc_mini_debug_info_open(BcElfFile *file);
