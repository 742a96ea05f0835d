/* The short way for the usual event: one whose names are known, with at most a category and a few
 * arguments.
 *
 * It enters the thread's chunk as the inline path does, and takes no lock. Until it commits it has
 * changed nothing, so anything unusual can still take the general way. */
#ifndef GPUZONE_CPU_API_USUAL_EVENT_H
#define GPUZONE_CPU_API_USUAL_EVENT_H

#include "cpu/api/attributes.h"

/* For an event's arguments. It is too small for more than ATTRIBUTES_MAX of them. */
#define USUAL_ARGUMENTS_SIZE 256u

/* With a zone's edge, a record's header, a site or counter, a category, and a last argument. */
#define USUAL_EVENT_SIZE (USUAL_ARGUMENTS_SIZE + 2 * RAW_HEADER_SIZE + 3 * ATTRIBUTE_HEAD_MAX_SIZE)

/* A text of this size or more would need a second byte for its attribute's size. */
#define USUAL_TEXT_LIMIT (0x80 - argument_record_max_size)

/* Guards the thread until usual_event_leave(), and gives room for USUAL_EVENT_SIZE. False, with no
 * need to leave, where the inline path too would call the library. */
CODEC_INLINE bool usual_event_enter(struct stream_room *room)
{
    if (!gpuzone_recording_() || !__atomic_load_n(&os_process->thread_offset, __ATOMIC_RELAXED) ||
        os_is_in_recorder())
        return false;
    os_local.is_guarded = true;
    atomic_signal_fence(memory_order_seq_cst);
    gpuzone_chunk *chunk = os_local.chunk;
    os_local.chunk = &os_no_chunk;
    atomic_signal_fence(memory_order_seq_cst);
    const uint32_t used = __atomic_load_n(&chunk->used, __ATOMIC_RELAXED);
    if (__builtin_expect(
            used + USUAL_EVENT_SIZE >= __atomic_load_n(&chunk->limit, __ATOMIC_RELAXED), false)) {
        thread_unguard_at(chunk);
        return false;
    }
    *room = room_in((struct chunk_header *)chunk, used);
    return true;
}

/* For an event that the reader orders against other threads' events. One that need follow none of
 * them, such as a lock's release, is spared the fence: x86 reads its counter before any later store
 * is seen. */
static inline uint64_t usual_event_ticks(bool follows_others)
{
#if defined(__x86_64__) || defined(__i386__)
    if (!follows_others)
        return gpuzone_ticks_();
#endif
    (void)follows_others;
    return clock_counter_ordered();
}

static inline void usual_event_leave(struct stream_room room)
{
    thread_unguard_at((gpuzone_chunk *)room.chunk);
}

CODEC_INLINE uint8_t *category_put(uint8_t *out, const gpuzone_category *category)
{
    const uint32_t name = category ? category->name_id : 0;
    return name ? attribute_put(out, &(struct record_attribute){ATTRIBUTE_CATEGORY, .number = name},
                                0)
                : out;
}

CODEC_INLINE uint8_t *number_argument_put(uint8_t *out, uint32_t key,
                                          const gpuzone_attribute *number)
{
    return attribute_put(
        out,
        &(struct record_attribute){ATTRIBUTE_ARGUMENT, .argument = {key, argument_value(number)}},
        0);
}

/* NULL if the string is wide, long or missing. `room` is how many bytes it may take. */
CODEC_INLINE uint8_t *usual_text_put(uint8_t *out, uint32_t key, const gpuzone_attribute *string,
                                     size_t room)
{
    const char *text = string->value.pointer;
    if (!text || string->wide_size)
        return NULL;
    const size_t size =
        string->length == SIZE_MAX ? strnlen(text, USUAL_TEXT_LIMIT) : string->length;
    if (size >= USUAL_TEXT_LIMIT || size > room)
        return NULL;
    out = attribute_put(
        out,
        &(struct record_attribute){ATTRIBUTE_ARGUMENT, .argument = {key, {.type = VALUE_TEXT}}},
        size);
    return (uint8_t *)memcpy(out, text, size) + size;
}

/* Returns the byte after the attributes, or NULL if any is unusual. */
CODEC_INLINE uint8_t *usual_attributes_put(uint8_t *out, const gpuzone_category *category,
                                           const gpuzone_attribute *list)
{
    out = category_put(out, category);
    const uint8_t *const limit = out + USUAL_ARGUMENTS_SIZE;
    for (; list && list->type != GPUZONE_LAST_; list++) {
        const struct name_entry *key =
            list->type <= GPUZONE_STRING_ ? name_if_cached(list->key) : NULL;
        if (!key || out >= limit)
            return NULL;
        /* For the commonest type, the encoder's tests fold away. */
        if (list->type == GPUZONE_INT_)
            out = number_argument_put(out, key->id, list); /* NOLINT(bugprone-branch-clone) */
        else if (list->type != GPUZONE_STRING_)
            out = number_argument_put(out, key->id, list);
        else if (!(out = usual_text_put(out, key->id, list, (size_t)(limit - out))))
            return NULL;
    }
    return out;
}

#endif
