#include "target/container/client-line.h"

#include <string.h>

/* Tells the options that take a value from those that do not. It lists whichever are fewer. */
typedef struct {
    const char *letters;
    const char *names; /* with a space before and after each */
    bool listed_take_values;
} Grammar;

static const Grammar sudo_grammar = {
    "CDghpRrTtUu",
    " close-from chdir group host prompt chroot role command-timeout type other-user user ",
    true,
};

/* Programs that run the command after their own words. */
static const struct {
    const char *name;
    Grammar grammar;
    bool has_operand;
} wrappers[] = {
    {"env", {"CSu", " chdir split-string unset ", true}},
    {"ionice", {"cn", " class classdata ", true}},
    {"nice", {"n", " adjustment ", true}},
    {"nohup", {"", "", true}},
    {"stdbuf", {"eio", " error input output ", true}},
    {"taskset", {"", "", true}, true},
    {"time", {"fo", " format output ", true}},
    {"timeout", {"ks", " kill-after signal ", true}, true},
};

static const Grammar engine_grammar = {
    "Dhrv",
    " debug help noout remote syslog tls tlsverify trace transient-store version ",
};
static const Grammar exec_grammar = {
    "dilt",
    " detach help interactive latest no-session privileged tty ",
};
static const Grammar run_grammar = {
    "diPqt",
    " detach disable-content-trust env-host help http-proxy init interactive no-healthcheck"
    " no-hostname no-hosts oom-kill-disable passwd privileged publish-all quiet read-only"
    " read-only-tmpfs replace rm rmi rootfs sig-proxy tls-verify tty unsetenv-all use-api-socket ",
};
static const Grammar lxd_grammar = {"", " cwd env group mode project user ", true};
static const Grammar attach_grammar = {
    "acgLlnoPsuvf",
    " arch context gid keep-var logfile logpriority lxcpath name namespaces pty-log rcfile set-var"
    " uid ",
    true,
};

/* Reads options as getopt does. */
typedef struct {
    char *const *argv;
    size_t index;
    const char *letters; /* those left of a word such as -it */
    char name[32];       /* of the last option read, without dashes */
    const char *value;   /* NULL where it has none */
} Scanner;

static const char *next_word(Scanner *self)
{
    return self->argv[self->index] ? self->argv[self->index++] : NULL;
}

static void read_letter(Scanner *self, const Grammar *grammar)
{
    const char letter = *self->letters++;
    g_snprintf(self->name, sizeof self->name, "%c", letter);
    self->value = NULL;
    if (*self->letters == '=')
        self->value = self->letters + 1;
    else if (!!strchr(grammar->letters, letter) == grammar->listed_take_values)
        self->value = *self->letters ? self->letters : next_word(self);
    if (self->value || !*self->letters)
        self->letters = NULL;
}

static void read_name(Scanner *self, const Grammar *grammar, const char *word)
{
    const char *end = strchrnul(word, '=');
    g_snprintf(self->name, sizeof self->name, "%.*s", (int)(end - word), word);
    g_autofree char *spaced = g_strconcat(" ", self->name, " ", NULL);
    self->value = *end ? end + 1 : NULL;
    if (!*end && !!strstr(grammar->names, spaced) == grammar->listed_take_values)
        self->value = next_word(self);
}

/* Returns false at the first operand, or at the end. */
static bool next_option(Scanner *self, const Grammar *grammar)
{
    if (!self->letters) {
        const char *word = self->argv[self->index];
        if (!word || word[0] != '-' || !word[1])
            return false;
        self->index++;
        if (g_str_equal(word, "--"))
            return false;
        if (word[1] == '-') {
            read_name(self, grammar, word + 2);
            return true;
        }
        self->letters = word + 1;
    }
    read_letter(self, grammar);
    return true;
}

static bool is_option(const Scanner *self, const char *letter, const char *name)
{
    return g_str_equal(self->name, letter) || g_str_equal(self->name, name);
}

