/* bpfcollect launch: runs the command, and stays its parent as the session's controller.
 *
 * It sleeps until a request or a signal comes, and ends when nothing of the command is left.
 * With -w false it does so in the background, and what it prints goes out with its next reply. */
#include "common/base/error.h"
#include "common/base/safe-text.h"
#include "target/cli/commands.h"
#include "target/cli/recording.h"
#include "target/cli/session-recording.h"
#include "target/cli/session-words.h"
#include "target/container/client-line.h"
#include "target/session/background.h"
#include "target/session/listener.h"
#include "target/subject/command-line.h"

#include <malloc.h>
#include <poll.h>
#include <unistd.h>

#define MAX_LISTED_COMMAND_BYTES 4096
#define CHECK_INTERVAL_NS (20 * BC_NS_PER_MS)

typedef struct {
    const BcProfileRequest *request;
    char *command_line;
    char *shown_name;
    BcSessionSubject subject;
    BcSignals signals;
    BcRegistry *registry;
    BcListener *listener;
    BcBackground *background; /* NULL in the foreground */

    BcSessionRecording *recording;
    BcSessionOutcome unclaimed; /* of a recording that ended without a `stop` */

    bool has_seen_exit;
    bool was_interrupted;
    int ending_signal;
    BcConnection *shutdown; /* answered once the session is gone */
    BcKill kill;
} Controller;

static void clear_controller(Controller *self)
{
    g_clear_pointer(&self->recording, bc_session_recording_free);
    g_clear_pointer(&self->listener, bc_listener_free);
    g_clear_pointer(&self->registry, bc_registry_free);
    g_clear_pointer(&self->subject.launch, bc_launch_free);
    g_clear_pointer(&self->shutdown, bc_connection_free);
    g_clear_pointer(&self->background, bc_background_free);
    bc_session_outcome_clear(&self->unclaimed);
    g_free(self->command_line);
    g_free(self->shown_name);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Controller, clear_controller)

static bool write_record(Controller *self, GError **error)
{
    g_autofree char *command = g_strndup(self->command_line, MAX_LISTED_COMMAND_BYTES);
    const BcMessage record = {
        self->recording ? BC_MESSAGE_RECORDING : BC_MESSAGE_IDLE,
        self->request->session,
        .report = self->recording ? bc_session_recording_path(self->recording) : NULL,
        .command = command,
        .pid = bc_launch_pid(self->subject.launch),
        .controller_pid = getpid(),
    };
    return bc_registry_write(self->registry, &record, error);
}

static void update_record(Controller *self)
{
    g_autoptr(GError) error = NULL;
    if (!write_record(self, &error))
        fprintf(stderr, "bpfcollect: `sessions list` is out of date: %s\n", error->message);
}

static bool has_failed(const BcSessionOutcome *outcome)
{
    return outcome->text && !outcome->is_whole;
}

static BcMessage as_reply(const Controller *self, const BcSessionOutcome *outcome)
{
    return (BcMessage){has_failed(outcome) ? BC_MESSAGE_FAILED : BC_MESSAGE_DONE,
                       self->request->session, .text = outcome->text, .report = outcome->report,
                       .prints_stats = outcome->prints_stats};
}

/* Puts what was printed in the background before `text`, which may be NULL. Use g_free(). */
static char *with_untold(Controller *self, const char *text)
{
    GString *all = g_string_new(NULL);
    if (self->background)
        bc_background_take_messages(self->background, all);
    return g_string_free(g_string_append(all, text ?: ""), false);
}

static void answer(Controller *self, BcConnection *call, BcMessage reply)
{
    g_autofree char *text = with_untold(self, reply.text);
    reply.text = text;
    bc_connection_reply(call, &reply);
}

static void announce_recording(Controller *self, GString *text)
{
    if (self->background && self->unclaimed.text)
        g_string_prepend(text, self->unclaimed.text);
    bc_session_recording_commit(self->recording, text);
    bc_session_outcome_clear(&self->unclaimed);
    update_record(self);
    g_string_append_printf(text, "bpfcollect: recording to %s\n",
                           bc_session_recording_path(self->recording));
}

