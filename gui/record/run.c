#include "gui/record/run.h"

#include "common/base/error.h"
#include "gui/base/environment.h"
#include "gui/record/json-fields.h"

#include <glib-unix.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#define PROGRESS_FD 3
#define LONGEST_JSON_BYTES (64 << 20)
#define TERMINAL_COLUMNS 100
#define TERMINAL_ROWS 24
#define MOST_READS_AT_ONCE 64
#define GRACE_SECONDS 5
#define STRAGGLER_POLL_MS 50
#define MOST_STRAGGLER_POLLS 60
#define MESSAGE_PREFIX "bpfcollect: "

typedef struct {
    BcRun *run;
    void (*take)(BcRun *run, const char *bytes, size_t length);
    int fd;
    guint watch; /* 0 once it is closed */
} Channel;

struct BcRun {
    BcRunState state;
    const BcRunListener *listener;
    void *owner;
    GSubprocess *process;
    GCancellable *waiting;
    Channel text, data; /* the latter has the JSON of `status`, or the progress of `profile` */
    bool is_profile;
    bool has_said_ended;
    guint deadline;
    pid_t group; /* its process group, which a local command shares; or 0 */
    int n_polls;
};

/* What it says */

static void replace(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value);
}

static void take_event(BcRun *self, JsonObject *event)
{
    BcRunState *state = &self->state;
    const char *name = bc_json_fields_text(event, "event") ?: "";
    if (g_str_equal(name, "step")) {
        replace(&state->step, bc_json_fields_text(event, "step"));
    } else if (g_str_equal(name, "recording")) {
        state->phase = BC_RUN_RECORDING;
        state->elapsed_ns = bc_json_fields_integer(event, "elapsed_ns");
        state->bytes = bc_json_fields_integer(event, "bytes");
        state->lost = bc_json_fields_integer(event, "lost");
    } else if (g_str_equal(name, "finishing")) {
        state->phase = BC_RUN_FINISHING;
        state->bytes = bc_json_fields_integer(event, "bytes");
    } else if (g_str_equal(name, "ended")) {
        self->has_said_ended = true;
        replace(&state->report, bc_json_fields_text(event, "report"));
        replace(&state->failure, bc_json_fields_text(event, "message"));
        replace(&state->failed_step, bc_json_fields_text(event, "step"));
        state->has_report = state->report != NULL;
    }
}

static void take_json(BcRun *self, const char *bytes, size_t length)
{
    if (self->state.json->len < LONGEST_JSON_BYTES)
        g_string_append_len(self->state.json, bytes, (gssize)length);
}

static void take_progress(BcRun *self, const char *bytes, size_t length)
{
    GString *lines = self->state.json;
    take_json(self, bytes, length);
    for (char *end; (end = memchr(lines->str, '\n', lines->len));) {
        *end = 0;
        g_autoptr(JsonObject) event = bc_json_fields_parse(lines->str);
        g_string_erase(lines, 0, end + 1 - lines->str);
        if (event)
            take_event(self, event);
    }
    self->listener->progressed(self->owner);
}

static void take_text(BcRun *self, const char *bytes, size_t length)
{
    bc_transcript_feed(self->state.output, bytes, length);
}

/* Channels */

static void channel_close(Channel *channel)
{
    if (channel->watch)
        close(channel->fd);
    g_clear_handle_id(&channel->watch, g_source_remove);
}

/* It leaves off in time, since a program may write without end. */
static void channel_drain(Channel *channel)
{
    char bytes[16384];
    for (int i = 0; channel->watch && i < MOST_READS_AT_ONCE; i++) {
        const ssize_t length = read(channel->fd, bytes, sizeof bytes);
        if (length > 0)
            channel->take(channel->run, bytes, length);
        else if (length < 0 && errno == EAGAIN)
            return;
        else if (length == 0 || errno != EINTR)
            channel_close(channel);
    }
}

static gboolean on_readable(int fd, GIOCondition condition, void *channel)
{
    channel_drain(channel);
    return G_SOURCE_CONTINUE;
}

static void channel_watch(Channel *channel, int fd, int priority)
{
    channel->fd = fd;
    g_unix_set_fd_nonblocking(fd, TRUE, NULL);
    channel->watch = g_unix_fd_add_full(priority, fd, G_IO_IN, on_readable, channel, NULL);
}

