/* The layer's side of the door: loading the engine, and following which context is current. */
#ifndef GPUZONE_LAYERS_OPENGL_ENGINE_H
#define GPUZONE_LAYERS_OPENGL_ENGINE_H

#include "layers/opengl/hooks.h"

#include <pthread.h>

/* The calling thread's context, or NULL if it has none that is traced. With one, there is a door.
 */
extern THREAD_LOCAL struct gl_watch *thread_watch;
extern const struct gl_door *_Atomic door;

/* False if tracing is disabled, so that programs may as well have the real functions. */
bool engine_may_load(void);

/* EGL or GLX, in one slot. */
struct driver {
    struct gl_system system; /* first, so that the engine's pointer is ours */
    unsigned slot;
    atomic_bool is_traced_below; /* by another of our libraries, which is left to it */
    gl_function make_current;    /* libEGL's own two, where the hooks lie behind it */
    gl_function release_thread;
};

extern struct driver egl_drivers[SLOT_COUNT], glx_drivers[SLOT_COUNT];

static inline bool is_traced(const struct gl_system *system)
{
    return door && !((const struct driver *)system)->is_traced_below;
}

struct binding {
    struct gl_identity context; /* a NULL handle: none */
    uint64_t surface;           /* the one for drawing; 0: none */
};

/* Around a call that is to change the thread's binding. Neither changes the outcome that EGL
 * reports for a call that failed. */
void binding_before(struct binding wanted);
void binding_after(struct binding wanted, bool succeeded);

/* Whether it has a surface, and is not the thread's binding already. */
bool binds_a_surface(struct binding wanted);

/* The thread's context, as the hooks have seen it, or NULL. */
const struct gl_identity *bound_context(void);

/* With all signals blocked. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* A context that the engine has made current for a moment. */
struct loan {
    struct gl_identity context;
    void (*use)(void *);
    void *argument;
};

/* Both wait for `run`, which must call loan_begin() first. Its bindings are then not followed. */
void loan_run_on_new_thread(void *(*run)(void *), struct loan *loan);
void loan_run_here(void *(*run)(void *), struct loan *loan);
const struct driver *loan_begin(const struct loan *loan);

/* Its contexts end with it, even one that is current. */
void display_closing(const struct gl_system *system, void *display);
/* The driver can no longer be called. */
void driver_unloading(const struct driver *driver);

void context_destroying(struct gl_identity context);
void context_created(struct gl_identity context);
void window_destroying(uint64_t window);

/* Whether the thread's context draws into it. */
bool window_is_current(uint64_t window);

/* The macros below use `watch`. A hook reads it once, since each reading is a call. */
#define READ_WATCH() __attribute__((unused)) struct gl_watch *const watch = thread_watch

#define TELL(function, ...) (watch ? door->function(watch, __VA_ARGS__) : (void)0)

/* Runs the statement, in a CPU zone if the condition holds, which must imply a door. */
#define TIMED_IF(condition, name, statement)                                        \
    do {                                                                            \
        static gpuzone_site site = {name, NULL, NULL, 0, 0};                        \
        const uint64_t start_ticks = (condition) ? door->cpu_zone_begin(&site) : 0; \
        statement;                                                                  \
        if (start_ticks)                                                            \
            door->cpu_zone_end(start_ticks);                                        \
    } while (0)

/* Runs the statement, in a CPU zone if the thread's context is traced. */
#define TIMED(name, statement) TIMED_IF(watch, name, statement)

/* The same, and tells the engine what `call` it is: before, and again if it has `succeeded`. */
#define ANNOUNCED(name, call, statement, succeeded) \
    do {                                            \
        TELL(before_call, call);                    \
        TIMED(name, statement);                     \
        if (succeeded)                              \
            TELL(after_call, call);                 \
    } while (0)

/* The same for a swap of `window`, which ends a frame, and is afterwards told as `outcome`. */
#define SWAPPED(system, name, window, call, statement, succeeded, outcome) \
    do {                                                                   \
        TELL(before_call, call);                                           \
        TIMED(name, statement);                                            \
        if (is_traced(system) && (succeeded)) {                            \
            door->window_swapped(watch, window);                           \
            TELL(after_call, outcome);                                     \
        }                                                                  \
    } while (0)

/* Runs the statement, in a CPU zone if it `may_wait` for the window's next buffer. */
#define FIRST_DRAW(may_wait, use, statement)                              \
    do {                                                                  \
        const uint64_t first_draw_ticks =                                 \
            watch && (may_wait) ? door->first_draw_begin(watch, use) : 0; \
        statement;                                                        \
        if (first_draw_ticks)                                             \
            door->cpu_zone_end(first_draw_ticks);                         \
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
#define MAY_FLUSH(statement)                          \
    do {                                              \
        if (watch)                                    \
            door->before_call(watch, GL_CALL_ACCESS); \
        statement;                                    \
        if (watch)                                    \
            door->after_call(watch, GL_CALL_ACCESS);  \
    } while (0)

#endif
