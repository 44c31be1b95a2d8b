/* Python frames, for each interpreter of tests/pythons on each back end.
 *
 *     test-python [--full | --python=PATH] [GTEST OPTION...] */
#include "tests/integration/python/setting.h"

#define NEWEST_KNOWN_MINOR 13

static unsigned ask_minor(const char *python)
{
    g_autoptr(BcProcess) run =
        bc_process_run(0, "'%s' -c 'import sys; print(sys.version_info[1])'", python);
    return bc_output_number(run, 0);
}

static void add_cases(const char *python)
{
    static const char *const backends[] = {"bpf", "perf", "user"};
    const unsigned minor = ask_minor(python);
    const char *maker = strstr(python, "/usr/bin/") ? "debian" : "other";
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
        BcSetting *setting = g_new(BcSetting, 1);
        *setting = (BcSetting){g_intern_string(python), minor, backends[i],
                               g_strdup_printf("%s-3.%u/%s", maker, minor, backends[i])};
        if (minor > NEWEST_KNOWN_MINOR) {
            bc_add_unknown_version_cases(setting);
            continue;
        }
        bc_add_sample_cases(setting);
        bc_add_wait_cases(setting);
        bc_add_place_cases(setting);
    }
}

int main(int argc, char **argv)
{
    bc_cases_init(&argc, &argv);
    const char *choice = argc > 1 ? argv[1] : "";
    if (g_str_has_prefix(choice, "--python=")) {
        add_cases(strchr(choice, '=') + 1);
        return g_test_run();
    }
    g_autoptr(BcProcess) list = bc_process_run(0, "'%s' %s", BC_PYTHONS, choice);
    if (list->err->len)
        g_test_message("%s", list->err->str);
    g_auto(GStrv) pythons = g_strsplit(list->out->str, "\n", -1);
    for (char **python = pythons; *python && **python; python++)
        add_cases(*python);
    return g_test_run();
}
