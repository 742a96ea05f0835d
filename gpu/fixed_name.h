/* Names that the engines' own code gives, looked up once. Any thread. */
#ifndef GPUZONE_GPU_FIXED_NAME_H
#define GPUZONE_GPU_FIXED_NAME_H

#include "cpu/definitions.h"

/* Keep one as a static; the id starts as 0. */
struct fixed_name {
    const char *text;
    atomic_uint id;
};

static inline uint32_t fixed_name_id(struct fixed_name *name)
{
    /* The load pairs with the store, so that the name's definition precedes every use. */
    uint32_t id = atomic_load_explicit(&name->id, memory_order_acquire);
    if (!id)
        atomic_store_explicit(&name->id, id = name_id(name->text), memory_order_release);
    return id;
}

/* As name_id(), for a literal. */
#define FIXED_NAME(literal)                              \
    __extension__({                                      \
        static struct fixed_name fixed = {(literal), 0}; \
        fixed_name_id(&fixed);                           \
    })

#endif
