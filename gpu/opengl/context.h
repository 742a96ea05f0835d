/* What the engine keeps for one OpenGL context, which is one track. Only the thread on which the
 * context is current may use it. A stamp is one timestamp query; a poll asks the driver for their
 * results. */
#ifndef GPUZONE_GPU_OPENGL_CONTEXT_H
#define GPUZONE_GPU_OPENGL_CONTEXT_H

#include "cpu/clock.h"
#include "cpu/definitions.h"
#include "cpu/pause.h"
#include "gpu/handle_map.h"
#include "gpu/opengl/contents.h"
#include "gpu/opengl/glthreads.h"
#include "gpu/opengl/layer_interface.h"
#include "gpu/track.h"

#include <glad/gl.h>

#define ZONE_MAX_DEPTH 1024u
#define FINGERPRINT_NAMES 4
#define POLL_HISTORY 10
#define FENCE_HISTORY 8
#define NO_FRAMEBUFFER UINT32_MAX

struct gl_capabilities {
    enum loss_cause untimed; /* why no zone can be timed, or LOSS_NONE */
    bool legacy;             /* has display lists and glBegin(), and lets a program pick names */
    bool es;
    bool query_buffers;
    bool pixel_buffers;
    bool flushes_on_release;
    bool is_mesa;
    bool be_borrowed; /* can be made current with no drawable: Mesa, OpenGL 3.0 or later */
    unsigned max_debug_groups;
};

struct gl_query {
    GLuint name;
    bool is_lost; /* its result is already counted as lost */
};

/* Stamp n, from 0, is in slots[n % capacity], and is submit n + 1 of the track. */
struct query_ring {
    struct gl_query *slots;
    uint64_t capacity; /* 0 or a power of two */
    uint64_t issued;
    uint64_t read;
    uint64_t first_of_recording; /* or the first since a pause */
    GLuint fingerprint[FINGERPRINT_NAMES];
};

/* When to poll, and about which stamps. Stamps are given by their numbers in the ring. */
struct poll_schedule {
    uint64_t flushed;
    uint64_t perhaps_flushed; /* issued before a call that may flush */
    uint64_t issued;          /* at the last poll */
    uint64_t due_ticks;       /* when a call that flushes or waits next brings a poll */
    uint64_t overdue_ticks;   /* when the begin of a zone does */

    uint64_t history[POLL_HISTORY]; /* what was perhaps flushed, in each of the last periods */
    uint64_t periods;
    int64_t period_ns;
    int64_t period_end_ns;
    int64_t polled_ns;

    struct {
        const void *handle;
        uint64_t issued;
    } fences[FENCE_HISTORY]; /* the newest first */
};

struct gl_zone_stack {
    unsigned depth;
    unsigned disjoint_depth;    /* so many of the outermost zones were open at a disjoint event */
    bool timed[ZONE_MAX_DEPTH]; /* false from `depth` on */
};

/* The begins and ends of zones since the last zones_commit(). They share one stamp. */
struct stamp_group {
    struct marks marks;
    bool stamped;
    bool stamp_owed; /* an end awaits the next stamp */
    uint64_t ticks;  /* just before the stamp; 0: not read yet */
};

/* Which thread has a context. Under the registry's lock. */
struct context_use {
    uint32_t user;     /* without the layer: the thread that may have it current, or 0 */
    uint32_t releaser; /* the thread that has left it, until the driver has released it too; or 0 */
    bool is_bound;
    bool is_destroyed; /* by the program; it lives on while it is current */
};

struct context {
    struct gl_hook_state hook_state; /* first, so that context_of() is a cast */
    struct gl_identity identity;
    bool has_layer; /* the layer reports its calls */
    bool has_surface;
    GladGLContext gl; /* only the functions that context.c lists */
    struct gl_capabilities can;
    struct glthreads glthreads;
    struct queue_track track;

    /* For queries.c. */
    struct query_ring queries;
    struct handle_map names; /* our queries, and the texts that describe passes */
    struct handle_node *_Atomic name_buckets[1024];

    /* For zones.c. */
    struct gl_zone_stack zones[SCOPE_COUNT];
    struct stamp_group group;
    uint32_t recording; /* the one that its zones and stamps belong to */
    uint32_t tid;       /* of its thread, once that has issued a stamp in this recording; or 0 */

    /* What the capture_state() was when passes_follow_capture() last looked. */
    uint32_t capture;
    bool is_paused;
    enum detail detail; /* while paused, that of submits */

