/* Getting query names that keep out of the program's way, and the ring that holds them. */
#include "gpu/opengl/queries.h"

#define FIRST_CAPACITY 64u

/* A legacy program may use names that it never generated, and those are small numbers. */
#define NAMES_LEFT_FREE 1024u

/* False, with no name made, if out of memory. */
static bool names_generate(const struct context *context, GLuint *names, size_t count)
{
    const GladGLContext *gl = &context->gl;
    GLuint spare[NAMES_LEFT_FREE];
    memset(names, 0, count * sizeof *names);
    if (context->can.legacy)
        gl->GenQueries(NAMES_LEFT_FREE, spare);
    gl->GenQueries((GLsizei)count, names);
    if (context->can.legacy)
        gl->DeleteQueries(NAMES_LEFT_FREE, spare);
    return names[count - 1] != 0;
}

/* Notes that a name is ours, which only the layer asks. */
static bool name_note(struct context *context, GLuint name)
{
    return !context->has_layer || handle_map_add(&context->names, NAME_QUERY, name, context);
}

static bool names_acquire(struct context *context, GLuint *names, size_t count)
{
    bool ok = names_generate(context, names, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = name_note(context, names[i]);
    if (ok)
        return true;
    for (size_t i = 0; i < count; i++)
        handle_map_remove(&context->names, NAME_QUERY, names[i]);
    context->gl.DeleteQueries((GLsizei)count, names);
    return false;
}

/* Doubles a full ring, in which every query is pending and keeps its stamp. */
static bool ring_grow(struct context *context)
{
    struct query_ring *ring = &context->queries;
    struct query_ring grown = *ring;
    grown.capacity = ring->capacity ? 2 * ring->capacity : FIRST_CAPACITY;
    size_t added = (size_t)(grown.capacity - ring->capacity);
    grown.slots = calloc((size_t)grown.capacity, sizeof *grown.slots);
    GLuint *names = malloc(added * sizeof *names);
    if (!grown.slots || !names || !names_acquire(context, names, added)) {
        free(grown.slots);
        free(names);
        return false;
    }
    for (uint64_t stamp = ring->read; stamp < ring->issued; stamp++)
        *query_of_stamp(&grown, stamp) = *query_of_stamp(ring, stamp);
    for (size_t i = 0; i < added; i++)
        query_of_stamp(&grown, ring->issued + i)->name = names[i];
    free(names);
    free(ring->slots);
    *ring = grown;
    return true;
}

enum loss_cause queries_reserve(struct context *context)
{
    struct query_ring *ring = &context->queries;
    if (ring->issued - ring->read == ring->capacity) {
        if (ring->capacity == MAX_STAMPS_IN_FLIGHT)
            return LOSS_RESULTS_FULL;
        if (!ring_grow(context))
            return LOSS_OUT_OF_MEMORY;
    }
    struct gl_query *query = query_of_stamp(ring, ring->issued);
    GLuint name = query->name;
    if (!name && !names_acquire(context, &name, 1))
        return LOSS_OUT_OF_MEMORY;
    query->name = name;
    return LOSS_NONE;
}

void queries_abandon(struct query_ring *ring)
{
    free(ring->slots);
    ring->slots = NULL;
    ring->capacity = 0;
}

bool query_is_ours(struct gl_hook_state *state, unsigned name)
{
    return handle_map_find(&context_of(state)->names, NAME_QUERY, name) != NULL;
}

void query_release(struct context *context, struct gl_query *query)
{
    handle_map_remove(&context->names, NAME_QUERY, query->name);
    context->gl.DeleteQueries(1, &query->name);
    query->name = 0;
}

void fingerprint_leave(struct context *context)
{
    GLuint *names = context->queries.fingerprint;
    if (context->can.untimed || !names_generate(context, names, FINGERPRINT_NAMES))
        return;
    for (size_t i = 1; i < FINGERPRINT_NAMES; i += 2)
        context->gl.QueryCounter(names[i], GL_TIMESTAMP);
}

bool fingerprint_matches(const struct context *context, const GLuint *names)
{
    for (size_t i = 0; names[0] && i < FINGERPRINT_NAMES; i++) {
        if (context->gl.IsQuery(names[i]) != i % 2)
            return false;
    }
    return true;
}
