#include "target/remote/approach.h"

#include "common/base/error.h"
#include "common/base/quantity.h"
#include "common/base/safe-text.h"
#include "target/remote/collectors.h"
#include "target/remote/link.h"
#include "target/remote/password.h"
#include "target/remote/setback.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* It means the same to every login shell, csh and fish too. */
#define FIRST_COMMAND ("exec sh -c 'echo; echo " BC_LINK_MARK " $(uname -sm); exec sh'")
#define SUDO_PROMPT ("\n" BC_LINK_MARK " password %p\n")

/* ssh takes megabytes at once, and a slow link gives no sign while it passes them on. */
#define COPY_PATIENCE 20

#define LINK_ADVICE "try again; on a poor link, allow it longer with --ssh-timeout"

static const char bootstrap[] =
#include "target/remote/bootstrap.inc"
    "main; exit\n";

typedef struct {
    BcApproach *plan;
    const BcRoute *route;
    char *name;
    BcCarrier *carrier;
    BcCarrierWait wait;
    char *collector_path;
    char *collector;
    size_t collector_bytes;
    unsigned n_passwords;
    bool was_refused_root; /* and not for want of the right password */
} Attempt;

static void clear_attempt(Attempt *self)
{
    g_clear_pointer(&self->carrier, bc_carrier_free);
    g_free(self->name);
    g_free(self->collector_path);
    g_free(self->collector);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, clear_attempt)

static void begin_stage(Attempt *self, BcStage stage)
{
    self->plan->stage = stage;
    bc_herald_tell(self->plan->herald, &(BcBulletin){BC_BULLETIN_STAGE, stage});
}

static bool is_cancelled(const Attempt *self)
{
    return self->wait.is_cancelled(self->wait.data);
}

/* `what` and `advice` may be NULL, as in a BcSetback. */
static bool fail(Attempt *self, const char *what, const char *advice, GError **error)
{
    BcCarrier *carrier = self->carrier;
    const bool is_logging_in = self->plan->stage <= BC_STAGE_LOG_IN;
    bc_carrier_end(carrier, is_logging_in && is_cancelled(self));
    if (is_cancelled(self)) {
        g_autoptr(GString) said = g_string_new(NULL);
        bc_setback_quote(said, self->name, carrier->said->str);
        return bc_fail(error, BC_ERROR_CANCELLED, "interrupted at the step '%s'%s",
                       bc_stage_name(self->plan->stage), said->str);
    }
    if (self->plan->stage == BC_STAGE_CONNECT)
        self->plan->stage =
            bc_setback_stage_of_ssh(carrier->errors->str, bc_carrier_lost_link(carrier));
    if (!is_logging_in && !advice && self->route->host && bc_carrier_lost_link(carrier)) {
        what = "lost the link to";
        advice = LINK_ADVICE;
    }
    if (!advice && self->plan->stage == BC_STAGE_COPY && !carrier->said->len)
        advice =
            "its shell got no input: turn off StdinNull and ForkAfterAuthentication for this host";
    const char *ssh_said = carrier->errors->str + (is_logging_in ? 0 : carrier->shown_bytes);
    const BcSetback setback = {self->plan->stage, what, ssh_said, carrier->said->str, advice};
    return bc_setback_tell(&setback, self->route, error);
}

static bool send_bytes(Attempt *self, const void *data, size_t bytes, GError **error)
{
    return bc_carrier_write(self->carrier, data, bytes, &self->wait) ||
           fail(self, NULL, NULL, error);
}

/* Logging in */

static bool start_ssh(Attempt *self, GError **error)
{
    /* As for scp, an alias's own command, terminal and forwardings are not wanted here. */
    char *const ours[] = {"-T", "-oRemoteCommand=none",    "-oClearAllForwardings=yes",
                          "--", (char *)self->route->host, FIRST_COMMAND};
    const char *command = g_getenv("BPFCOLLECT_SSH");
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command && *command ? command : "ssh", NULL, &words, NULL))
        return bc_fail(error, BC_ERROR_USAGE, "BPFCOLLECT_SSH is no command: check its quotes");
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (char **word = words; *word; word++)
        g_ptr_array_add(argv, *word);
    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
        g_ptr_array_add(argv, ours[i]);
    g_ptr_array_add(argv, NULL);
    return (self->carrier = bc_carrier_new((char **)argv->pdata, true, error));
}

