#include "tests/integration/ssh-fixture.h"

const char *bc_board_why_not(void)
{
    if (!bc_file_exists("/usr/sbin/sshd") && !bc_file_exists(BC_UNPACKED_SSHD))
        return "there is no sshd: use tests/run, which unpacks one";
    if (!BC_HAS_STATIC_COLLECTOR)
        return "this build has no static collector";
    return bc_sandbox_why_no_bpf();
}

void bc_board_make(void)
{
    g_autofree char *here = g_get_current_dir();
    bc_run("'%s' ssh 'slow-link %s/" BC_BOARD_THROTTLE "'", BC_MAKE_SSH_TARGET, here);
    g_autofree char *ssh = g_strdup_printf("ssh -F '%s/ssh/config'", here);
    g_setenv("BPFCOLLECT_SSH", ssh, true);
    g_unsetenv("BPFCOLLECT_COLLECTORS");
}

int bc_board_connections(void)
{
    g_autofree char *lines = NULL;
    size_t count;
    g_assert_true(g_file_get_contents("ssh/connections", &lines, &count, NULL));
    return (int)count;
}