static void finish_recording(Controller *self, int64_t keep_ns, BcConnection *caller)
{
    self->unclaimed = bc_session_recording_finish(self->recording, keep_ns, caller, &self->signals);
    g_clear_pointer(&self->recording, bc_session_recording_free);
    malloc_trim(0);
    update_record(self);
    if (caller || self->background)
        return;
    fputs(self->unclaimed.text, stderr);
    if (self->unclaimed.is_whole && self->unclaimed.prints_stats)
        bc_command_stats((char *[]){"--", self->unclaimed.report, NULL});
}

G_GNUC_PRINTF(3, 4)
static void refuse(Controller *self, BcConnection *call, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *text = g_strconcat("bpfcollect: ", cause, "\n", NULL);
    answer(self, call, (BcMessage){BC_MESSAGE_FAILED, .text = text});
}

static void serve_start(Controller *self, const BcMessage *request, BcConnection *call)
{
    if (self->recording) {
        refuse(self, call, "the session '%s' is already recording, to %s\n  stop it first",
               self->shown_name, bc_session_recording_path(self->recording));
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    self->recording = bc_session_recording_start(&self->subject, request, text, &error);
    if (!self->recording) {
        refuse(self, call, "%s", error->message);
        return;
    }
    announce_recording(self, text);
    answer(self, call, (BcMessage){BC_MESSAGE_DONE, .text = text->str});
}

static void serve_stop(Controller *self, const BcMessage *request, BcConnection *call)
{
    const int64_t keep_ns = self->recording ? request->keep_ns : 0;
    if (self->recording)
        finish_recording(self, keep_ns, call);
    if (!self->unclaimed.text) {
        g_autofree char *option = bc_session_option_text(self->request->session);
        refuse(self, call, "the session '%s' is not recording\n  begin with: bpfcollect start%s",
               self->shown_name, option);
        return;
    }
    BcMessage reply = as_reply(self, &self->unclaimed);
    reply.keep_ns = keep_ns;
    answer(self, call, reply);
    bc_session_outcome_clear(&self->unclaimed);
}

static void serve_request(Controller *self)
{
    g_autoptr(BcConnection) call = NULL;
    g_autoptr(BcMessage) request = bc_listener_take(self->listener, &call);
    if (!request)
        return;
    if (request->kind == BC_MESSAGE_START) {
        serve_start(self, request, call);
    } else if (request->kind == BC_MESSAGE_STOP) {
        serve_stop(self, request, call);
    } else if (request->kind == BC_MESSAGE_SHUTDOWN) {
        self->shutdown = g_steal_pointer(&call);
        self->kill = request->kill;
    } else {
        refuse(self, call, "the session does not know this request");
    }
}

static void stop_for_exit(Controller *self)
{
    if (self->recording && bc_session_recording_stops_on_exit(self->recording))
        finish_recording(self, 0, NULL);
}

/* Ctrl+C reaches the command too, which decides whether it ends: from the terminal, or in the
 * background through us. Any other signal is meant for us. */
static void obey_signals(Controller *self)
{
    BcSignals *signals = &self->signals;
    bc_signals_read(signals, 0);
    if (!signals->stops)
        return;
    const bool is_key = signals->last_stop == SIGINT || signals->last_stop == SIGQUIT;
    if (!is_key || !(signals->came_from_terminal || self->background)) {
        self->ending_signal = signals->last_stop;
        return;
    }
    if (self->background)
        bc_launch_pass_key(self->subject.launch, signals->last_stop);
    self->was_interrupted = true;
    stop_for_exit(self);
    /* Another signal than the key's may have come while the report was finished. */
    if (signals->last_stop == SIGINT || signals->last_stop == SIGQUIT)
        signals->stops = signals->came_from_terminal = 0;
}

/* In the background even a good end is news. */
static void tell_of_exit(const Controller *self)
{
    const BcLaunch *launch = self->subject.launch;
    if (bc_launch_exit_status(launch) || self->background)
        fprintf(stderr, "bpfcollect: the command, process %u, exited with status %d\n",
                bc_launch_pid(launch), bc_launch_exit_status(launch));
}

/* Returns whether the session has anything left to record. */
static bool follow_command(Controller *self)
{
    BcLaunch *launch = self->subject.launch;
    if (!bc_launch_has_exited(launch))
        return true;
    const bool is_news = !self->has_seen_exit;
    self->has_seen_exit = true;
    if (is_news)
        tell_of_exit(self);
    if (self->was_interrupted || bc_launch_tree_has_ended(launch))
        return false;
    if (is_news) {
        stop_for_exit(self);
        fprintf(stderr,
                "bpfcollect: the command has exited; the session lasts while the processes that it "
                "left run, or until `bpfcollect shutdown`\n");
    }
    /* Finishing a report takes in the signals of those that exit meanwhile. */
    return !bc_launch_tree_has_ended(launch);
}

static void serve(Controller *self)
{
    const int fd = bc_listener_fd(self->listener);
    while (!self->shutdown && !self->ending_signal && follow_command(self)) {
        if (self->recording && !bc_session_recording_step(self->recording, fd))
            finish_recording(self, 0, NULL);
        else if (!self->recording && !self->signals.stops)
            poll(&(struct pollfd){fd, POLLIN}, 1, -1);
        obey_signals(self);
        if (!self->ending_signal && follow_command(self))
            serve_request(self);
    }
}

static void end_command(Controller *self, GString *text)
{
    const int signal_numbers[] = {self->request->kill_signal, SIGTERM, SIGKILL, 0};
    const int signal_number =
        self->shutdown || self->ending_signal ? signal_numbers[self->kill] : 0;
    BcLaunch *launch = self->subject.launch;
    if (signal_number) {
        bc_launch_signal_tree(launch, signal_number);
        bc_launch_signal_tree(launch, SIGCONT);
    }
    const int64_t end_us = g_get_monotonic_time() + BC_GRACE_NS / BC_NS_PER_US;
    while (!bc_launch_tree_has_ended(launch)) {
        if (!signal_number || g_get_monotonic_time() > end_us) {
            g_autoptr(GArray) pids = bc_launch_tree(launch);
            if (pids->len)
                g_string_append_printf(text, "bpfcollect: still running: process %u%s\n",
                                       g_array_index(pids, uint32_t, 0),
                                       pids->len > 1 ? " and others" : "");
            return;
        }
        bc_signals_read(&self->signals, CHECK_INTERVAL_NS);
    }
}

/* What nobody has been told of is left for a late `stop` or `start` to find. */
static void leave_registry(Controller *self)
{
    BcMessage record = as_reply(self, &self->unclaimed);
    g_autofree char *text = self->shutdown ? NULL : with_untold(self, record.text);
    record.text = text;
    bc_registry_lock(self->registry, NULL);
    bc_registry_remove(self->registry, self->request->session);
    if (text && *text)
        bc_registry_write(self->registry, &record, NULL);
    g_clear_pointer(&self->listener, bc_listener_free);
    bc_registry_unlock(self->registry);
}

/* Returns the exit status. */
static int end_session(Controller *self)
{
    if (self->recording)
        finish_recording(self, 0, self->shutdown);
    g_autoptr(GString) text = g_string_new(self->shutdown ? self->unclaimed.text : NULL);
    end_command(self, text);
    if (self->ending_signal)
        fprintf(stderr, "bpfcollect: the session was ended by signal %d\n", self->ending_signal);
    if (!self->shutdown)
        fputs(text->str, stderr);
    leave_registry(self);
    if (self->shutdown) {
        BcMessage reply = as_reply(self, &self->unclaimed);
        reply.text = text->str;
        answer(self, self->shutdown, reply);
        return 0;
    }
    return has_failed(&self->unclaimed) ? BC_EXIT_FAILURE : 0;
}

static void warn_of_engine_client(char **argv)
{
    BcClientLine line;
    if (bc_client_line_parse(&line, argv, environ))
        fputs("bpfcollect: warning: a session may record only the engine's client, and not the "
              "program in the container\n"
              "  use bpfcollect profile, or run launch inside the container\n",
              stderr);
}

static bool hold_command(Controller *self, GError **error)
{
    const BcProfileRequest *request = self->request;
    char **argv = (char **)request->command->pdata;
    g_autoptr(BcAccount) account = NULL;
    if (request->run_as && !(account = bc_account_find(request->run_as, error)))
        return false;
    self->subject.command_line = self->command_line = bc_command_line_from_argv(argv);
    self->subject.is_held = true;
    warn_of_engine_client(argv);
    self->subject.launch = bc_launch_new(
        argv, account, self->background ? BC_OUTPUT_DETACHED : BC_OUTPUT_SHOWN, error);
    return self->subject.launch;
}

/* `before` receives what had the name until now. */
static bool enter_registry(Controller *self, BcSession *before, GError **error)
{
    const char *name = self->request->session;
    self->registry = bc_registry_open(error);
    if (!self->registry || !bc_registry_find(self->registry, name, before, error))
        return false;
    if (before->state == BC_SESSION_LIVE)
        return bc_fail(error, BC_ERROR_FAILED,
                       "the session '%s' already has a command, process %d\n"
                       "  name another session with --session, or shut that one down",
                       self->shown_name, (int)before->record->pid);
    if (before->state == BC_SESSION_DEAD)
        bc_session_clear_dead(self->registry, before->record);

    const int fd = bc_registry_listen(self->registry, name, error);
    self->listener = fd < 0 ? NULL : bc_listener_new(fd, self->signals.fd, error);
    if (!self->listener || !write_record(self, error))
        return false;
    bc_registry_unlock(self->registry);
    return true;
}

/* `start` is the request that waited for us, or NULL. */
static bool release_command(Controller *self, const BcMessage *start, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (start) {
        self->recording = bc_session_recording_start(&self->subject, start, text, error);
        if (!self->recording)
            return false;
    }
    bc_signals_read(&self->signals, 0);
    if (self->signals.stops)
        return bc_fail(error, BC_ERROR_CANCELLED, "interrupted before the command was run");
    if (!bc_launch_release(self->subject.launch, error))
        return false;
    self->subject.is_held = false;

    g_autofree char *option = bc_session_option_text(self->request->session);
    if (start)
        announce_recording(self, text);
    else
        g_string_append_printf(
            text, "bpfcollect: launched process %u; to record it, run%s: bpfcollect start%s\n",
            bc_launch_pid(self->subject.launch), self->background ? "" : " in another terminal",
            option);
    fputs(text->str, stderr);
    if (self->background)
        bc_background_detach(self->background);
    return true;
}

static bool begin_session(Controller *self, GError **error)
{
    if (!self->request->shows_output && !(self->background = bc_background_fork(error)))
        return false;
    if (!hold_command(self, error))
        return false;
    if (self->background)
        bc_background_ignore_terminal();
    bc_signals_init(&self->signals);
    g_auto(BcSession) before = {0};
    if (enter_registry(self, &before, error) &&
        release_command(self, before.state == BC_SESSION_WAITING ? before.record : NULL, error))
        return true;
    if (self->listener)
        leave_registry(self);
    return false;
}

int bc_command_launch(char **args)
{
    g_auto(BcProfileRequest) request = {0};
    const BcParsed parsed = bc_profile_request_parse_for(&request, BC_REQUEST_OF_LAUNCH, args);
    if (parsed != BC_PARSED_OK)
        return parsed == BC_PARSED_HELP ? 0 : BC_EXIT_USAGE;

    g_auto(Controller) controller = {
        .request = &request,
        .shown_name = bc_safe_text(request.session),
        .subject.args = args,
    };
    g_autoptr(GError) error = NULL;
    if (!begin_session(&controller, &error)) {
        fprintf(stderr, "bpfcollect: %s\n", error->message);
        return BC_EXIT_FAILURE;
    }
    serve(&controller);
    return end_session(&controller);
}
