/* Meson links this to learn whether each of the collector's libraries has a static form. */
#include <bpf/libbpf.h>
#include <elfutils/libdwfl.h>
#include <glib.h>
#include <libdeflate.h>
#include <lzma.h>
#include <sqlite3.h>

int main(int argc, char **argv)
{
    return bpf_object__open(argv[0]) && dwarf_begin(argc, DWARF_C_READ) &&
           dwfl_begin(&(Dwfl_Callbacks){0}) && g_regex_match_simple(argv[0], argv[0], 0, 0) &&
           libdeflate_alloc_compressor(argc) && lzma_version_number() &&
           sqlite3_libversion_number();
}