/* `system` is what `uname -sm` printed. */
static bool load_collector(Attempt *self, const char *system, GError **error)
{
    g_string_assign(self->carrier->said, system);
    self->plan->stage = BC_STAGE_COPY;
    if (!g_str_has_prefix(system, "Linux "))
        return fail(self, "there is no collector for", "bpfcollect records only on Linux", error);
    g_autoptr(GError) cause = NULL;
    g_autofree char *machine = bc_safe_text(system + strlen("Linux "));
    self->collector_path = bc_collector_find(machine, &cause);
    if (!self->collector_path || !g_file_get_contents(self->collector_path, &self->collector,
                                                      &self->collector_bytes, &cause))
        return fail(self, "there is no collector for", cause->message, error);
    g_string_truncate(self->carrier->said, 0);
    return true;
}

static void set_variable(GString *script, const char *name, const char *value)
{
    g_autofree char *quoted = g_shell_quote(value);
    g_string_append_printf(script, "bc_%s=%s\n", name, quoted);
}

static void set_checksum(GString *script, const char *name, GChecksumType type, const Attempt *self)
{
    g_autofree char *sum =
        g_compute_checksum_for_data(type, (const uint8_t *)self->collector, self->collector_bytes);
    set_variable(script, name, sum);
}

static bool send_script(Attempt *self, GError **error)
{
    /* By its machine, since one home may serve several. */
    const Elf64_Ehdr *elf = (const Elf64_Ehdr *)self->collector;
    const char *name = elf->e_machine == EM_AARCH64 ? "bpfcollect-arm64" : "bpfcollect-amd64";
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_printf(script, "bc_bytes=%zu\n", self->collector_bytes);
    set_variable(script, "mark", BC_LINK_MARK);
    set_variable(script, "prompt", SUDO_PROMPT);
    set_variable(script, "name", name);
    set_checksum(script, "sha256", G_CHECKSUM_SHA256, self);
    set_checksum(script, "md5", G_CHECKSUM_MD5, self);
    set_variable(script, "cache", self->route->cache ?: "");
    set_variable(script, "wants_root", self->route->wants_root ? "yes" : "");
    g_string_append(script, bootstrap);
    return send_bytes(self, script->str, script->len, error);
}

static bool log_in(Attempt *self, GError **error)
{
    begin_stage(self, BC_STAGE_CONNECT);
    if (!start_ssh(self, error))
        return false;
    /* Until the target speaks, ssh may be asking the user. */
    self->wait.timeout_ns = self->route->timeout_ns;
    self->wait.awaits_first_words = true;
    g_autofree char *system = bc_carrier_await_line(self->carrier, &self->wait);
    if (!system && self->carrier->said->len)
        self->plan->stage = BC_STAGE_LOG_IN;
    if (!system)
        return fail(self, NULL, NULL, error);
    bc_carrier_show_errors(self->carrier);
    self->wait.awaits_first_words = false;
    return load_collector(self, system, error) && send_script(self, error);
}

/* Answering the target */

static bool send_collector(Attempt *self, GError **error)
{
    begin_stage(self, BC_STAGE_COPY);
    fprintf(stderr, "bpfcollect: copying the collector (%s) to %s\n",
            bc_quantity_bytes(self->collector_bytes).text, self->name);
    self->wait.timeout_ns = MIN(self->route->timeout_ns, INT64_MAX / COPY_PATIENCE) * COPY_PATIENCE;
    return send_bytes(self, self->collector, self->collector_bytes, error);
}

