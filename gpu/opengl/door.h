/* What the layer tells the engine. The layer loads the library late and by hand, so it gets a table
 * and not symbols. This changes with every version. */
#ifndef GPUZONE_GPU_OPENGL_DOOR_H
#define GPUZONE_GPU_OPENGL_DOOR_H

#include "format/marks.h"

#include <gpuzone/gpuzone.h>
#include <stdbool.h>
#include <stddef.h>

typedef void (*gl_function)(void);

/* A context as EGL or GLX knows it. */
struct gl_identity {
    const struct gl_system *system;
    void *display;
    void *handle;
};

struct gl_system {
    gl_function (*function)(const char *name); /* its GetProcAddress */
    void *(*current)(void);
    /* Runs `use` with a context that is current nowhere made current, if that is safe. May be NULL.
     * The caller's own binding is unchanged. */
    void (*borrow)(struct gl_identity context, bool at_exit, void (*use)(void *), void *argument);
    bool borrows_only_from_mesa;
};

#define WORK_BIT(scope) (1u << (scope))

/* The part of a context that the layer uses, so that most draws need no call. */
struct gl_watch {
    unsigned wanted_work;     /* a WORK_BIT for each scope whose next command matters */
    bool may_wait_for_window; /* the next draw, clear or blit needs first_draw_begin() */
    bool awaits_first_work; /* since a flush: the next upload or copy needs untimed_work_begin() */
    bool has_disjoint_flag;
    bool has_new_work;  /* since the last stamp: a draw, upload, copy or the like */
    bool may_have_work; /* likewise: a swap or a map, for which the GPU copies or not */
};

#define GL_COMMAND_MAX_ARGUMENTS 3

struct gl_command {
    const char *name;
    enum mark_scope scope;
    bool uses_framebuffer; /* the one that is bound for drawing */
    const char *keys[GL_COMMAND_MAX_ARGUMENTS];
};

/* Calls that the engine wants to hear of, before or after they are passed on. */
enum gl_call {
    GL_CALL_FLUSH,
    GL_CALL_FINISH,
    GL_CALL_SWAP,
    GL_CALL_IDLE_SWAP, /* of a surface with no back buffer to show: it flushes nothing */
    GL_CALL_READ_PIXELS,
    /* These flush or not, as the driver needs. The last does not end a pass. */
    GL_CALL_READ_BACK, /* of a texture or a buffer */
    GL_CALL_WAIT,
    GL_CALL_ACCESS, /* of a fence, a query or a buffer: there may be one for each draw */
};

/* Stretches in which no timestamp may be issued. */
enum gl_bracket { GL_BRACKET_PRIMITIVE, GL_BRACKET_LIST, GL_BRACKET_EXECUTED_LIST };

enum gl_window_use {
    GL_WINDOW_IF_BOUND, /* by a command on the framebuffers that are bound */
    GL_WINDOW_BY_NAME, /* by one that names the default framebuffer, or asks for its buffer's age */
};

/* A gl_watch is always that of the calling thread's current context. */
struct gl_door {
    /* Around any call that binds a context, which the engine may have borrowed. */
    void (*change_begin)(void);
    void (*change_end)(void);
    /* After a context was made current. NULL if it cannot be traced, or if another layer has
     * entered it already. */
    struct gl_watch *(*enter)(struct gl_identity context, bool has_surface);
    /* Before it stops being current. */
    void (*leave)(struct gl_watch *watch);
    /* Before it is destroyed; with a NULL handle, every context of the display. */
    void (*destroy)(struct gl_identity context);
    /* A new context has the handle, so one that had it is gone. */
    void (*created)(struct gl_identity context);
    /* Its driver is going, and is not to be called. `watch` is NULL unless it is of that driver. */
    void (*unloaded)(const struct gl_system *system, struct gl_watch *watch);

    uint64_t (*cpu_zone_begin)(gpuzone_site *site);
    void (*cpu_zone_end)(uint64_t start_ticks);

    void (*before_call)(struct gl_watch *watch, enum gl_call call);
    void (*after_call)(struct gl_watch *watch, enum gl_call call);

    /* After a swap, which needs no context: `watch` may be NULL. */
    void (*window_swapped)(struct gl_watch *watch, uint64_t window);
    /* Before and after the context is made current with another window. */
    void (*window_changing)(struct gl_watch *watch);
    void (*window_changed)(struct gl_watch *watch);
    void (*window_destroyed)(uint64_t window);

    /* Before a call that may be the first since a swap to need the window's next buffer. Returns
     * the start of a CPU zone, or 0. */
    uint64_t (*first_draw_begin)(struct gl_watch *watch, enum gl_window_use use);

    /* After a call that asks, without blocking, whether a fence is signalled. */
    void (*fence_polled)(uint64_t fence, bool is_signalled);

    /* Within the call that makes a fence, and one that finds it signalled. */
    void (*fence_made)(struct gl_watch *watch, const void *fence);
    void (*fence_signalled)(struct gl_watch *watch, const void *fence);

    /* Returns whether work_end() must follow the command. */
    bool (*work_begin)(struct gl_watch *watch, const struct gl_command *command,
                       const uint64_t *values);
    void (*work_end)(struct gl_watch *watch, const struct gl_command *command);
    void (*untimed_work_begin)(struct gl_watch *watch);

    void (*bracket_open)(struct gl_watch *watch, enum gl_bracket bracket);
    void (*bracket_close)(struct gl_watch *watch, enum gl_bracket bracket);
    void (*list_called)(struct gl_watch *watch);

    /* A negative length: the text ends in a zero. */
    void (*group_push)(struct gl_watch *watch, enum mark_scope scope, const char *text, int length);
    void (*group_pop)(struct gl_watch *watch, enum mark_scope scope);

    void (*framebuffer_bound)(struct gl_watch *watch, unsigned framebuffer);
    void (*read_framebuffer_bound)(struct gl_watch *watch, unsigned framebuffer);
    void (*framebuffer_deleted)(struct gl_watch *watch, unsigned framebuffer);
    void (*framebuffer_labelled)(struct gl_watch *watch, unsigned framebuffer, const char *text,
                                 int length);

    bool (*query_is_ours)(struct gl_watch *watch, unsigned name);
    /* Before the program uses a name. */
    void (*query_claim)(struct gl_watch *watch, unsigned name);

    /* Given the disjoint flag that the driver gave, returns the one that the program is due. */
    bool (*disjoint_read)(struct gl_watch *watch, bool flag);
};

/* NULL if the layer is to stay off, or is of another version. */
GPUZONE_EXPORT_ const struct gl_door *gpuzone_private_opengl_door(const char *version);

#endif