static bool is_on(const Scanner *self)
{
    return !self->value || strchr("1tT", *self->value);
}

static bool is_program(const char *word, const char *name)
{
    const char *slash = word ? strrchr(word, '/') : NULL;
    return g_strcmp0(slash ? slash + 1 : word, name) == 0;
}

static bool skip_sudo(BcClientLine *self, Scanner *scanner)
{
    const char *word = scanner->argv[scanner->index];
    if (!is_program(word, "sudo") && !is_program(word, "doas"))
        return false;
    scanner->index++;
    self->user = "root";
    while (next_option(scanner, &sudo_grammar))
        if (is_option(scanner, "u", "user") && scanner->value)
            self->user = scanner->value;
    return true;
}

static bool skip_other_wrapper(Scanner *scanner)
{
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        if (!is_program(scanner->argv[scanner->index], wrappers[i].name))
            continue;
        scanner->index++;
        while (next_option(scanner, &wrappers[i].grammar))
            continue;
        if (wrappers[i].has_operand)
            next_word(scanner);
        return true;
    }
    return false;
}

static void skip_wrappers(BcClientLine *self, Scanner *scanner)
{
    while (skip_sudo(self, scanner) || skip_other_wrapper(scanner))
        while (scanner->argv[scanner->index] && strchr(scanner->argv[scanner->index], '='))
            scanner->index++;
}

/* A word of a wrapper's overrides our own environment, which sudo does not pass on. */
static const char *find_variable(const BcClientLine *self, char *const *argv,
                                 char *const *environment, const char *name)
{
    const size_t bytes = strlen(name);
    for (size_t i = self->program_index; i--;)
        if (g_str_has_prefix(argv[i], name) && argv[i][bytes] == '=')
            return argv[i] + bytes + 1;
    return self->user ? NULL : g_environ_getenv((char **)environment, name);
}

static bool is_elsewhere(const char *url)
{
    const char *host = strstr(url, "://");
    if (!*url || g_str_has_prefix(url, "unix:") || g_str_has_prefix(url, "fd:"))
        return false;
    host = host ? host + strlen("://") : url;
    host = strchr(host, '@') ? strchr(host, '@') + 1 : host;
    g_autofree char *name = g_strndup(host, strcspn(host, ":/"));
    const char *const own_names[] = {"", "localhost", "0.0.0.0", g_get_host_name(), NULL};
    return !g_strv_contains(own_names, name) && !g_str_has_prefix(name, "127.") &&
           !g_str_has_prefix(host, "[::1]");
}

/* Returns false where the client will only print its help. */
static bool read_global_options(BcClientLine *self, Scanner *scanner, const char *url)
{
    while (next_option(scanner, &engine_grammar)) {
        if (is_option(scanner, "h", "help"))
            return false;
        if (is_option(scanner, "H", "host") || is_option(scanner, "", "url"))
            url = scanner->value;
        else if (is_option(scanner, "c", "context") || is_option(scanner, "", "connection"))
            url = "";
        else if (is_option(scanner, "r", "remote") && is_on(scanner))
            self->starter = BC_CLIENT_DAEMON;
    }
    if (url)
        self->starter = is_elsewhere(url) ? BC_CLIENT_REMOTE : BC_CLIENT_DAEMON;
    return true;
}

/* Where a daemon will run a program, and these words do not tell us in which container. */
static bool read_unfollowed(BcClientLine *self, char *const *words)
{
    static const char *const verbs[] = {"attach", "exec", "run", "start", "up", NULL};
    self->starter = BC_CLIENT_UNFOLLOWED;
    for (; *words; words++)
        if (g_strv_contains(verbs, *words))
            return true;
    return false;
}

