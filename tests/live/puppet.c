/* live_puppet PIPE: does what each line of the pipe says, up to "end". */
#include <gpuzone/custom_gpu.h>
#include <gpuzone/events.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_frames(long count)
{
    while (count-- > 0) {
        GPUZONE_BEGIN("tick");
        GPUZONE_END();
        gpuzone_frame_mark();
    }
}

/* Such a record spans blocks. */
static void write_long_messages(long count)
{
    static char text[60000];
    memset(text, 'x', sizeof text - 1);
    while (count-- > 0) {
        GPUZONE_MESSAGE(NULL, GPUZONE_SEVERITY_INFO, gpuzone_text(text));
        run_frames(1);
    }
}

/* The GPU zone's timestamps never come. */
static void hang(void)
{
    static gpuzone_queue *queue;
    gpuzone_queue_create(NULL, &queue);
    GPUZONE_QUEUE_BEGIN(queue, 0, "hang");
    gpuzone_queue_end(queue, 1);
    gpuzone_frame_begin("load");
    GPUZONE_BEGIN("hang");
}

static void run_child(long frames, bool crashes)
{
    if (fork() == 0) {
        run_frames(frames);
        if (crashes)
            raise(SIGKILL);
        exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    FILE *orders = argc == 2 ? fopen(argv[1], "re") : NULL;
    /* A child's exit() would else move or refill a buffer that holds later orders. */
    if (!orders || setvbuf(orders, NULL, _IONBF, 0) != 0)
        return 2;
    for (char line[64]; fgets(line, sizeof line, orders) && strcmp(line, "end\n") != 0;) {
        const long count = strtol(line + strcspn(line, " "), NULL, 10);
        if (strstr(line, "frames"))
            run_frames(count);
        else if (strstr(line, "messages"))
            write_long_messages(count);
        else if (strstr(line, "child"))
            run_child(count, strstr(line, "crashing"));
        else if (strstr(line, "crash"))
            raise(SIGKILL);
        else if (strstr(line, "hang"))
            hang();
        if (strstr(line, "flushed"))
            gpuzone_flush();
    }
    return fclose(orders);
}
