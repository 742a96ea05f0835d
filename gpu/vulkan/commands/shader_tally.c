/* A table of shaders that is emptied in one step, since it serves pass after pass. */
#include "gpu/vulkan/commands/shader_tally.h"

#define FIRST_CAPACITY 4u

/* The shader's slot, or the empty one where it belongs. */
static struct tally_slot *slot_find(const struct use_tally *tally, const struct shader *shader)
{
    for (uint64_t i = shader->hash;; i++) {
        struct tally_slot *slot = &tally->slots[i & (tally->capacity - 1)];
        if (slot->round != tally->round || slot->used.shader == shader)
            return slot;
    }
}

static bool tally_grow(struct use_tally *tally)
{
    struct use_tally larger = *tally;
    larger.capacity = tally->capacity ? 2 * tally->capacity : FIRST_CAPACITY;
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots) {
        loss_count(LOSS_OUT_OF_MEMORY, 1);
        return false;
    }
    for (uint32_t i = 0; i < tally->capacity; i++) {
        if (tally->slots[i].round == tally->round)
            *slot_find(&larger, tally->slots[i].used.shader) = tally->slots[i];
    }
    free(tally->slots);
    *tally = larger;
    return true;
}

static void tally_add_at(struct use_tally *tally, struct used_shader used, uint32_t uses,
                         uint32_t order)
{
    if (!used.shader || (2 * tally->count >= tally->capacity && !tally_grow(tally))) {
        tally->has_unknown = true;
        return;
    }
    struct tally_slot *slot = slot_find(tally, used.shader);
    if (slot->round != tally->round) {
        *slot = (struct tally_slot){used, 0, order, tally->round};
        tally->count++;
    }
    slot->uses += uses;
    if (tally->count == 1 || slot->uses > tally->main.uses ||
        (slot->uses == tally->main.uses && slot->order < tally->main.order))
        tally->main = *slot;
}

void tally_add(struct use_tally *tally, struct used_shader used, uint32_t uses)
{
    tally_add_at(tally, used, uses, tally->next_order++);
}

void tally_merge(struct use_tally *tally, const struct use_tally *from)
{
    for (uint32_t i = 0; from->count && i < from->capacity; i++) {
        const struct tally_slot *slot = &from->slots[i];
        if (slot->round == from->round)
            tally_add_at(tally, slot->used, slot->uses, tally->next_order + slot->order);
    }
    tally->next_order += from->next_order;
    tally->has_unknown |= from->has_unknown;
}