/* Like a pipe, but programs do not hold back what they write to it. */
static bool open_terminal(int ends[2])
{
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0)
        return false;
    ioctl(ends[0], TIOCSWINSZ, &(struct winsize){TERMINAL_ROWS, TERMINAL_COLUMNS});
    ends[1] = unlockpt(ends[0]) == 0 ? open(ptsname(ends[0]), O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    if (ends[1] < 0)
        close(ends[0]);
    return ends[1] >= 0;
}

static bool connect_channels(BcRun *self, GSubprocessLauncher *launcher, bool wants_terminal,
                             GError **error)
{
    int text[2], data[2];
    if (!(wants_terminal && open_terminal(text)) && !g_unix_open_pipe(text, FD_CLOEXEC, error))
        return false;
    /* Below painting, so that a flood of output leaves the window alive. */
    self->text = (Channel){self, take_text};
    channel_watch(&self->text, text[0], G_PRIORITY_DEFAULT_IDLE);
    g_subprocess_launcher_take_stderr_fd(launcher, text[1]);

    if (!g_unix_open_pipe(data, FD_CLOEXEC, error))
        return false;
    self->data = (Channel){self, self->is_profile ? take_progress : take_json};
    channel_watch(&self->data, data[0], G_PRIORITY_DEFAULT);
    if (self->is_profile)
        g_subprocess_launcher_take_fd(launcher, data[1], PROGRESS_FD);
    g_subprocess_launcher_take_stdout_fd(
        launcher, self->is_profile ? fcntl(text[1], F_DUPFD_CLOEXEC, 0) : data[1]);
    return true;
}

/* Ending */

/* For `status`, for bad usage and for a crash, there is only what it printed. */
static void explain_from_output(BcRunState *state)
{
    static const char step_prefix[] = "failed at the step '";
    const char *lines = bc_transcript_lines(state->output);
    const char *message = state->phase == BC_RUN_STARTING ? g_strrstr(lines, MESSAGE_PREFIX) : NULL;
    state->failure = message ? g_strdup(message + strlen(MESSAGE_PREFIX))
                             : g_strdup_printf("bpfcollect ended unexpectedly, with status %d",
                                               state->exit_status);
    if (!state->failed_step && g_str_has_prefix(state->failure, step_prefix)) {
        const char *step = state->failure + strlen(step_prefix);
        state->failed_step = g_strndup(step, strcspn(step, "'"));
    }
}

/* Once the user has stopped it, nothing would show a command that ignored SIGTERM. */
static gboolean await_stragglers(void *data)
{
    BcRun *self = data;
    const bool has_any = self->group > 0 && kill(-self->group, 0) == 0;
    if (has_any && ++self->n_polls < MOST_STRAGGLER_POLLS)
        return G_SOURCE_CONTINUE;
    if (has_any)
        kill(-self->group, SIGKILL);
    self->deadline = 0;
    self->listener->ended(self->owner);
    return G_SOURCE_REMOVE;
}

static void on_exit_of(GObject *process, GAsyncResult *result, void *data)
{
    if (!g_subprocess_wait_finish(G_SUBPROCESS(process), result, NULL))
        return;
    BcRun *self = data;
    BcRunState *state = &self->state;
    channel_drain(&self->data);
    channel_drain(&self->text);
    state->exit_status = g_subprocess_get_if_exited(self->process)
                             ? g_subprocess_get_exit_status(self->process)
                             : 128 + g_subprocess_get_term_sig(self->process);
    if (self->is_profile && !self->has_said_ended)
        state->has_report = state->phase != BC_RUN_STARTING;
    const bool has_failed =
        self->is_profile ? !self->has_said_ended || !state->has_report : state->exit_status != 0;
    if (has_failed && !state->failure)
        explain_from_output(state);

    g_clear_handle_id(&self->deadline, g_source_remove);
    if (state->n_stops && state->phase != BC_RUN_STARTING)
        self->deadline = g_timeout_add(STRAGGLER_POLL_MS, await_stragglers, self);
    else
        self->listener->ended(self->owner);
}

/* Until it records there is nothing to lose, so its ssh and askpass program get the signal too. */
static void send_signal(BcRun *self, int number)
{
    if (self->group > 0 && g_subprocess_get_identifier(self->process))
        kill(self->state.phase == BC_RUN_STARTING ? -self->group : self->group, number);
}

