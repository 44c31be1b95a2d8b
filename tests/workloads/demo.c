/* The program that ./quickstart records: two seconds of a small video pipeline.
 *
 *     camera -> filter-1, filter-2 -> encoder
 *
 * The camera delivers frames in bursts, and the filters contend for one mutex, so the timeline has
 * threads that run, wait for a CPU, wait for each other and sleep. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    WIDTH = 640,
    HEIGHT = 480,
    PIXELS = WIDTH * HEIGHT,
    QUEUE_SIZE = 4,
    BURST_FRAMES = 12,
    DURATION_MS = 2000,
};

typedef struct {
    uint8_t pixels[PIXELS];
} Frame;

/* A bounded queue. A null frame tells one reader to stop. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Frame *frames[QUEUE_SIZE];
    unsigned pushed, popped;
} Queue;

static Queue captured = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
static Queue filtered = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static pthread_mutex_t histogram_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t histogram[256];

static void queue_push(Queue *queue, Frame *frame)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->pushed - queue->popped == QUEUE_SIZE)
        pthread_cond_wait(&queue->changed, &queue->lock);
    queue->frames[queue->pushed++ % QUEUE_SIZE] = frame;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

static Frame *queue_pop(Queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->pushed == queue->popped)
        pthread_cond_wait(&queue->changed, &queue->lock);
    Frame *frame = queue->frames[queue->popped++ % QUEUE_SIZE];
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return frame;
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static Frame *capture_frame(int sensor)
{
    Frame *frame = calloc(1, sizeof *frame);
    if (!frame || read(sensor, frame->pixels, PIXELS) < 0)
        err(1, "cannot capture a frame");
    return frame;
}

static void *run_camera(void *unused)
{
    int sensor = open("/dev/urandom", O_RDONLY);
    if (sensor < 0)
        err(1, "cannot open /dev/urandom");
    int64_t end_ms = now_ms() + DURATION_MS;
    for (int count = 1; now_ms() < end_ms; count++) {
        queue_push(&captured, capture_frame(sensor));
        usleep(count % BURST_FRAMES ? 6000 : 150000);
    }
    close(sensor);
    return NULL;
}

static void blur_rows(uint8_t *pixels)
{
    for (int i = 1; i < PIXELS - 1; i++)
        pixels[i] = (pixels[i - 1] + 2 * pixels[i] + pixels[i + 1]) / 4;
}

static void blur_columns(uint8_t *pixels)
{
    for (int x = 0; x < WIDTH; x++)
        for (int i = WIDTH + x; i < PIXELS - WIDTH; i += WIDTH)
            pixels[i] = (pixels[i - WIDTH] + 2 * pixels[i] + pixels[i + WIDTH]) / 4;
}

static void reduce_noise(Frame *frame)
{
    for (int pass = 0; pass < 3; pass++) {
        blur_rows(frame->pixels);
        blur_columns(frame->pixels);
    }
}

static void detect_edges(Frame *frame)
{
    uint8_t *pixels = frame->pixels;
    for (int i = 0; i < PIXELS - WIDTH; i++)
        pixels[i] = abs(pixels[i] - pixels[i + 1]) + abs(pixels[i] - pixels[i + WIDTH]);
}

static void update_histogram(const Frame *frame)
{
    pthread_mutex_lock(&histogram_lock);
    for (int i = 0; i < PIXELS; i++)
        histogram[frame->pixels[i]]++;
    pthread_mutex_unlock(&histogram_lock);
}

static void filter_frame(Frame *frame)
{
    reduce_noise(frame);
    detect_edges(frame);
    update_histogram(frame);
}

static void *run_filter(void *unused)
{
    for (Frame *frame; (frame = queue_pop(&captured));) {
        filter_frame(frame);
        queue_push(&filtered, frame);
    }
    return NULL;
}

static void encode_differences(Frame *frame)
{
    for (int i = PIXELS - 1; i > 0; i--)
        frame->pixels[i] -= frame->pixels[i - 1];
}

static uint32_t checksum_frame(const Frame *frame)
{
    uint32_t sum = 0;
    for (int i = 0; i < PIXELS; i++)
        sum = sum * 31 + frame->pixels[i];
    return sum;
}

static void write_frame(int file, const Frame *frame)
{
    uint32_t checksum = checksum_frame(frame);
    if (pwrite(file, frame->pixels, PIXELS, 0) < 0 ||
        pwrite(file, &checksum, sizeof checksum, PIXELS) < 0 || fdatasync(file) != 0)
        err(1, "cannot write a frame");
}

static void *run_encoder(void *unused)
{
    FILE *file = tmpfile();
    if (!file)
        err(1, "cannot make a temporary file");
    for (Frame *frame; (frame = queue_pop(&filtered));) {
        encode_differences(frame);
        write_frame(fileno(file), frame);
        free(frame);
    }
    fclose(file);
    return NULL;
}

static pthread_t start_thread(const char *name, void *(*run)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, NULL) != 0)
        errx(1, "cannot start the thread %s", name);
    pthread_setname_np(thread, name);
    return thread;
}

int main(void)
{
    pthread_t camera = start_thread("camera", run_camera);
    pthread_t first_filter = start_thread("filter-1", run_filter);
    pthread_t second_filter = start_thread("filter-2", run_filter);
    pthread_t encoder = start_thread("encoder", run_encoder);

    pthread_join(camera, NULL);
    queue_push(&captured, NULL);
    queue_push(&captured, NULL);
    pthread_join(first_filter, NULL);
    pthread_join(second_filter, NULL);
    queue_push(&filtered, NULL);
    pthread_join(encoder, NULL);

    printf("demo: encoded %u frames\n", filtered.popped - 1);
    return 0;
}
