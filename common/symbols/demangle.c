#include "common/symbols/demangle.h"

#include "common/format/catalog.h"

#include <setjmp.h>
#include <string.h>

/* Or libiberty.h declares a basename() that differs from glibc's. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* The C++ demangler's own limit refuses names over 1 KiB, which templates pass easily. This one
 * keeps its stack under 2 MiB. */
#define MAX_MANGLED_BYTES 8192

typedef int (*Demangler)(const char *name, int options, demangle_callbackref emit, void *data);

typedef struct {
    GString *text;
    size_t max_bytes;
    jmp_buf too_long;
} Output;

/* Back-references let a short name expand exponentially, and libiberty has no way to be stopped. */
static void emit(const char *piece, size_t bytes, void *data)
{
    Output *output = data;
    if (output->text->len + bytes > output->max_bytes)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, piece, (gssize)bytes);
}

static bool try_demangler(Demangler demangler, int options, GString *text, const char *name)
{
    Output output = {.text = text, .max_bytes = text->len + BC_MAX_TEXT_BYTES};
    if (setjmp(output.too_long) == 0) {
        if (demangler(name, options, emit, &output))
            return true;
    }
    g_string_truncate(output.text, output.max_bytes - BC_MAX_TEXT_BYTES);
    return false;
}

/* In a v0 name, "FG" or "DG" and a number bind that many lifetimes, and libiberty counts through
 * them even where it prints nothing. The same letters are harmless inside an identifier or a hash.
 * With each G that leads a long number spoiled, only a harmless name still parses. */
static bool binds_too_many_lifetimes(const char *name)
{
    if (name[1] != 'R')
        return false;
    g_autofree char *spoiled = g_strdup(name);
    for (char *at = spoiled; (at = strchr(at + 1, 'G'));) {
        if (strchr("FD", at[-1]) && g_ascii_isalnum(at[1]) && g_ascii_isalnum(at[2]))
            *at = 'H';
    }
    if (strcmp(spoiled, name) == 0)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    return !try_demangler(rust_demangle_callback, DMGL_NO_OPTS, text, spoiled);
}

bool bc_demangle_append(GString *text, const char *name)
{
    /* A legacy Rust name is also a valid C++ one, so Rust goes first. */
    if (name[0] == '_' && strlen(name) <= MAX_MANGLED_BYTES && !binds_too_many_lifetimes(name) &&
        (try_demangler(rust_demangle_callback, DMGL_NO_OPTS, text, name) ||
         try_demangler(cplus_demangle_v3_callback, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
                       text, name)))
        return true;
    g_string_append(text, name);
    return false;
}
