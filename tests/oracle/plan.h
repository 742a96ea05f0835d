/* What a seed stands for: one planted cause, and a program of any shape around it. The subject
 * carries the plan out, and the test draws the same plan to record and score it. */
#ifndef TESTS_ORACLE_PLAN_H
#define TESTS_ORACLE_PLAN_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { MAX_PASSES = 5, MAX_FRAMES = 48, MAX_WINDOWS = 2, MAX_WORKERS = 2 };

enum driver { LAVAPIPE, SWIFTSHADER, ZINK, LLVMPIPE, POCL, DRIVER_COUNT };
enum api { VULKAN, OPENGL, OPENCL };
enum cause { GPU, CPU, SLEEP, PRESENT, STALL, LOCK, COMPILE, IN_FLIGHT, CAUSE_COUNT };

/* How GPU work or CPU work is planted. */
enum growth {
    ONE_PART,
    NEAR_EQUAL_PARTS, /* in a hitch, two parts grow */
    MANY_SMALL        /* one part is repeated a hundred times */
};

/* Which thread does a plant that the CPU does. Without a render thread, the first two are one. */
enum actor { RENDERER, MAIN_THREAD, WORKERS };

/* Where in its frame the renderer meets the plant. */
enum position { BEFORE_PASSES, AFTER_FIRST_PASS, AFTER_SUBMIT };

enum sleep { NANOSLEEP, BLOCKED_READ, FRAME_CAP };
enum flushes { FLUSH_AT_END, FLUSH_AFTER_FIRST_PASS, FLUSH_AFTER_EACH_PASS };
enum waiting { WAIT, POLL_AND_SLEEP, POLL_AND_SPIN };
enum detail { DETAIL_SUBMIT, DETAIL_PASS, DETAIL_DRAW };

/* What the program says about its GPU work. */
enum naming {
    NAME_NOTHING,
    NAME_OBJECTS,
    NAME_LABELS,
    NAME_NESTED_LABELS /* objects too, and a label "scene" around all passes but the last */
};

/* What ends a frame. A zone, a label or a call needs --step. */
enum boundary { BY_PRESENT, BY_MARK, BY_ZONE, BY_LABEL, BY_WAIT_CALL, BY_NOTHING };

/* Threads that the frames never wait for. */
enum bystander { NO_BYSTANDER, BUSY_THREAD, SLEEPING_THREAD, RIVAL_THREADS, COMPILING_THREAD };

/* What is planted besides the cause, for `explain` to find where it bears on the verdict, and
 * nowhere else. Without CACHE_MISS, pipelines are made with no cache, and so miss none. */
enum extra {
    SPILLS,
    LOW_OCCUPANCY,
    BARRIERS,
    THROTTLED,
    OUT_OF_MEMORY,
    OTHER_PROCESS,
    CACHE_MISS,
    EXTRA_COUNT
};

/* A pipeline's specialization is its pass's index; or from this on, it is a planted compile's. */
enum { FIRST_PLANTED_VARIANT = 1000000 };

struct plan {
    uint64_t seed;
    enum driver driver;
    enum api api;

    /* The plant. */
    enum cause cause;
    bool is_hitch; /* else it limits every frame */
    unsigned hitch_frame;
    enum growth growth;
    unsigned dearest, runner_up; /* indices of passes, or of CPU zones */
    enum actor actor;
    enum position position;
    enum sleep sleep;
    unsigned turns;    /* of a stall, per frame. 0: one wait for all the frames in flight */
    bool reads_back;   /* a stall does, or in Vulkan waits for a fence; else it waits for idle */
    bool holder_works; /* while it has the lock; else it sleeps */
    bool display_blocks_early; /* from the present before, so perhaps in a draw or an acquire */
    bool extras[EXTRA_COUNT];
    unsigned extra_pass; /* whose shader spills, or has low occupancy */

    /* All else. */
    unsigned frames, frames_in_flight, passes, windows, workers;
    unsigned cap_ms;   /* 0: none */
    bool heavy_gpu;    /* the GPU is busy for nearly half of a frame that something else limits */
    bool scene_change; /* frames are longer from an early one on */
    bool render_thread, main_thread_marks, background_queue, dispatches;
    enum bystander bystander;
    enum flushes flushes;
    enum waiting waiting;
    bool zones;     /* on the CPU */
    bool gpu_zones; /* in place of the API's labels */
    enum naming naming;
    enum boundary boundary;
    enum detail detail;
    bool one_layer, sampled;
};

struct plan plan_draw(uint64_t seed);
void plan_print(const struct plan *plan, FILE *out);

/* The call that waits for a frame's fence. */
const char *plan_wait_call(const struct plan *plan);
const char *plan_stall_call(const struct plan *plan);

extern const char *const driver_names[DRIVER_COUNT], *const cause_names[CAUSE_COUNT];
extern const char *const extra_names[EXTRA_COUNT], *const api_names[], *const detail_names[];
extern const char *const pass_names[MAX_PASSES], *const work_names[MAX_PASSES];

#endif