    /* For passes.c. An access is a call of the kind GL_CALL_ACCESS. */
    bool stamp_precedes_flush;       /* a call that may flush has come since the last stamp */
    bool stamp_precedes_read;        /* so has a read-back into the program's memory */
    bool ends_frames;                /* it has had a swap, if only of a pbuffer */
    bool read_is_queued;             /* the read-back in progress goes to a buffer */
    unsigned stamps_before_accesses; /* since the last flush */
    uint64_t stamps_at_flush_record;
    uint64_t accesses_due_ticks; /* when an access gets a stamp even if too many have had one */
    bool in_primitive;           /* between glBegin() and glEnd() */
    bool primitive_guessed;      /* only because a display list was called */
    bool in_list;                /* between glNewList() and glEndList() */
    bool list_executes;
    bool list_in_primitive;    /* the list being compiled has a glBegin() that is not ended */
    unsigned pass_framebuffer; /* that of the open pass; NO_FRAMEBUFFER once that has changed */

    /* What the work uses. Only under the layer. */
    struct share_group *shared;
    struct program_bindings programs;
    struct image_bindings images;
    ARRAY(struct saved_attributes) saved;
    struct work_contents contents;
    unsigned framebuffer; /* bound for drawing */
    unsigned read_framebuffer;
    struct gl_framebuffer *bound_framebuffer; /* for drawing; never NULL */
    struct containers framebuffers;
    struct gl_framebuffer window;
    struct gl_framebuffer unknown_framebuffer; /* stands for those that memory was lacking for */

    /* For windows.c. */
    bool has_swapped;
    bool window_is_undrawn; /* no command has drawn into the window since it was swapped or bound */
    bool window_is_unread;  /* nor had it as the framebuffer for reading */

    /* For polls.c and queries.c. */
    struct poll_schedule polls;
    struct clock_schedule samples;
    bool sampled_with_none_read; /* the last clock sample came with no new result */
    bool stamps_were_replayed;   /* by a display list */
    bool disjoint_owed;          /* to the program: we read the flag, which cleared it */
    atomic_bool has_unread;      /* stamps; any thread may ask */

    /* For current.c, without the layer. */
    bool has_zones_in_lists;
    uint64_t used_ticks;

    /* For registry.c. */
    struct context *next;
    unsigned number;
    struct context_use use;
};

/* Calls of gpuzone_stop() that are waiting. No zone begins meanwhile, and every call polls. */
extern atomic_uint stops_in_progress;

enum name_type { NAME_QUERY, NAME_PASS, NAME_ATTACHMENTS, NAME_BARRIER_BITS };

static inline struct context *context_of(struct gl_hook_state *state)
{
    return (struct context *)state;
}

static inline void context_set_capture(struct context *context, uint32_t capture)
{
    context->capture = capture;
    context->is_paused = capture_state_is_paused(capture);
    context->detail = context->is_paused ? DETAIL_SUBMIT : capture_state_detail(capture);
}

/* Whether the layer has seen a call after which ours would be errors, or go into a display list. */
static inline bool context_is_blocked(const struct context *context)
{
    return context->in_primitive || context->in_list;
}

/* Whether most commands go into a display list, and have no effect for the present. */
static inline bool context_only_compiles(const struct context *context)
{
    return context->in_list && !context->list_executes;
}

/* Takes the lock of the context's share group, and returns the group. */
static inline struct share_group *shared_lock(const struct context *context)
{
    os_lock(&context->shared->lock);
    return context->shared;
}

/* Whether current.c may overlook a list which is executed while it is compiled. A stamp in
 * such a list is issued again by each call of it. */
static inline bool context_may_miss_lists(const struct context *context)
{
    return context->can.legacy && !context->has_layer && context->glthreads.exist &&
           !context->stamps_were_replayed;
}

/* Mesa gathers the vertices of immediate mode, and a stamp overtakes them. Deleting no queries has
 * them drawn, goes into no display list, and does not wait for glthread. */
static inline void context_draw_held_vertices(const struct context *context)
{
    if (context->can.legacy && context->can.is_mesa)
        context->gl.DeleteQueries(0, NULL);
}

GLint context_integer(const struct context *context, GLenum name);

/* Makes the state for the context that is current. NULL if out of memory. */
struct context *context_create(struct gl_identity identity, bool has_layer);

/* Calls no driver: the queries are destroyed along with the OpenGL context. */
void context_free(struct context *context);

#endif
