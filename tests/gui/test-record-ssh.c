/* The Record dialog, against an ARM64 guest's real sshd and sudo. */
#include "gui/record/askpass.h"
#include "tests/gui/fixture/record-driver.h"
#include "tests/gui/fixture/session.h"
#include "tests/lab/ssh/ssh-guest.h"

static void test_passwords(BcDriver *driver, const void *data)
{
    if (bc_ssh_guest_why_not()) {
        g_test_skip(bc_ssh_guest_why_not());
        return;
    }
    const int connections = bc_ssh_guest_count_connections();
    GtkWidget *dialog = bc_record_driver_open(driver, false);
    bc_driver_input("key alt+h");
    bc_record_driver_fill(dialog, "Host to record on", "lab-password");
    bc_driver_input("key alt+a");
    BC_WAIT_UNTIL(bc_driver_find(dialog, "Run the command as root too"));
    bc_record_driver_fill(dialog, "Environment variables", "WORDS='a $b'");
    bc_record_driver_fill(dialog, "Samples a second", "99");
    bc_record_driver_fill(dialog, "Command to run",
                          "sh -c 'echo \"$(id -un) has $WORDS\"; exec sleep 600'");

    bc_driver_input("key alt+k");
    bc_record_driver_answer(dialog, "'s password", bc_ssh_guest_password());
    bc_record_driver_answer(dialog, "[sudo] password", bc_ssh_guest_password());
    BC_WAIT_UNTIL(bc_driver_find(dialog, "Ready, with the bpf back end"));

    /* Nothing is asked a second time, and only the collector is root. */
    bc_driver_focus(dialog);
    bc_driver_input("key alt+r");
    BC_WAIT_UNTIL(bc_record_driver_has_output(dialog, "password has a $b\n"));
    BC_WAIT_UNTIL(bc_driver_find(dialog, "Recording on lab-password"));
    bc_driver_input("key alt+s");

    const BcReportInfo *info = bc_record_driver_await_report(driver);
    g_assert_true(info->complete);
    g_assert_cmpstr(info->arch, ==, "aarch64");
    g_assert_cmpstr(info->backend, ==, "bpf");
    g_assert_null(bc_record_driver_over(driver->window));
    g_assert_cmpint(bc_ssh_guest_count_connections() - connections, ==, 2);
}

int main(int argc, char **argv)
{
    /* Before the session, whose empty home hides the lab's cache. */
    if (!bc_askpass_is_called(argv) && !bc_ssh_guest_why_not())
        bc_ssh_guest_boot("ssh-arm64");
    bc_record_driver_start(&argc, &argv);
    bc_driver_add("/record-ssh/each-password-is-asked-once-and-the-report-opens", test_passwords);
    return bc_session_run();
}
