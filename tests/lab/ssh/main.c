/* `profile --ssh` and `status --ssh` against a real sshd on ARM64.
 *
 *     test-ssh [--full | --jetson] [GLib's options]
 */
#include "tests/lab/ssh/remote.h"

int main(int argc, char **argv)
{
    bc_remote_init(&argc, &argv);
    bc_add_cache_cases();
    bc_add_password_cases();
    bc_add_failure_cases();
    bc_add_program_cases();
    bc_add_link_cases();
    bc_add_container_cases();
    return g_test_run();
}
