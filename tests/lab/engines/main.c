/* The static collector among real container engines, in one guest.
 *
 *     test-engines GUEST [GLib's options]
 */
#include "tests/lab/engines/engines.h"

static const BcGuest guests[] = {
    {"engines-amd64", "6.12.", .has_bpf = true, .has_engines = true},
    {"engines-jetpack-5", "5.10.", .is_jetson = true, .is_arm64 = true, .has_engines = true},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(guests); i++)
        if (g_str_equal(argv[1], guests[i].name))
            bc_guest = &guests[i];
    if (!bc_guest) {
        g_printerr("usage: %s GUEST [GLib's options]\n", argv[0]);
        return 2;
    }
    bc_visit_init(&argc, &argv, true);
    bc_add_outside_cases();
    bc_add_hardship_cases();
    if (bc_guest->is_jetson)
        bc_add_session_cases();
    else
        bc_add_inside_cases();
    return g_test_run();
}
