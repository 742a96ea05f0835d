/* A program for the page to watch. It plays frames until its input ends, and answers each line of
 * that with "done". The line "hitch" makes one frame long, "stand" plays no more until the next
 * line, "lose" makes an event that cannot be recorded, "errand" runs a short thread, "restart" runs
 * it anew by exec, and "crash" kills it within a zone. */
#include <gpuzone/events.h>
#include <gpuzone/gpuzone.h>

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { WORK_MS = 1, REST_MS = 9, HITCH_MS = 300 };

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static void work(double ms)
{
    for (double end = now_ms() + ms; now_ms() < end;)
        continue;
}

static void *run_errand(void *unused)
{
    GPUZONE_SCOPE("errand");
    return unused;
}

int main(int argc, char **argv)
{
    (void)argc;
    setvbuf(stdin, NULL, _IONBF, 0); /* a buffer would hide lines from poll */
    struct pollfd input = {.fd = 0, .events = POLLIN};
    char order[32] = "";
    for (;;) {
        const bool has_order = poll(&input, 1, strcmp(order, "stand\n") == 0 ? -1 : REST_MS) > 0;
        if (has_order && !fgets(order, sizeof order, stdin))
            return 0;
        if (has_order && strcmp(order, "crash\n") == 0) {
            GPUZONE_BEGIN("save game");
            raise(SIGKILL);
        }
        if (has_order && strcmp(order, "lose\n") == 0)
            GPUZONE_COUNTER(NULL, gpuzone_double("speed", NAN));
        pthread_t thread;
        if (has_order && strcmp(order, "errand\n") == 0 &&
            pthread_create(&thread, NULL, run_errand, NULL) == 0)
            pthread_join(thread, NULL);
        GPUZONE_BEGIN("update");
        work(WORK_MS);
        GPUZONE_END();
        if (has_order && strcmp(order, "hitch\n") == 0) {
            GPUZONE_BEGIN("load level");
            work(HITCH_MS);
            GPUZONE_END();
        }
        gpuzone_frame_mark();
        if (has_order) {
            puts("done");
            fflush(stdout);
        }
        if (has_order && strcmp(order, "restart\n") == 0)
            return execv(argv[0], argv);
    }
}
