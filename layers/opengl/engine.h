/* Loading the engine, following which context is current, and the macros by which hooks report to
 * the engine. */
#ifndef GPUZONE_LAYERS_OPENGL_ENGINE_H
#define GPUZONE_LAYERS_OPENGL_ENGINE_H

#include "layers/opengl/hooks.h"

#include <pthread.h>

/* The state of the calling thread's context, or NULL if it has none that is traced. While it has
 * one, `engine` is set. */
extern THREAD_LOCAL struct gl_hook_state *thread_state;
extern const struct gl_engine *_Atomic engine;

/* False if tracing is disabled, so that programs may as well have the real functions. */
bool engine_may_load(void);

/* One vendor's EGL or GLX. */
struct gl_driver {
    struct gl_system system; /* first, so that a cast leads back from it */
    unsigned slot;
    atomic_bool is_traced_below; /* by our other library of hooks, which then does the work */
    gl_function make_current;    /* libEGL's own two, where the hooks lie behind it */
    gl_function release_thread;
};

extern struct gl_driver egl_drivers[SLOT_COUNT], glx_drivers[SLOT_COUNT];

static inline bool is_traced(const struct gl_system *system)
{
    return engine && !((const struct gl_driver *)system)->is_traced_below;
}

struct gl_binding {
    struct gl_identity context; /* a NULL handle: none */
    uint64_t surface;           /* the one for drawing; 0: none */
};

/* Around a call that is to change the thread's binding. Neither changes the outcome that EGL
 * reports for a call that failed. */
void binding_before(struct gl_binding wanted);
void binding_after(struct gl_binding wanted, bool succeeded);

/* Whether `wanted` has a surface, and is not the thread's binding already. */
bool binds_a_surface(struct gl_binding wanted);

/* The thread's context, as the hooks have seen it, or NULL. */
const struct gl_identity *bound_context(void);

/* Starts a thread that has all signals blocked. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* The engine's wish to run `use` with a released context made current. */
struct borrow_request {
    struct gl_identity context;
    void (*use)(void *);
    void *argument;
};

/* Both wait for `run`, which must call borrow_begin() first. Its bindings are then not followed. */
void borrow_on_new_thread(void *(*run)(void *), struct borrow_request *request);
void borrow_here(void *(*run)(void *), struct borrow_request *request);
const struct gl_driver *borrow_begin(const struct borrow_request *request);

/* A display's contexts end with it, even one that is current. */
void display_closing(const struct gl_system *system, void *display);
/* The driver can no longer be called. */
void driver_unloading(const struct gl_driver *driver);

void context_destroying(struct gl_identity context);
/* `share` is the context whose objects it shares, or NULL. */
void context_created(struct gl_identity context, void *share);
void window_destroying(uint64_t window);

/* Whether the thread's context draws into that window. */
bool window_is_current(uint64_t window);

/* The macros below use the variable `state`. A hook reads it once, since each read of thread-local
 * data is a call. */
#define READ_STATE() __attribute__((unused)) struct gl_hook_state *const state = thread_state

#define REPORT(function, ...) (state ? engine->function(state, __VA_ARGS__) : (void)0)

/* Runs the statement, in a CPU zone if the condition holds, which must imply an engine. */
#define TIMED_IF(condition, name, statement)                                          \
    do {                                                                              \
        static gpuzone_site site = {name, NULL, NULL, 0, 0};                          \
        const uint64_t start_ticks = (condition) ? engine->cpu_zone_begin(&site) : 0; \
        statement;                                                                    \
        if (start_ticks)                                                              \
            engine->cpu_zone_end(start_ticks);                                        \
    } while (0)

/* Runs the statement, in a CPU zone if the thread's context is traced. */
#define TIMED(name, statement) TIMED_IF(state, name, statement)

/* The same, and tells the engine what `call` it is: before, and again if it has `succeeded`. */
#define REPORTED(name, call, statement, succeeded) \
    do {                                           \
        REPORT(before_call, call);                 \
        TIMED(name, statement);                    \
        if (succeeded)                             \
            REPORT(after_call, call);              \
    } while (0)

/* The same for a swap of `window`, which ends a frame, and is afterwards told as `outcome`. */
#define SWAPPED(system, name, window, call, statement, succeeded, outcome) \
    do {                                                                   \
        REPORT(before_call, call);                                         \
        TIMED(name, statement);                                            \
        if (is_traced(system) && (succeeded)) {                            \
            engine->window_swapped(state, window);                         \
            REPORT(after_call, outcome);                                   \
        }                                                                  \
    } while (0)

/* Runs the statement, in a CPU zone if it `may_wait` for the window's next buffer. */
#define FIRST_DRAW(may_wait, use, statement)                                \
    do {                                                                    \
        const uint64_t first_draw_ticks =                                   \
            state && (may_wait) ? engine->first_draw_begin(state, use) : 0; \
        statement;                                                          \
        if (first_draw_ticks)                                               \
            engine->cpu_zone_end(first_draw_ticks);                         \
    } while (0)

/* Runs a statement that sets `result` and is to make `wanted` the binding. Binding a window may
 * wait for the display, so that gets a CPU zone. */
#define BOUND(name, wanted, result, statement)                                               \
    do {                                                                                     \
        const bool is_timed = is_traced((wanted).context.system) && binds_a_surface(wanted); \
        binding_before(wanted);                                                              \
        TIMED_IF(is_timed, name, statement);                                                 \
        binding_after(wanted, result);                                                       \
    } while (0)

/* Tells the engine of a call that gets no CPU zone. */
#define MAY_FLUSH(statement)                 \
    do {                                     \
        REPORT(before_call, GL_CALL_ACCESS); \
        statement;                           \
        REPORT(after_call, GL_CALL_ACCESS);  \
    } while (0)

#endif
