/* The list of contexts, and which thread has each. Any thread may call these. Their lock is never
 * held across a call of the driver.
 * In a gl_identity that is looked up, a NULL handle matches any context of the display, and a NULL
 * display as well matches any at all. */
#ifndef GPUZONE_GPU_OPENGL_REGISTRY_H
#define GPUZONE_GPU_OPENGL_REGISTRY_H

#include "gpu/opengl/context.h"

/* How often a context has been removed, or taken over by another thread. Read at every begin and
 * end of a zone, so it has a cache line to itself. */
extern struct handover_counter {
    _Alignas(64) atomic_uint count;
} registry_handovers;

/* Adds the current context, as bound. NULL if out of memory. */
struct context *registry_add(struct gl_identity identity, bool has_layer);

/* Removes and frees a context. What is still pending shows as never finished. */
void registry_retire(struct context *context);

/* Marks a context as bound, and returns it. NULL if it is unknown. */
struct context *registry_bind(struct gl_identity identity);

/* Before and after the driver releases the calling thread's context. The first returns whether the
 * program has destroyed it, in which case the caller retires it. */
bool registry_release_begin(struct context *context);
void registry_release_end(void);

/* Marks one context as destroyed and as bound, so that no other thread takes it, and returns it
 * with what it was before. NULL if none is left that matches. */
struct context *registry_destroy(struct gl_identity identity, struct context_use *before);
bool registry_is_destroyed(const struct context *context);

bool registry_is_empty(void);

/* Whether a context other than `own` is current on another thread, and has stamps to be read. */
bool registry_others_have_unread(const struct context *own);

/* The first unbound context after `last`, or of all if that is NULL. No binding may change while
 * the caller walks the list so. The second function takes the first off the list. */
struct context *registry_next_unbound(const struct context *last);
struct context *registry_take_unbound(void);

/* Without the layer: the calling thread gives up the context that it had, and takes this one from
 * whichever thread had it. NULL if it is unknown. Also gives the count of handovers. */
struct context *registry_take_over(struct gl_identity identity, unsigned *handovers);

/* Without the layer: among the contexts that no living thread uses, and that have or lack unread
 * stamps, takes the longest unused off the list. NULL unless there are more than `limit`. */
struct context *registry_take_oldest_idle(bool has_unread, unsigned limit);

void registry_reset_in_child(void);

#endif