static gboolean on_deadline(void *data)
{
    BcRun *self = data;
    self->deadline = 0;
    if (self->state.phase == BC_RUN_STARTING)
        send_signal(self, SIGKILL);
    return G_SOURCE_REMOVE;
}

void bc_run_stop(BcRun *self)
{
    if (self->state.n_stops++ == 0)
        self->deadline = g_timeout_add_seconds(GRACE_SECONDS, on_deadline, self);
    send_signal(self, SIGTERM);
}

void bc_run_free(BcRun *self)
{
    if (!self->state.n_stops)
        send_signal(self, SIGTERM);
    g_cancellable_cancel(self->waiting);
    g_object_unref(self->waiting);
    g_clear_object(&self->process);
    g_clear_handle_id(&self->deadline, g_source_remove);
    channel_close(&self->text);
    channel_close(&self->data);
    bc_transcript_free(self->state.output);
    g_string_free(self->state.json, TRUE);
    g_free(self->state.step);
    g_free(self->state.report);
    g_free(self->state.failure);
    g_free(self->state.failed_step);
    g_free(self);
}

/* Starting */

static char *find_collector(GError **error)
{
    /* As installed, and as built. */
    static const char *const places[] = {"bpfcollect", "../target/bpfcollect"};
    g_autofree char *viewer = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(viewer ?: "/");
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], folder);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0)
            return g_steal_pointer(&path);
    }
    char *path = g_find_program_in_path("bpfcollect");
    if (!path)
        bc_fail(error, BC_ERROR_NOT_FOUND,
                "cannot find the program bpfcollect, which does the recording\n"
                "  Install it beside bpfcollect-ui, in %s, or in a folder on PATH.",
                folder);
    return path;
}

/* A local run passes its environment on to the recorded program, whose own ssh and sudo must not
 * ask us. */
static void set_environment(GSubprocessLauncher *launcher, const BcRunRequest *request)
{
    g_auto(GStrv) environment = bc_environment_of_user();
    g_subprocess_launcher_set_environ(launcher, environment);
    if (request->askpass)
        g_subprocess_launcher_setenv(launcher, "BPFCOLLECT_ASKPASS", request->askpass, TRUE);
    if (request->askpass && request->is_remote) {
        g_subprocess_launcher_setenv(launcher, "SSH_ASKPASS", request->askpass, TRUE);
        g_subprocess_launcher_setenv(launcher, "SSH_ASKPASS_REQUIRE", "force", TRUE);
    }
}

static GPtrArray *arguments_of(const BcRun *self, const BcRunRequest *request, const char *program)
{
    GPtrArray *argv = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(argv, g_strdup(program));
    g_ptr_array_add(argv, g_strdup(request->words[1]));
    if (self->is_profile)
        g_ptr_array_add(argv, g_strdup("--progress-fd=" G_STRINGIFY(PROGRESS_FD)));
    for (char *const *word = request->words + 2; *word; word++)
        g_ptr_array_add(argv, g_strdup(*word));
    g_ptr_array_add(argv, NULL);
    return argv;
}

static void set_up_child(void *data)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

BcRun *bc_run_start(const BcRunRequest *request, const BcRunListener *listener, void *owner,
                    GError **error)
{
    g_autofree char *program = find_collector(error);
    if (!program)
        return NULL;
    g_autoptr(BcRun) self = g_new(BcRun, 1);
    *self = (BcRun){
        .state = {.output = bc_transcript_new(), .json = g_string_new(NULL)},
        .listener = listener,
        .owner = owner,
        .waiting = g_cancellable_new(),
        .is_profile = g_str_equal(request->words[1], "profile"),
    };
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    g_subprocess_launcher_set_child_setup(launcher, set_up_child, NULL, NULL);
    set_environment(launcher, request);
    if (!connect_channels(self, launcher, self->is_profile && request->runs_command, error))
        return NULL;

    g_autoptr(GPtrArray) argv = arguments_of(self, request, program);
    self->process = g_subprocess_launcher_spawnv(launcher, (const char *const *)argv->pdata, error);
    if (!self->process)
        return NULL;
    self->group =
        (pid_t)g_ascii_strtoll(g_subprocess_get_identifier(self->process) ?: "0", NULL, 10);
    g_subprocess_wait_async(self->process, self->waiting, on_exit_of, self);
    return g_steal_pointer(&self);
}

const BcRunState *bc_run_state(const BcRun *self)
{
    return &self->state;
}
