/* What the layer reports to the engine. The layer opens the library only once a context is current,
 * so it gets a table of functions and not symbols. This changes with every version. */
#ifndef GPUZONE_GPU_OPENGL_LAYER_INTERFACE_H
#define GPUZONE_GPU_OPENGL_LAYER_INTERFACE_H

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

/* EGL or GLX. */
struct gl_system {
    gl_function (*function)(const char *name); /* its GetProcAddress */
    void *(*current)(void);
    /* Borrows a context that is current nowhere: runs `use` with it made current, if that is safe.
     * The caller's own binding is unchanged. May be NULL. */
    void (*borrow)(struct gl_identity context, bool at_exit, void (*use)(void *), void *argument);
    bool borrows_only_from_mesa;
};

#define WORK_BIT(scope) (1u << (scope))

/* What the hooks read and write of a context's state, so that most draws need no call of the
 * engine. */
struct gl_hook_state {
    unsigned wanted_work;     /* a WORK_BIT for each scope whose next command matters */
    bool may_wait_for_window; /* the next draw, clear or blit needs first_draw_begin() */
    bool awaits_first_work; /* since a flush: the next upload or copy needs untimed_work_begin() */
    bool has_disjoint_flag;
    bool has_new_work;   /* since the last stamp: a draw, upload, copy or the like */
    bool may_have_work;  /* likewise: a swap or a map, for which the GPU copies or not */
    bool skips_counting; /* commands go into a display list, or are part of a glBegin() */
    uint64_t work_counts[SCOPE_COUNT]; /* the commands so far */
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
    /* The next three flush or not, as the driver needs. An access does not end a pass. */
    GL_CALL_READ_BACK, /* of a texture or a buffer */
    GL_CALL_WAIT,
    GL_CALL_ACCESS, /* of a fence, a query or a buffer: there may be one for each draw */
};

/* Pairs of calls between which no timestamp may be issued: glBegin() and glEnd(), or glNewList()
 * and glEndList(). */
enum gl_block { GL_BLOCK_PRIMITIVE, GL_BLOCK_LIST, GL_BLOCK_EXECUTED_LIST };

enum gl_window_use {
    GL_WINDOW_IF_BOUND, /* by a command on the framebuffers that are bound */
    GL_WINDOW_BY_NAME, /* by one that names the default framebuffer, or asks for its buffer's age */
};

/* A call that compiles, or waits for a compile. */
struct gl_compile {
    int64_t start_ns, duration_ns;
    bool has_zone; /* which is still open */
};

/* As glShaderSource() takes it. */
struct gl_source {
    int count;
    const char *const *strings;
    const int *lengths;
};

struct gl_specialization {
    const char *entry_point;
    unsigned count;
    const unsigned *ids, *values;
};

/* A framebuffer: the one bound to a target, or else by its name. */
struct gl_target {
    unsigned target, name;
};

/* In these two, what a call does not take is 0. */

struct gl_image_call {
    unsigned target, unit, name;
    int level;
    unsigned format;
    int width, height, samples;
};

struct gl_attach_call {
    unsigned attachment, image_target, image;
    int level, layer, samples;
};

#define TEXTURE_UNITS 192 /* the most that Mesa and NVIDIA have */

/* In place of a draw buffer: the buffers are bits, as for glClear(). */
#define GL_CLEAR_BY_MASK INT32_MIN

enum gl_labelled {
    GL_LABELLED_FRAMEBUFFER,
    GL_LABELLED_SHADER,
    GL_LABELLED_PROGRAM,
    GL_LABELLED_PIPELINE,
};

/* A gl_hook_state is always that of the calling thread's current context. */
struct gl_engine {
    /* Around any call that binds a context, which the engine may have borrowed. */
    void (*change_begin)(void);
    void (*change_end)(void);
    /* After a context was made current. NULL if it cannot be traced, or if another layer has
     * entered it already. Contexts that share objects have the same `share_group`. */
    struct gl_hook_state *(*enter)(struct gl_identity context, const void *share_group,
                                   bool has_surface);
    /* Before a context stops being current. */
    void (*leave)(struct gl_hook_state *state);
    /* Before a context is destroyed; with a NULL handle, every context of the display. */
    void (*destroy)(struct gl_identity context);
    /* A new context has the handle, so one that had it is gone. */
    void (*created)(struct gl_identity context);
    /* After the last context of a share group was destroyed. */
    void (*share_group_ended)(const void *share_group);
    /* A driver is being unloaded, and must not be called. `state` is NULL unless the current
     * context is that driver's. */
    void (*unloaded)(const struct gl_system *system, struct gl_hook_state *state);

    int64_t (*now_ns)(void);
    uint64_t (*cpu_zone_begin)(gpuzone_site *site);
    void (*cpu_zone_end)(uint64_t start_ticks);

    void (*before_call)(struct gl_hook_state *state, enum gl_call call);
    void (*after_call)(struct gl_hook_state *state, enum gl_call call);

    /* After a swap, which needs no context: `state` may be NULL. */
    void (*window_swapped)(struct gl_hook_state *state, uint64_t window);
    /* Before and after the context is made current with another window. */
    void (*window_changing)(struct gl_hook_state *state);
    void (*window_changed)(struct gl_hook_state *state);
    void (*window_destroyed)(uint64_t window);

    /* Before a call that may be the first since a swap to need the window's next buffer. Returns
     * the start of a CPU zone, or 0. */
    uint64_t (*first_draw_begin)(struct gl_hook_state *state, enum gl_window_use use);

