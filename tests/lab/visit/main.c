/* The static collector on one guest's kernel.
 *
 *     test-visit GUEST [--full] [GLib's options]
 */
#include "tests/lab/visit/visit.h"

int main(int argc, char **argv)
{
    bc_visit_init(&argc, &argv, g_strv_contains((const char *const *)argv, "--full"));
    bc_add_kernel_cases();
    bc_add_static_cases();
    bc_add_stack_cases();
    bc_add_permission_cases();
    return g_test_run();
}
