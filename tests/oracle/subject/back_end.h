/* What the loop needs of a graphics API. Only the renderer calls these, but where it says
 * otherwise. A back end times each pass itself, and reads no time before finish(), since reading
 * can wait. */
#ifndef TESTS_ORACLE_SUBJECT_BACK_END_H
#define TESTS_ORACLE_SUBJECT_BACK_END_H

#include "tests/oracle/subject/ledger.h"

enum { MAX_TIMED_PASSES = 1024 };

struct pass {
    unsigned index; /* into pass_names */
    unsigned frame;
    uint32_t rounds; /* of the shader's loop; llvmpipe ends any loop after 65,535 */
    unsigned repeats;
};

struct back_end {
    void (*open)(void);
    /* Runs nothing more. */
    void (*close)(void);

    void (*label_begin)(const char *name);
    void (*label_end)(void);
    void (*pass)(struct pass pass);
    /* A barrier that holds the queue for at least that long. Only Vulkan has it. */
    void (*barrier)(unsigned frame, int64_t ns);
    void (*flush)(void);
    /* Flushes, with a fence for that frame. */
    void (*fence)(unsigned frame);
    bool (*is_done)(unsigned frame);
    void (*wait)(unsigned frame);
    /* Makes plan_stall_call(), and returns when that call began: after any submit that it needs. */
    int64_t (*stall)(void);
    /* Waits for all passes, and adds to the ledger those that it lacks. Never plan_wait_call(). */
    void (*finish)(void);

    void (*window_draw)(unsigned window);
    void (*window_present)(unsigned window);

    /* One pipeline or program. Any thread, but in OpenGL. With a frame, the calls are planted. */
    void (*compile)(const unsigned *frame);
    /* One job on the background queue, and a wait for it. The background thread calls it. */
    void (*background_job)(uint32_t rounds);
};

extern const struct back_end vulkan_back_end, opengl_back_end, opencl_back_end;

/* Set before any thread starts. */
extern const struct back_end *back_end;

static inline bool names_objects(void)
{
    return plan.naming == NAME_OBJECTS || plan.naming == NAME_NESTED_LABELS;
}

#endif
