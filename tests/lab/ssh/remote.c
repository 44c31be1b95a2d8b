#include "tests/lab/ssh/remote.h"

#include <glib/gstdio.h>

typedef struct {
    GTestFunc plain;
    GTestDataFunc with_variant;
    const char *variant;
} Case;

static BcBatch chosen_batch = BC_QUICK;

void bc_remote_init(int *argc, char ***argv)
{
    if (g_strv_contains((const char *const *)*argv, "--full"))
        chosen_batch = BC_SLOW;
    if (g_strv_contains((const char *const *)*argv, "--jetson"))
        chosen_batch = BC_JETSON;
    bc_sandbox_init(argc, argv, bc_ssh_guest_why_not());
}

/* A copy over ssh takes seconds, so the usual users share one. */
static void fill_caches(void)
{
    bc_run("bpfcollect status --ssh lab-key");
    bc_ssh_guest_run("for home in /root /home/password /home/busybox /home/admin /home/plain; do "
                     "cp -a /home/key/.cache $home; chown -R ${home##*/}: $home; done");
}

static void run_case(const void *data)
{
    static bool has_filled_caches;
    const Case *self = data;
    bc_ssh_guest_boot(chosen_batch == BC_JETSON ? "ssh-jetpack-5" : "ssh-arm64");
    if (!has_filled_caches)
        fill_caches();
    has_filled_caches = true;
    g_autofree char *ssh = g_strdup(g_getenv("BPFCOLLECT_SSH"));
    g_test_timer_start();

    if (self->plain)
        self->plain();
    else
        self->with_variant(self->variant);

    g_test_message("took %.1f s", g_test_timer_elapsed());
    g_setenv("BPFCOLLECT_SSH", ssh, true);
    g_unsetenv("SSH_ASKPASS");
    g_unsetenv("SSH_ASKPASS_REQUIRE");
}

void bc_remote_add(BcBatch batch, const char *name, GTestFunc plain, GTestDataFunc with_variant,
                   const char *variant)
{
    if (batch != chosen_batch)
        return;
    g_autofree char *path = g_strjoin("/", "/ssh", name, variant, NULL);
    Case *self = g_new(Case, 1);
    *self = (Case){plain, with_variant, variant};
    bc_sandbox_add_data(g_strdelimit(path, "_ ", '-'), self, run_case);
}

const char *bc_remote_options_for(const char *account)
{
    return g_str_equal(account, "root") ? "lab-admin" BC_SUDO : "lab-key";
}

void bc_remote_add_ssh_options(const char *options)
{
    g_autofree char *ssh = g_strjoin(" ", g_getenv("BPFCOLLECT_SSH"), options, NULL);
    g_setenv("BPFCOLLECT_SSH", ssh, true);
}

void bc_remote_use_askpass(int wrong_count)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *secrets = g_path_get_dirname(bc_ssh_guest_config());
    g_autofree char *script =
        g_strdup_printf("#!/bin/sh\n"
                        "cd '%s' && printf '%%s\\n' \"$1\" >>prompts\n"
                        "[ $(wc -l <prompts) -le %d ] && echo wrong || cat '%s/password'\n",
                        here, wrong_count, secrets);
    g_autofree char *program = g_build_filename(here, "askpass", NULL);
    bc_file_write("prompts", "");
    bc_file_write(program, script);
    g_assert_no_errno(g_chmod(program, 0700));
    g_setenv("SSH_ASKPASS", program, true);
    g_setenv("SSH_ASKPASS_REQUIRE", "force", true);
}

void bc_remote_add_user(const char *name)
{
    bc_ssh_guest_run("name=%s uid=$(($(tail -n 1 /etc/passwd | cut -d : -f 3) + 1)); "
                     "sed -i \"/^$name:/d\" /etc/passwd; "
                     "echo \"$name:*:$uid:$uid::/home/$name:/bin/bash\" >>/etc/passwd; "
                     "! grep -q \" /home/$name \" /proc/mounts || umount /home/$name; "
                     "rm -rf /home/$name; "
                     "install -d -o $uid -g $uid /home/$name",
                     name);
}

void bc_remote_assert_report(const char *thread)
{
    g_autoptr(JsonObject) stats = bc_stats_read_whole("r");
    g_assert_cmpstr(bc_string(stats, "arch"), ==, "aarch64");
    g_assert_cmpstr(bc_string(stats, "host"), ==, "lab");
    bc_stats_thread(stats, thread);
}

void bc_remote_record(const char *host_and_options)
{
    bc_run(BC_PROFILE "%s actor spin=200", host_and_options);
    bc_remote_assert_report("actor");
    g_assert_cmpint(bc_samples_matching("r", "actor;*;main;*spin_for*"), >, 0);
}

void bc_remote_assert_failure(const GString *messages, const char *step, const char *said)
{
    g_autofree char *heading = g_strdup_printf("^bpfcollect: failed at the step '%s': .", step);
    bc_assert_matches(messages, heading);
    if (said) {
        g_autofree char *quote = g_strconcat("^  \\S+ said: .*", said, NULL);
        bc_assert_matches(messages, quote);
    }
    bc_assert_matches(messages, "^  (?!\\S+ said: ).+\\n\\z");
}

void bc_remote_await_quiet(void)
{
    BcPatience patience = bc_patience("the guest's collector and its command to end");
    for (;; bc_pause(patience)) {
        g_autofree char *left = bc_ssh_guest_ask(
            "cat /proc/[0-9]*/comm | grep -E '^(bpfcollect|sudo|actor|tenant|endless)' || true");
        if (!*left)
            return;
    }
}

int bc_count_lines(const char *file, const char *pattern)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(file, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    int count = 0;
    for (char **line = lines; *line; line++)
        count += **line && bc_matches(*line, pattern);
    return count;
}
