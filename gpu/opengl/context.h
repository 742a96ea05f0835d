/* What the engine keeps for one OpenGL context, which is one track. Only the thread on which the
 * context is current may use it. */
#ifndef GPUZONE_GPU_OPENGL_CONTEXT_H
#define GPUZONE_GPU_OPENGL_CONTEXT_H

#include "cpu/clock.h"
#include "cpu/definitions.h"
#include "cpu/shared_events.h"
#include "gpu/handle_map.h"
#include "gpu/opengl/door.h"
#include "gpu/opengl/systems.h"
#include "gpu/track.h"

#include <glad/gl.h>

#define ZONE_MAX_DEPTH 1024u
#define FINGERPRINT_NAMES 4
#define POLL_HISTORY 10
#define FENCE_HISTORY 8

struct capabilities {
    enum loss_cause untimed; /* why no zone can be timed, or LOSS_NONE */
    bool legacy;             /* has display lists and glBegin(), and lets a program pick names */
    bool es;
    bool query_buffers;
    bool pixel_buffers;
    bool flushes_on_release;
    bool is_mesa;
    bool be_borrowed; /* it is Mesa's, and of version 3.0 or later: it needs no drawable */
    unsigned max_debug_groups;
};

struct query {
    GLuint name;
    bool settled; /* its result was dealt with out of turn */
};

/* Stamp n, from 0, is in slots[n % capacity], and is submit n + 1 of the track. */
struct query_ring {
    struct query *slots;
    uint64_t capacity; /* 0 or a power of two */
    uint64_t issued;
    uint64_t read;
    uint64_t first_of_recording;
    GLuint fingerprint[FINGERPRINT_NAMES];
};

/* Counts of stamps, as in the ring. */
struct polls {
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

struct zone_stack {
    unsigned depth;
    unsigned spoiled; /* this many, from the outermost, have seen the timer disturbed */
    uint64_t timed[ZONE_MAX_DEPTH / 64];
};

/* Edges that share one stamp. */
struct step {
    struct marks marks;
    bool stamped;
    bool stamp_owed; /* an end awaits the next stamp */
    uint64_t ticks;  /* just before the stamp; 0: not read yet */
};

struct context {
    struct gl_watch watch; /* first, so that the layer's pointer is ours */
    struct gl_identity identity;
    bool watched;     /* by the layer */
    GladGLContext gl; /* only the functions that context.c lists */
    struct capabilities can;
    struct track track;

    struct query_ring queries;
    struct handle_map names; /* our queries, and the labels of framebuffers */
    struct handle_node *_Atomic name_buckets[1024];

    struct zone_stack zones[SCOPE_COUNT];
    struct name_cache zone_names;
    struct step step;

    bool stamp_precedes_flush; /* a call that may flush has come since the last stamp */
    bool stamp_precedes_read;  /* so has a read-back into the program's memory */
    bool read_is_queued;       /* the read-back in progress goes to a buffer */
    unsigned stamps_before_accesses;
    uint64_t stamps_at_flush_record;
    uint64_t accesses_due_ticks; /* when one gets a stamp however many have */
    bool has_surface;
    bool in_primitive;
    bool primitive_guessed;
    bool in_list;
    bool list_executes;
    bool list_in_primitive;
    unsigned framebuffer;
    unsigned pass_framebuffer;
    unsigned read_framebuffer;
    bool has_swapped; /* a window. Since then, or since another was bound, no command has used */
    bool window_is_undrawn; /* the window as the framebuffer for drawing, */
    bool window_is_unread;  /* or as either */

    struct clock_schedule samples;
    bool sampled_with_none_read;
    struct polls polls;
    struct glthreads glthreads;
    bool has_zones_in_lists;
    bool stamps_were_replayed; /* by a display list */
    bool disjoint_owed;        /* to the program: we read the flag, which cleared it */
    atomic_bool has_unread;    /* stamps; any thread may ask */
    uint32_t recording;        /* the one that its zones and stamps are of */
    uint64_t used_ticks;       /* without the layer */

    /* Under the registry's lock. */
    struct context *next;
    unsigned number;
    uint32_t user;     /* without the layer: the thread that may have it current, or 0 */
    uint32_t releaser; /* the thread that has left it, until the driver has released it too; or 0 */
    bool bound;
    bool doomed;
};

/* Calls of gpuzone_stop() that are waiting. No zone begins meanwhile, and every call polls. */
extern atomic_uint stops_in_progress;

enum name_type { NAME_QUERY, NAME_FRAMEBUFFER };

static inline struct context *context_of(struct gl_watch *watch)
{
    return (struct context *)watch;
}

/* Whether the layer has seen a call after which ours would be errors, or go into a display list. */
static inline bool context_is_blocked(const struct context *context)
{
    return context->in_primitive || context->in_list;
}

/* Mesa gathers the vertices of immediate mode, and a stamp overtakes them. Deleting no queries has
 * them drawn, goes into no display list, and does not wait for glthread. */
static inline void context_draw_held_vertices(const struct context *context)
{
    if (context->can.legacy && context->can.is_mesa)
        context->gl.DeleteQueries(0, NULL);
}

/* If so, a read-back is only queued. */
bool context_has_pack_buffer(const struct context *context);

GLint context_integer(const struct context *context, GLenum name);

/* For the current context. NULL if out of memory. */
struct context *context_create(struct gl_identity identity, bool watched);

/* Names the track, once the context has its number. */
void context_describe(struct context *context);

/* Calls no driver: queries go with their context. */
void context_free(struct context *context);

#endif
