/* Opens a report in the real window at 1920x1080, uses it, and prints a line for each measurement:
 * a name and a number, mostly of milliseconds.
 * Usage: drive-viewer FILE open | count | cold | frames | passes | use SPIKE_NS */
#include "common/model/events.h"
#include "gui/analysis/analysis-pane.h"
#include "gui/app/desktop.h"
#include "gui/app/window.h"
#include "gui/timeline/canvas.h"

#include <locale.h>
#include <stdio.h>
#include <sys/resource.h>

#define ZOOM_STEP 1.25
#define ZOOMS_BETWEEN_PANS 4
#define PAN_FRAMES 10

typedef struct {
    BcWindow *window;
    BcReport *report;
    BcCanvas *canvas;
    BcAnalysisPane *analysis;
    BcViewState *state;
    double frame_start_ms;
    double frame_ms;
    unsigned n_frames;
} Viewer;

static double awake_since_ms, longest_stall_ms;

static double now_ms(void)
{
    return (double)g_get_monotonic_time() / 1000;
}

static void say(const char *name, double value)
{
    printf("%s %.3f\n", name, value);
    fflush(stdout);
}

/* Between two polls the window takes no input. */
static int timed_poll(GPollFD *fds, guint count, int timeout_ms)
{
    longest_stall_ms = MAX(longest_stall_ms, now_ms() - awake_since_ms);
    const int result = g_poll(fds, count, timeout_ms);
    awake_since_ms = now_ms();
    return result;
}

static void start_frame(Viewer *self)
{
    self->frame_start_ms = now_ms();
}

/* A frame ends when the X server has its pixels. */
static void end_frame(Viewer *self)
{
    gdk_display_sync(gdk_display_get_default());
    self->frame_ms = now_ms() - self->frame_start_ms;
    self->n_frames++;
}

static GdkFrameClock *clock_of(const Viewer *self)
{
    return gtk_widget_get_frame_clock(GTK_WIDGET(self->window));
}

static void await_frame(Viewer *self)
{
    gdk_frame_clock_request_phase(clock_of(self), GDK_FRAME_CLOCK_PHASE_PAINT);
    for (const unsigned before = self->n_frames; self->n_frames == before;)
        g_main_context_iteration(NULL, TRUE);
}

static void settle(Viewer *self)
{
    while (!bc_canvas_is_settled(self->canvas) || !bc_analysis_pane_is_settled(self->analysis))
        g_main_context_iteration(NULL, TRUE);
    await_frame(self);
}

static void find_panes(GtkWidget *widget, void *data)
{
    Viewer *self = data;
    if (BC_IS_CANVAS(widget))
        self->canvas = BC_CANVAS(widget);
    else if (BC_IS_ANALYSIS_PANE(widget))
        self->analysis = BC_ANALYSIS_PANE(widget);
    else if (GTK_IS_CONTAINER(widget))
        gtk_container_forall(GTK_CONTAINER(widget), find_panes, self);
}

