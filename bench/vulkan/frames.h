/* What vulkan_frames does, and what it answers. */
#ifndef BENCH_VULKAN_FRAMES_H
#define BENCH_VULKAN_FRAMES_H

enum { FRAME_DRAWS = 1000, FRAME_LABELS = 20, MOST_THREADS = 8, MOST_FRAMES = 1000 };
enum { FRAME_DISPATCHES = 200, FRAME_RUNS = 50 }; /* of the compute variants */

/* CPU time of the program's own threads, in the median frame. */
struct frames_cost {
    double record_ns;
    double total_ns; /* with the submit */
};

#endif
