/* Submits to a queue of its own, a frame each 5 ms, until the file STOP exists.
 *
 *     gpu_state_program STOP [DEVICE] */
#include <gpuzone/custom_gpu.h>

#include <time.h>
#include <unistd.h>

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv)
{
    const gpuzone_queue_options options = {sizeof options, .name = "queue",
                                           .device = argc > 2 ? argv[2] : "a GPU"};
    gpuzone_queue *queue;
    if (argc < 2 || gpuzone_queue_create(&options, &queue) != GPUZONE_OK)
        return 2;
    do {
        const int64_t start_ns = now_ns();
        gpuzone_queue_clock(queue, (uint64_t)start_ns, start_ns, start_ns);
        GPUZONE_QUEUE_BEGIN(queue, 0, "work");
        gpuzone_queue_end(queue, 1);
        gpuzone_queue_timestamp(queue, 0, (uint64_t)now_ns());
        usleep(5000);
        gpuzone_queue_timestamp(queue, 1, (uint64_t)now_ns());
        gpuzone_frame_mark();
    } while (access(argv[1], F_OK) != 0);
    gpuzone_queue_destroy(queue);
    return 0;
}