static void give_up(BcWindow *window, const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static void open_report(Viewer *self, char *path)
{
    /* It starts in the middle of the screen, where its tooltip would cover rows. */
    gdk_device_warp(gdk_seat_get_pointer(gdk_display_get_default_seat(gdk_display_get_default())),
                    gdk_screen_get_default(), 0, 0);
    self->window = bc_window_new(false);
    g_signal_connect(self->window, "failed", G_CALLBACK(give_up), NULL);
    bc_window_open(self->window, (char *[]){path, NULL}, NULL);
    gtk_window_resize(GTK_WINDOW(self->window), 1920, 1080);
    gtk_window_move(GTK_WINDOW(self->window), 0, 0);
    gtk_widget_show(GTK_WIDGET(self->window));
    g_signal_connect_swapped(clock_of(self), "before-paint", G_CALLBACK(start_frame), self);
    g_signal_connect_data(clock_of(self), "after-paint", G_CALLBACK(end_frame), self, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);

    while (!(self->report = bc_page_report(bc_window_current_page(self->window))))
        g_main_context_iteration(NULL, TRUE);
    find_panes(GTK_WIDGET(self->window), self);
    self->state = bc_canvas_state(self->canvas);
    while (!gtk_widget_get_mapped(GTK_WIDGET(self->canvas)) || !bc_canvas_is_settled(self->canvas))
        g_main_context_iteration(NULL, TRUE);
    gdk_display_sync(gdk_display_get_default());
    g_assert(gtk_widget_get_allocated_width(GTK_WIDGET(self->window)) >= 1920);
    say("plot_width", bc_canvas_scene(self->canvas)->plot.width);
    say("usable_at", now_ms());
    settle(self);
    say("settled_at", now_ms());
}

static void count_events(BcReport *report)
{
    uint64_t count = bc_report_info(report)->samples;
    for (size_t i = 0; i < bc_report_count_windows(report); i++) {
        g_autoptr(GArray) openings = NULL;
        g_autoptr(GArray) changes = NULL;
        bc_report_read_states(report, i, &openings, &changes);
        count += changes->len;
    }
    say("events", (double)count);
}

/* A frame's time includes that of the handlers of the move. */
static void move(Viewer *self, const char *name, double zoom, double pan)
{
    const BcSpan view = bc_view_state_view(self->state);
    const double start_ms = now_ms();
    if (pan != 0)
        bc_view_state_pan(self->state, pan);
    else
        bc_view_state_zoom(self->state, zoom, view.start_ns + bc_span_length_ns(view) / 2);
    const double handlers_ms = now_ms() - start_ms;
    await_frame(self);
    say(name, handlers_ms + self->frame_ms);
}

/* Going in it never waits, so workers decode meanwhile. Coming out it pans with all detail. */
static void roam(Viewer *self, const char *name)
{
    bc_view_state_fit_all(self->state);
    settle(self);
    int n_zooms = 0;
    for (; bc_span_length_ns(bc_view_state_view(self->state)) > BC_SHORTEST_VIEW_NS; n_zooms++)
        move(self, name, ZOOM_STEP, 0);
    while (n_zooms--) {
        move(self, name, 1 / ZOOM_STEP, 0);
        if (n_zooms % ZOOMS_BETWEEN_PANS)
            continue;
        settle(self);
        for (int i = 0; i < PAN_FRAMES; i++)
            move(self, name, 1, i < PAN_FRAMES / 2 ? 0.04 : -0.04);
    }
}

static void scroll_to(Viewer *self, int position)
{
    const BcTimelineRow *row = bc_row_list_get(bc_canvas_scene(self->canvas)->rows, position);
    gtk_adjustment_set_value(bc_canvas_scroll(self->canvas), row->top);
}

/* Returns the position of their process. */
static int show_threads(Viewer *self)
{
    size_t count;
    const BcProcess *processes = bc_report_processes(self->report, &count);
    const uint32_t process = count > 1 && processes[1].n_threads > processes[0].n_threads;
    bc_canvas_reveal_thread(self->canvas, processes[process].threads[0]);
    const int position =
        bc_row_list_position(bc_canvas_scene(self->canvas)->rows, BC_ROW_PROCESS, process);
    scroll_to(self, position);
    return position;
}

static void time_settling(Viewer *self, const char *name)
{
    const double start_ms = now_ms();
    await_frame(self);
    settle(self);
    say(name, now_ms() - start_ms);
}

/* What the timeline draws from a pass over all events. */
static void time_passes(Viewer *self)
{
    const int thread = show_threads(self) + 1;
    settle(self);
    bc_canvas_toggle_row(self->canvas, thread);
    time_settling(self, "whole_chart");
    g_autoptr(BcMatches) matches = bc_matches_new(self->report, "e");
    bc_view_state_set_matches(self->state, matches);
    time_settling(self, "whole_search");
}

static void roam_everywhere(Viewer *self)
{
    while (!bc_window_is_settled(self->window))
        g_main_context_iteration(NULL, TRUE);
    BcRowList *rows = bc_canvas_scene(self->canvas)->rows;
    roam(self, bc_row_list_get(rows, 0)->expanded ? "frame_cpus" : "frame_processes");

    /* The first row is that of all CPUs. */
    const char *name = bc_row_list_get(rows, 0)->expanded ? "frame_processes" : "frame_cpus";
    bc_canvas_toggle_row(self->canvas, 0);
    roam(self, name);

    const int position = show_threads(self);
    roam(self, "frame_threads");

    bc_canvas_toggle_row(self->canvas, position + 1);
    roam(self, "frame_chart");
    bc_canvas_toggle_row(self->canvas, position + 1);
    bc_view_state_fit_all(self->state);
    settle(self);
}

static void select_range(Viewer *self, const char *name, double share)
{
    const BcSpan capture = bc_report_info(self->report)->span;
    const double length_ns = (double)bc_span_length_ns(capture);
    const int64_t start_ns = capture.start_ns + (int64_t)(length_ns * (1 - share) * 0.4);
    const double start_ms = now_ms();
    bc_view_state_select_range(self->state,
                               (BcSpan){start_ns, start_ns + (int64_t)(length_ns * share)});
    settle(self);
    say(name, now_ms() - start_ms);
}

static void weigh_by(Viewer *self, BcMeasure measure)
{
    bc_view_state_set_recipe(self->state, &(BcRecipe){measure});
    settle(self);
}

static void select_everything(Viewer *self)
{
    static const char *const measures[] = {"cpu", "waiting", "both"};
    static const double shares[] = {0.99, 0.1, 0.001};
    longest_stall_ms = 0;
    for (BcMeasure measure = 0; measure < G_N_ELEMENTS(measures); measure++) {
        weigh_by(self, measure);
        for (size_t i = 0; i < 3 * G_N_ELEMENTS(shares); i++) {
            const double share = shares[i % G_N_ELEMENTS(shares)];
            g_autofree char *name = g_strdup_printf("select_%s_%g", measures[measure], share);
            select_range(self, name, share * (1 - 0.001 * (double)i));
        }
    }
    say("stall", longest_stall_ms);
    bc_view_state_clear_selection(self->state);
}

static guint hash_column(GdkPixbuf *picture, int x)
{
    guint hash = 0;
    for (int y = 0; y < gdk_pixbuf_get_height(picture); y++) {
        const guint8 *pixel = gdk_pixbuf_read_pixels(picture) +
                              (size_t)y * gdk_pixbuf_get_rowstride(picture) +
                              (size_t)x * gdk_pixbuf_get_n_channels(picture);
        hash = hash * 31 + (pixel[0] << 16 | pixel[1] << 8 | pixel[2]);
    }
    return hash;
}

/* How many pixels of the screen, in the best column at the spike, stand out from the idle row. A
 * column that looks like any other away from the spike, such as a grid line, does not count. */
static void look_for_spike(Viewer *self, int64_t spike_ns)
{
    const int position = bc_canvas_reveal_thread(self->canvas, 0);
    settle(self);
    const BcScene *scene = bc_canvas_scene(self->canvas);
    const BcTimelineRow *row = bc_row_list_get(scene->rows, position);
    g_autoptr(GdkPixbuf) picture =
        gdk_pixbuf_get_from_window(gtk_widget_get_window(GTK_WIDGET(self->canvas)), scene->plot.x,
                                   bc_scene_row_y(scene, row), scene->plot.width, row->height);
    /* Zoomed out, the spike is spread over its window. */
    size_t window, end;
    bc_report_find_windows(self->report, (BcSpan){spike_ns, spike_ns + 1}, &window, &end);
    const BcSpan span = bc_report_window(self->report, window).span;
    const int near = bc_scene_x_of(scene, span.end_ns) - bc_scene_x_of(scene, span.start_ns) + 3;
    const int spike_x = bc_scene_x_of(scene, spike_ns) - scene->plot.x, idle = 2 * near;
    const size_t pixel_bytes = gdk_pixbuf_get_n_channels(picture);
    int most = 0;
    for (int x = spike_x - near; x <= spike_x + near; x++) {
        bool is_unique = true;
        for (int other = 0; other < scene->plot.width; other++)
            is_unique &= ABS(other - spike_x) <= near ||
                         hash_column(picture, other) != hash_column(picture, x);
        int count = 0;
        for (size_t y = 0; is_unique && y < (size_t)row->height; y++) {
            const guint8 *line =
                gdk_pixbuf_read_pixels(picture) + y * gdk_pixbuf_get_rowstride(picture);
            const guint8 *own = line + x * pixel_bytes,
                         *plain = line + (spike_x + idle) * pixel_bytes;
            count += ABS(own[0] - plain[0]) + ABS(own[1] - plain[1]) + ABS(own[2] - plain[2]) > 150;
        }
        most = MAX(most, count);
    }
    say("spike_pixels", most);
}

int main(int argc, char **argv)
{
    setlocale(LC_ALL, "");
    setlocale(LC_NUMERIC, "C");
    g_autoptr(GError) error = NULL;
    if (argc < 3 || !bc_desktop_join(&error))
        give_up(NULL, error ? error->message : "usage: drive-viewer FILE MODE [SPIKE_NS]");
    awake_since_ms = now_ms();
    g_main_context_set_poll_func(NULL, timed_poll);
    Viewer viewer = {0};
    open_report(&viewer, argv[1]);

    if (g_str_equal(argv[2], "count")) {
        count_events(viewer.report);
    } else if (g_str_equal(argv[2], "cold")) {
        const double start_ms = now_ms();
        weigh_by(&viewer, BC_MEASURE_WAITING);
        say("first_waiting", now_ms() - start_ms);
    } else if (g_str_equal(argv[2], "frames")) {
        roam_everywhere(&viewer);
    } else if (g_str_equal(argv[2], "passes")) {
        while (!bc_window_is_settled(viewer.window))
            g_main_context_iteration(NULL, TRUE);
        time_passes(&viewer);
    } else if (g_str_equal(argv[2], "use")) {
        roam_everywhere(&viewer);
        select_everything(&viewer);
        if (argc > 3)
            look_for_spike(&viewer, g_ascii_strtoll(argv[3], NULL, 10));
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    say("peak_mb", (double)usage.ru_maxrss * 1024 / 1e6);
    return 0;
}