static bool send_password(Attempt *self, const char *user, GError **error)
{
    if (self->n_passwords++)
        fputs("bpfcollect: sudo refused that password\n", stderr);
    g_string_truncate(self->carrier->said, 0);
    g_autofree char *safe_user = bc_safe_text(user);
    g_autofree char *prompt =
        g_strdup_printf("[sudo] password for %s on %s: ", safe_user, self->name);
    g_auto(BcPassword) password = {0};
    g_autoptr(GError) cause = NULL;
    if (bc_password_ask(&password, prompt, &self->wait, &cause))
        return send_bytes(self, password.line, password.bytes, error);
    g_autofree char *advice =
        g_strconcat(cause->message, "\n  ",
                    cause->code == BC_ERROR_NOT_FOUND
                        ? "run this in a terminal, or name a program that asks in SUDO_ASKPASS"
                        : "try again, or leave out --sudo to record what this account may",
                    NULL);
    return fail(self, NULL, advice, error);
}

static bool check_greeting(Attempt *self, const char *line, GError **error)
{
    if (self->plan->stage != BC_STAGE_START)
        begin_stage(self, BC_STAGE_START);
    if (g_str_equal(line, BC_LINK_GREETING))
        return true;
    g_string_assign(self->carrier->said, line);
    g_autofree char *advice = g_strdup_printf(
        "%s is of another release than this one: build it again with target/static/build",
        self->collector_path ?: "the program that sudo ran");
    return fail(self, NULL, advice, error);
}

static bool answer(Attempt *self, const char *line, GError **error)
{
    if (g_str_equal(line, "copy") && self->collector)
        return send_collector(self, error);
    if (g_str_has_prefix(line, "password ") && self->plan->stage == BC_STAGE_PERMISSION)
        return send_password(self, line + strlen("password "), error);
    const bool is_sudo = g_str_equal(line, "sudo") && self->route->wants_root;
    if (!is_sudo && !g_str_equal(line, "start"))
        return fail(self, NULL, NULL, error);
    g_string_truncate(self->carrier->said, 0);
    self->wait.timeout_ns = self->route->timeout_ns;
    begin_stage(self, is_sudo ? BC_STAGE_PERMISSION : BC_STAGE_START);
    return true;
}

static bool await_server(Attempt *self, GError **error)
{
    for (;;) {
        g_autofree char *line = bc_carrier_await_line(self->carrier, &self->wait);
        if (!line) {
            self->was_refused_root = !strstr(self->carrier->said->str, "incorrect password");
            return fail(self, NULL, NULL, error);
        }
        if (g_str_has_prefix(line, "serving "))
            return check_greeting(self, line, error);
        if (!answer(self, line, error))
            return false;
    }
}

/* This machine */

/* What an earlier way said is quoted along with this one's. */
static bool raise_with(Attempt *self, char **argv, GError **error)
{
    g_autoptr(BcCarrier) earlier = g_steal_pointer(&self->carrier);
    if (!(self->carrier = bc_carrier_new(argv, false, error)))
        return false;
    if (earlier)
        g_string_assign(self->carrier->said, earlier->said->str);
    return await_server(self, error);
}

static bool raise_here(Attempt *self, GError **error)
{
    begin_stage(self, BC_STAGE_PERMISSION);
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    program = program ?: g_find_program_in_path(program_invocation_name);

    char *sudo[] = {"sudo", "-S", "-p", SUDO_PROMPT, "--", program, "serve", pid, NULL};
    if (raise_with(self, sudo, error))
        return true;
    g_autofree char *pkexec = g_find_program_in_path("pkexec");
    if (!pkexec || !self->was_refused_root || is_cancelled(self))
        return false;
    g_clear_error(error);
    return raise_with(
        self, (char *[]){pkexec, "--disable-internal-agent", program, "serve", pid, NULL}, error);
}

BcCarrier *bc_approach_run(BcApproach *self, GError **error)
{
    g_auto(Attempt) attempt = {self, self->route, bc_route_name(self->route),
                               .wait = {0, self->is_cancelled, self->data}};
    const bool is_served = self->route->host
                               ? log_in(&attempt, error) && await_server(&attempt, error)
                               : raise_here(&attempt, error);
    return is_served ? g_steal_pointer(&attempt.carrier) : NULL;
}