static bool read_verb(BcClientLine *self, Scanner *scanner)
{
    self->verb_index = scanner->index;
    const char *verb = next_word(scanner);
    if (g_strcmp0(verb, "container") == 0)
        verb = next_word(scanner);
    const bool is_exec = g_strcmp0(verb, "exec") == 0;
    if (!is_exec && g_strcmp0(verb, "run") != 0) {
        static const char *const others[] = {"attach", "compose", "start", NULL};
        return verb && self->starter != BC_CLIENT_ITSELF && g_strv_contains(others, verb) &&
               read_unfollowed(self, scanner->argv + scanner->index - 1);
    }
    self->action = is_exec ? BC_CLIENT_ENTERS : BC_CLIENT_CREATES;
    self->options_index = scanner->index;

    while (next_option(scanner, is_exec ? &exec_grammar : &run_grammar)) {
        if (is_option(scanner, "", "help"))
            return false;
        if (is_option(scanner, "d", "detach"))
            self->detaches = is_on(scanner);
        else if (is_option(scanner, "", "cidfile"))
            self->id_file = scanner->value;
        else if (is_exec && is_option(scanner, "l", "latest") && is_on(scanner))
            self->container = "--latest";
    }
    const char *operand = next_word(scanner);
    if (is_exec && !self->container && !self->id_file)
        self->container = operand;
    return operand;
}

static bool read_attach(BcClientLine *self, Scanner *scanner)
{
    while (next_option(scanner, &attach_grammar))
        if (is_option(scanner, "n", "name"))
            self->container = scanner->value;
    self->container = self->container ?: next_word(scanner);
    return self->container;
}

/* Returns the next operand. LXD takes options between them. */
static const char *read_lxd_options(BcClientLine *self, Scanner *scanner)
{
    while (next_option(scanner, &lxd_grammar))
        if (is_option(scanner, "", "project"))
            self->project = scanner->value;
    return next_word(scanner);
}

static bool read_lxd(BcClientLine *self, Scanner *scanner)
{
    const char *verb = read_lxd_options(self, scanner);
    if (g_strcmp0(verb, "exec") != 0 && g_strcmp0(verb, "shell") != 0)
        return false;
    const char *instance = read_lxd_options(self, scanner);
    if (!instance)
        return false;
    read_lxd_options(self, scanner);
    const char *colon = strchr(instance, ':');
    self->container = colon ? colon + 1 : instance;
    self->starter =
        colon && !g_str_has_prefix(instance, "local:") ? BC_CLIENT_REMOTE : BC_CLIENT_DAEMON;
    return true;
}

bool bc_client_line_parse(BcClientLine *self, char *const *argv, char *const *environment)
{
    *self = (BcClientLine){.kind = BC_CONTAINER_LXC};
    Scanner scanner = {argv};
    skip_wrappers(self, &scanner);
    self->program_index = scanner.index;
    const char *program = next_word(&scanner);
    if (is_program(program, "lxc-attach") || is_program(program, "lxc-unpriv-attach"))
        return read_attach(self, &scanner);
    if (is_program(program, "lxc") || is_program(program, "incus"))
        return read_lxd(self, &scanner);
    static const char *const unfollowed[] = {"crictl", "ctr", "docker-compose", "kubectl",
                                             "nerdctl"};
    for (size_t i = 0; i < G_N_ELEMENTS(unfollowed); i++)
        if (is_program(program, unfollowed[i]))
            return read_unfollowed(self, argv + scanner.index);

    const bool is_docker = is_program(program, "docker") || is_program(program, "nvidia-docker");
    const bool has_daemon = is_docker || is_program(program, "podman-remote");
    if (!has_daemon && !is_program(program, "podman"))
        return false;
    self->kind = is_docker ? BC_CONTAINER_DOCKER : BC_CONTAINER_PODMAN;
    self->starter = has_daemon ? BC_CLIENT_DAEMON : BC_CLIENT_ITSELF;
    const char *url =
        find_variable(self, argv, environment, is_docker ? "DOCKER_HOST" : "CONTAINER_HOST");
    if (find_variable(self, argv, environment,
                      is_docker ? "DOCKER_CONTEXT" : "CONTAINER_CONNECTION"))
        url = "";
    return read_global_options(self, &scanner, url) && read_verb(self, &scanner);
}
