/* The static collector among real container engines, in one guest.
 *
 *     test-engines GUEST [GLib's options]
 */
#include "tests/lab/engines/engines.h"

int main(int argc, char **argv)
{
    bc_visit_init(&argc, &argv, true);
    bc_add_outside_cases();
    bc_add_hardship_cases();
    if (bc_guest->is_jetson)
        bc_add_session_cases();
    else
        bc_add_inside_cases();
    return g_test_run();
}