    /* After a call that asks, without blocking, whether a fence is signalled. */
    void (*fence_polled)(uint64_t fence, bool is_signalled);

    /* Within the call that makes a fence, and one that finds it signalled. */
    void (*fence_made)(struct gl_hook_state *state, const void *fence);
    void (*fence_signalled)(struct gl_hook_state *state, const void *fence);

    /* Returns whether work_end() must follow the command. */
    bool (*work_begin)(struct gl_hook_state *state, const struct gl_command *command,
                       const uint64_t *values);
    void (*work_end)(struct gl_hook_state *state, const struct gl_command *command);
    void (*barrier_made)(struct gl_hook_state *state);
    void (*untimed_work_begin)(struct gl_hook_state *state);

    void (*block_open)(struct gl_hook_state *state, enum gl_block block);
    void (*block_close)(struct gl_hook_state *state, enum gl_block block);
    void (*list_called)(struct gl_hook_state *state);

    /* A negative length: the text ends in a zero. */
    void (*group_push)(struct gl_hook_state *state, enum mark_scope scope, const char *text,
                       int length);
    void (*group_pop)(struct gl_hook_state *state, enum mark_scope scope);

    /* The calls about objects come after the driver's, but for a deletion: once that is done,
     * another thread may be given the name. */
    void (*framebuffer_bound)(struct gl_hook_state *state, unsigned target, unsigned framebuffer);
    void (*framebuffer_deleted)(struct gl_hook_state *state, unsigned framebuffer);
    void (*framebuffer_attached)(struct gl_hook_state *state, struct gl_target target,
                                 const struct gl_attach_call *call);
    void (*framebuffer_draws_to)(struct gl_hook_state *state, struct gl_target target, int count,
                                 const unsigned *buffers);
    void (*framebuffer_cleared)(struct gl_hook_state *state, struct gl_target target,
                                unsigned buffer, int draw_buffer);
    void (*framebuffer_invalidated)(struct gl_hook_state *state, struct gl_target target, int count,
                                    const unsigned *attachments);
    void (*object_labelled)(struct gl_hook_state *state, enum gl_labelled type, unsigned object,
                            const char *text, int length);

    /* An image is a texture or a renderbuffer. A unit is GL_TEXTURE0 and so on, or 0 for the active
     * one. */
    void (*texture_unit_chosen)(struct gl_hook_state *state, unsigned unit);
    void (*image_bound)(struct gl_hook_state *state, unsigned unit, unsigned target, unsigned name);
    /* To the texture's own target. Here the units count from 0. */
    void (*texture_bound_to_unit)(struct gl_hook_state *state, unsigned unit, unsigned name);
    void (*texture_created)(struct gl_hook_state *state, unsigned target, unsigned name);
    void (*image_defined)(struct gl_hook_state *state, const struct gl_image_call *call);
    void (*texture_viewed)(struct gl_hook_state *state, unsigned view, unsigned texture,
                           unsigned format, unsigned level);
    void (*image_deleted)(struct gl_hook_state *state, bool is_renderbuffer, unsigned name);

    /* glPushAttrib() and glPopAttrib(). */
    void (*attributes_pushed)(struct gl_hook_state *state, unsigned mask);
    void (*attributes_popped)(struct gl_hook_state *state);

    void (*shader_created)(struct gl_hook_state *state, unsigned shader, unsigned type);
    void (*shader_source_given)(struct gl_hook_state *state, unsigned shader,
                                struct gl_source source);
    void (*shader_binary_given)(struct gl_hook_state *state, unsigned shader, const void *binary,
                                size_t size);
    /* The specialization is NULL unless the shader is SPIR-V. */
    void (*shader_compiled)(struct gl_hook_state *state, struct gl_compile call, unsigned shader,
                            const struct gl_specialization *specialization);
    /* The two that end in "awaited" follow a question for the status. */
    void (*shader_awaited)(struct gl_hook_state *state, struct gl_compile call, unsigned shader);

    void (*program_created)(struct gl_hook_state *state, unsigned program);
    void (*program_attached)(struct gl_hook_state *state, unsigned program, unsigned shader,
                             bool is_attached);
    /* From a binary, unless that is NULL. */
    void (*program_linked)(struct gl_hook_state *state, struct gl_compile call, unsigned program,
                           const void *binary, size_t size);
    /* By glCreateShaderProgramv(). */
    void (*program_made)(struct gl_hook_state *state, struct gl_compile call, unsigned program,
                         unsigned type, struct gl_source source);
    void (*program_awaited)(struct gl_hook_state *state, struct gl_compile call, unsigned program,
                            bool is_linked);
    void (*program_or_shader_deleted)(struct gl_hook_state *state, unsigned name);
    void (*program_used)(struct gl_hook_state *state, unsigned program);

    void (*pipeline_bound)(struct gl_hook_state *state, unsigned pipeline);
    void (*pipeline_stages_set)(struct gl_hook_state *state, unsigned pipeline, unsigned stages,
                                unsigned program);
    void (*pipeline_deleted)(struct gl_hook_state *state, unsigned pipeline);

    bool (*query_is_ours)(struct gl_hook_state *state, unsigned name);
    /* Before the program uses a query name, which may be one of ours. */
    void (*query_name_wanted)(struct gl_hook_state *state, unsigned name);

    /* Given the disjoint flag that the driver gave, returns the one that the program is due. */
    bool (*disjoint_read)(struct gl_hook_state *state, bool flag);
};

/* NULL if the layer is to stay off, or is of another version. */
GPUZONE_EXPORT_ const struct gl_engine *gpuzone_private_opengl_engine(const char *version);

#endif
