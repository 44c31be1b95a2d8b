/* The static collector on one guest's kernel.
 *
 *     test-visit GUEST [--full] [GLib's options]
 */
#include "tests/lab/visit/visit.h"

static const BcGuest guests[] = {
    {"debian-11-amd64", "5.10.", .has_bpf = true},
    {"debian-12-amd64", "6.1.", .has_bpf = true},
    {"debian-13-amd64", "6.12.", .has_bpf = true},
    {"debian-11-arm64", "5.10.", .has_bpf = true, .is_arm64 = true},
    {"debian-12-arm64", "6.1.", .has_bpf = true, .is_arm64 = true},
    {"debian-13-arm64", "6.12.", .has_bpf = true, .is_arm64 = true},
    {"jetpack-5", "5.10.", .is_jetson = true, .is_arm64 = true},
    {"jetpack-6", "5.10.", .is_jetson = true, .has_bpf = true, .is_arm64 = true},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(guests); i++)
        if (g_str_equal(argv[1], guests[i].name))
            bc_guest = &guests[i];
    if (!bc_guest) {
        g_printerr("usage: %s GUEST [--full] [GLib's options]\n", argv[0]);
        return 2;
    }
    bc_visit_init(&argc, &argv, g_strv_contains((const char *const *)argv, "--full"));
    bc_add_kernel_cases();
    bc_add_static_cases();
    bc_add_stack_cases();
    bc_add_permission_cases();
    return g_test_run();
}
