/* Runs Python from a library that it opens itself.
 *
 *     embed LIBPYTHON PYTHON [ARGUMENT...]
 *
 * PYTHON is the path of that installation's own program, from which it finds its modules. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#define MAX_WORDS 16

static int run_embedded(void *library, int count, char **words)
{
    wchar_t *(*decode)(const char *, size_t *) = dlsym(library, "Py_DecodeLocale");
    int (*run)(int, wchar_t **) = dlsym(library, "Py_Main");
    wchar_t *decoded[MAX_WORDS + 1] = {0};
    for (int i = 0; i < count; i++)
        decoded[i] = decode(words[i], NULL);
    return run(count, decoded);
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc - 2 > MAX_WORDS)
        return 2;
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return EXIT_FAILURE;
    }
    return run_embedded(library, argc - 2, argv + 2);
}
