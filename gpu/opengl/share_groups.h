/* What the contexts of a share group have in common: shaders, programs, textures and renderbuffers.
 * All of it is learnt from hooks, since a question to the driver would wait for glthread. */
#ifndef GPUZONE_GPU_OPENGL_SHARE_GROUPS_H
#define GPUZONE_GPU_OPENGL_SHARE_GROUPS_H

#include "gpu/handle_map.h"

enum shared_type { SHARED_SHADER, SHARED_PROGRAM, SHARED_TEXTURE, SHARED_RENDERBUFFER };

struct share_group {
    os_mutex lock;                  /* for the objects; never held across a call of the driver */
    _Atomic uint64_t changes;       /* links and labels so far */
    atomic_bool lists_use_programs; /* a display list holds a glUseProgram() */
    struct handle_map objects;
    struct handle_node *_Atomic buckets[4096];

    /* Under the lock of the list. */
    struct share_group *next;
    const void *key;
    unsigned references;
};

/* The first member of each object. As in OpenGL, one that is deleted lives while it is in use. */
struct shared_object {
    struct share_group *group;
    void (*empty)(struct shared_object *object); /* releases what it holds; may be NULL */
    enum shared_type type;
    unsigned name;
    unsigned references;
    bool is_deleted;
};

/* For each context. `key` is the layer's for the group; with NULL, the context shares nothing.
 * NULL if out of memory. */
struct share_group *share_group_join(const void *key);
void share_group_leave(struct share_group *group);

/* No further context will join with that key, which may come back for another group. */
void share_group_ended(const void *key);

/* The rest need the group's lock, and accept NULL for an object. */

/* Makes a zeroed object of `size` bytes, which takes the name from any other. NULL for the name 0,
 * or if out of memory, which is counted as a loss. */
void *shared_create(struct share_group *group, enum shared_type type, unsigned name, size_t size);

static inline void *shared_find(const struct share_group *group, enum shared_type type,
                                unsigned name)
{
    return handle_map_find(&group->objects, type, name);
}

/* Returns its argument. */
void *shared_hold(void *object);
void shared_release(void *object);

/* The program has deleted it. The name of a shader or program stays valid while that is in use. */
void shared_delete(void *object);

#endif
