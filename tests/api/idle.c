/* `idle lock|threads`: uses the API while recording is off. */
#include <gpuzone/events.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define NOBODY 65534

static void *use(void *unused)
{
    GPUZONE_SCOPE("zone");
    gpuzone_thread_name("thread");
    gpuzone_info("key", "value");
    gpuzone_counter_define("counter", "ms", 0, GPUZONE_PLOT_LINE);
    GPUZONE_INSTANT(gpuzone_category_get("category"), "instant", gpuzone_stack(4));
    gpuzone_fiber_enter(1, "fiber", NULL);
    gpuzone_frame_mark();
    gpuzone_fiber_leave();
    return unused;
}

/* Within Linux's default limit, which root could pass. */
static int lock_memory(void)
{
    const rlim_t limit = 8 << 20;
    use(NULL);
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit, limit}) != 0 ||
        (getuid() == 0 && setuid(NOBODY) != 0) || mlockall(MCL_CURRENT | MCL_FUTURE) != 0) {
        perror("locking");
        return 1;
    }
    return 0;
}

static long mapped_pages_after(int threads)
{
    for (pthread_t thread; threads-- && pthread_create(&thread, NULL, use, NULL) == 0;)
        pthread_join(thread, NULL);
    char text[32] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(text, sizeof text, file))
        exit(2);
    fclose(file);
    return strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "lock") == 0)
        return lock_memory();
    const long before = mapped_pages_after(2);
    return mapped_pages_after(1000) != before;
}
