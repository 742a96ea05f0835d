/* Traces whose reports are known by construction. Each is written once; the result is its path. */
#ifndef TESTS_REPORT_TRACES_H
#define TESTS_REPORT_TRACES_H

enum trace_kind {
    /* 100 frames of 10 ms: "update" 1 ms, "draw" 6 ms, and passes "shadow" 1 ms and "light" 2 ms.
     * In frame 40, "update" takes 30 ms more. */
    GAME,
    SLOWER_GAME,  /* "light" takes 3 ms */
    CRASHED_GAME, /* it dies in "load level" with "last pass" in flight, and has lost events */
    /* It is killed in "wait for GPU" within "load level", with 300 submits of 30 passes in flight.
     * The first of them was made before the last passes that finished. */
    HUNG_GAME,
    WORDY_GAME, /* every name has WORDY_PREFIX, and the CPU zones have source locations */
    COMPUTE,    /* 20 kernels of 5 ms and no frames; "read input" leaves the GPU idle 50 ms */
    CPU_ONLY,
    EMPTY,
    HOSTILE,    /* every name is HOSTILE_NAME */
    LONG_RUN,   /* 50,000 frames of 1 ms; frame 31,234 takes 40 ms, and holds 30,000 zones */
    HUGE_RUN,   /* the same with 100,000 frames, or in long tests 10 million */
    LONG_NAMES, /* thousands of names of 250 or 2,000 bytes, which need escaping, on 100 threads */
    MANY_NAMES, /* "zone 0" to "zone 4999", ever shorter; but the last is called most often */
    /* 64 threads, "worker 0" and on, each 64 zones deep: "level 0" to "level 63". And a kernel. */
    DEEP_THREADS,
    /* 200,000 fibers with a short zone each. "main" has a short zone early, and a long one last. */
    MANY_FIBERS,
    TWO_SCENES, /* as GAME, but "update" takes 30 ms more in each frame from 61 on, and not before
                 */
    /* 40 frames of 10 ms, bound by a hot GPU. The label "post" holds 7 ms of a shader that spills,
     * named HOSTILE_SHADER, and 3 ms of "sky". Each frame misses a refresh. */
    SHADED_GAME,
    BLUR,        /* one dispatch of the shader "blur" */
    EDITED_BLUR, /* the same on "another device", with other code in that shader */
    TRACE_KIND_COUNT
};

#define WORDY_PREFIX \
    "engine::render::DeferredPipeline<Clustered,std::vector<PointLight,AlignedAllocator<64>>>::"
#define HOSTILE_NAME "</script><!--<script><img src=x>&amp;\"'\\{{DATA}}\x1b[31m\xe2\x80\xae"
#define HOSTILE_SHADER "<img src=x>blur"

const char *trace_of(enum trace_kind kind);

#endif
