/* An edit changes a shader's id. Each rule below gives the shaders a key, and two that only one
 * side has are paired if they alone have the same. */
#include "analysis/compare/shader_pairs.h"

#include "base/text.h"
#include "format/hash.h"

enum { MOST_STAGES = 8 };

struct old_id {
    struct map_entry entry;
    const char *id;
};

/* The size of the id, whole or short, that begins here. Else 0. */
static size_t id_size_at(const char *name, const char *at)
{
    static const char digits[] = "0123456789abcdef";
    const size_t size = strspn(at, digits);
    return (at == name || !strchr(digits, at[-1])) &&
                   (size == SHADER_ID_SIZE || size == SHORT_ID_SIZE)
               ? size
               : 0;
}

const char *shader_pairs_base_id(const struct shader_pairs *pairs, const char *id)
{
    const struct compared_shader *shader = map_find_named(&pairs->sides[SIDE_NEW], 0, id);
    return shader && shader->partner ? shader->partner->entry.name : id;
}

char *shader_pairs_old_name(const struct shader_pairs *pairs, const char *name)
{
    char *old_name = NULL;
    for (const char *at = name; map_count(&pairs->old_ids) && *at; at++) {
        const size_t size = id_size_at(name, at);
        char id[SHADER_ID_SIZE + 1] = "";
        memcpy(id, at, size);
        const struct old_id *old = size ? map_find_named(&pairs->old_ids, 0, id) : NULL;
        if (old && !old_name)
            old_name = text_format("%s", name);
        if (old)
            memcpy(old_name + (at - name), old->id, size);
    }
    return old_name;
}

/* The caller frees it. */
static char *without_ids(const char *name)
{
    char *bare = text_format("%s", name ? name : "");
    for (const char *at = name; at && *at; at++)
        memset(bare + (at - name), '#', id_size_at(name, at));
    return bare;
}

struct shader_survey {
    struct shader_pairs *pairs;
    struct map *side;
    size_t known_count; /* from earlier runs */
};

static void note_run(void *context, const struct shader_run *run)
{
    const struct shader_survey *survey = context;
    struct compared_shader *shader = map_find_named(survey->side, 0, run->shader->shader.id);
    int64_t *used_ns = &shader->order_ns[ORDER_OF_USE];
    if (shader->entry.index < survey->known_count ||
        (*used_ns != NO_TIME && *used_ns <= run->start_ns))
        return;
    *used_ns = run->start_ns;
    char *label = without_ids(run->label), *pass = without_ids(run->pass);
    shader->place = run->label || run->pass
                        ? text_keep_made(&survey->pairs->texts, text_format("%s\n%s", label, pass))
                        : NULL;
    free(label);
    free(pass);
}

static void add_shader(struct map *texts, struct map *side, const struct shader_facts *facts)
{
    const struct trace_shader *given = &facts->shader;
    struct compared_shader *shader = map_named(side, 0, given->id, sizeof *shader);
    if (shader->name)
        return;
    shader->name = text_keep(texts, given->name);
    shader->title = text_keep(texts, given->is_named ? given->name : given->hint);
    shader->shape =
        text_keep_made(texts, text_format("%s\n%s\n%s", given->api, given->kind, given->stages));
    shader->variant =
        text_keep_made(texts, text_format("%s\n%s", given->entry_points, given->specialization));
    shader->stage_hashes = text_keep(texts, given->stage_hashes);
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        shader->figures[i] = facts->figures.of[i].value;
    shader->occupancy = facts->figures.occupancy;
    shader->order_ns[ORDER_OF_USE] = NO_TIME;
    shader->order_ns[ORDER_OF_CREATION] = given->creation_count ? given->created_ns : NO_TIME;
    shader->created_tid = given->created_tid;
}

struct ordered_shader {
    int64_t ns;
    struct compared_shader *shader;
};

static int compare_ordered(const void *left, const void *right)
{
    const struct ordered_shader *a = left, *b = right;
    const int order = COMPARE(a->ns, b->ns);
    return order ? order : COMPARE(a->shader->entry.index, b->shader->entry.index);
}

/* Threads race, so only one thread's creations have an order. */
static void place_gap(enum shader_order order, const struct ordered_shader *gap, size_t count,
                      uint64_t neighbours)
{
    for (size_t i = 1; order == ORDER_OF_CREATION && i < count; i++)
        if (gap[i].shader->created_tid != gap->shader->created_tid)
            return;
    for (size_t i = 0; i < count; i++)
        gap[i].shader->positions[order] =
            (struct shader_position){hash_word(hash_word(neighbours, i), count), count == 1};
}

/* The same on both sides for a shader with a partner. */
static uint64_t pair_number(const struct compared_shader *shader, enum comparison_side side)
{
    return (side == SIDE_BASE ? shader : shader->partner)->entry.index + 1;
}

static void find_positions(struct map *shaders, enum comparison_side side, enum shader_order order)
{
    ARRAY(struct ordered_shader) all = {0};
    for (MAP_EACH(compared_shader, shader, shaders)) {
        shader->positions[order] = (struct shader_position){0};
        if (shader->order_ns[order] != NO_TIME)
            ARRAY_APPEND(all, ((struct ordered_shader){shader->order_ns[order], shader}));
    }
    array_sort(&all, compare_ordered);
    for (size_t start = 0, end; start < all.count; start = end + 1) {
        for (end = start; end < all.count && !all.items[end].shader->partner;)
            end++;
        const uint64_t before = start ? pair_number(all.items[start - 1].shader, side) : 0;
        const uint64_t after = end < all.count ? pair_number(all.items[end].shader, side) : 0;
        place_gap(order, all.items + start, end - start, hash_word(hash_word(1, before), after));
    }
    free(all.items);
}

static uint64_t hash_with(uint64_t key, const char *text)
{
    return text ? hash_bytes(key, text, strlen(text)) : key;
}

/* Of the hashes of all stages but one. 0 if there is no such stage, or no other. */
static uint64_t other_stages(uint64_t key, const char *hashes, size_t left_out)
{
    size_t count = 0;
    for (const char *at = hashes; *at; count++) {
        const size_t size = strcspn(at, ",");
        key = hash_bytes(key, at, count == left_out ? 0 : size);
        at += size + (at[size] != '\0');
    }
    return count > 1 && left_out < count ? key : 0;
}

/* The surest first. */
enum pairing_rule {
    RULE_NAME,
    RULE_OTHER_STAGES, /* one for each stage that may be the edited one */
    RULE_SAME_CODE = RULE_OTHER_STAGES + MOST_STAGES, /* these three let the variant differ */
    RULE_NAME_ALONE,
    RULE_PLACE, /* from here on, nothing shows that the two have any code in common */
    RULE_BOTH_ORDERS,
    RULE_ONLY_ONE_USED,
    RULE_ONLY_ONE_CREATED,
    RULE_COUNT
};

static const char *rule_name(enum pairing_rule rule)
{
    return rule == RULE_NAME || rule == RULE_NAME_ALONE ? "name"
           : rule < RULE_PLACE                          ? "code"
           : rule == RULE_PLACE                         ? "place"
                                                        : "order";
}

/* A hash of what the rule goes by, and of the title and shape. 0 if the shader lacks that.
 * Shaders with partners get keys too, as rivals: a name, a vertex stage or a pass that they share
 * says nothing of which shader was edited. */
static uint64_t key_of(const struct compared_shader *shader, enum pairing_rule rule)
{
    const struct shader_position used = shader->positions[ORDER_OF_USE];
    const struct shader_position created = shader->positions[ORDER_OF_CREATION];
    const uint64_t any_variant = hash_with(hash_with(0, shader->title), shader->shape);
    const uint64_t key = hash_with(any_variant, shader->variant);
    const uint64_t in_place = hash_with(key, shader->place);
    switch (rule) {
    case RULE_NAME:
        return shader->title[0] ? key : 0;
    case RULE_SAME_CODE:
        return shader->stage_hashes[0] && !shader->partner
                   ? hash_with(any_variant, shader->stage_hashes)
                   : 0;
    case RULE_NAME_ALONE:
        return shader->title[0] ? any_variant : 0;
    case RULE_PLACE:
        return shader->place ? hash_with(any_variant, shader->place) : 0;
    case RULE_BOTH_ORDERS:
        return created.key ? hash_word(hash_word(in_place, created.key), used.key) : 0;
    case RULE_ONLY_ONE_USED:
        return used.is_alone ? hash_word(in_place, used.key) : 0;
    case RULE_ONLY_ONE_CREATED:
        return created.is_alone ? hash_word(in_place, created.key) : 0;
    default:
        return other_stages(key, shader->stage_hashes, (size_t)(rule - RULE_OTHER_STAGES));
    }
}

static void note_old_id(struct shader_pairs *pairs, const char *id, const char *old_id)
{
    if (strlen(id) != SHADER_ID_SIZE || strlen(old_id) != SHADER_ID_SIZE)
        return;
    char short_id[SHORT_ID_SIZE + 1] = "";
    memcpy(short_id, id, SHORT_ID_SIZE);
    ((struct old_id *)map_named(&pairs->old_ids, 0, id, sizeof(struct old_id)))->id = old_id;
    ((struct old_id *)map_named(&pairs->old_ids, 0, short_id, sizeof(struct old_id)))->id = old_id;
}

struct same_key {
    struct map_entry entry;
    struct compared_shader *shaders[SIDE_COUNT];
    size_t counts[SIDE_COUNT];
};

/* Whether it paired any. */
static bool apply(struct shader_pairs *pairs, enum pairing_rule rule)
{
    struct map groups = {0};
    for (enum comparison_side side = 0; side < SIDE_COUNT; side++) {
        for (MAP_EACH(compared_shader, shader, &pairs->sides[side])) {
            const uint64_t key = shader->partner && rule > RULE_PLACE ? 0 : key_of(shader, rule);
            if (!key)
                continue;
            struct same_key *group = allocated(map_get(&groups, NULL, key, sizeof *group));
            group->shaders[side] = shader;
            group->counts[side]++;
        }
    }
    bool has_paired = false;
    for (MAP_EACH(same_key, group, &groups)) {
        struct compared_shader *base = group->shaders[SIDE_BASE], *new = group->shaders[SIDE_NEW];
        if (group->counts[SIDE_BASE] != 1 || group->counts[SIDE_NEW] != 1 || base->partner ||
            new->partner || new->is_settled)
            continue;
        base->partner = new;
        new->partner = base;
        new->paired_by = rule_name(rule);
        new->is_edit = rule < RULE_PLACE;
        note_old_id(pairs, new->entry.name, base->entry.name);
        has_paired = true;
    }
    map_clear(&groups);
    return has_paired;
}

/* Applies the surest rule of order that pairs any. That can give others a neighbour. */
static bool pair_some_by_order(struct shader_pairs *pairs)
{
    for (enum comparison_side side = 0; side < SIDE_COUNT; side++)
        for (enum shader_order order = 0; order < SHADER_ORDER_COUNT; order++)
            find_positions(&pairs->sides[side], side, order);
    enum pairing_rule rule = RULE_BOTH_ORDERS;
    while (rule < RULE_COUNT && !apply(pairs, rule))
        rule++;
    return rule < RULE_COUNT;
}

static void pair_all(struct shader_pairs *pairs)
{
    enum { MOST_ROUNDS = 8 }; /* each takes time for every shader */
    bool has_new = false;
    for (MAP_EACH(compared_shader, shader, &pairs->sides[SIDE_NEW])) {
        struct compared_shader *same =
            map_find_named(&pairs->sides[SIDE_BASE], 0, shader->entry.name);
        if (same && !same->partner)
            same->partner = shader;
        if (same)
            shader->partner = same;
        has_new |= !same && !shader->is_settled;
    }
    for (enum pairing_rule rule = 0; has_new && rule <= RULE_PLACE; rule++)
        apply(pairs, rule);
    for (int round = 0; has_new && round < MOST_ROUNDS && pair_some_by_order(pairs);)
        round++;
    for (MAP_EACH(compared_shader, shader, &pairs->sides[SIDE_NEW]))
        shader->is_settled = true;
}

void shader_pairs_add_run(struct shader_pairs *pairs, enum comparison_side side,
                          const struct shader_catalog *catalog, struct shader_times *times)
{
    struct shader_survey survey = {pairs, &pairs->sides[side], map_count(&pairs->sides[side])};
    for (MAP_EACH(shader_facts, facts, &catalog->shaders))
        add_shader(&pairs->texts, survey.side, facts);
    shader_times_each(times, NULL, note_run, &survey);
    for (MAP_EACH(compared_shader, shader, survey.side))
        if (survey.known_count && shader->entry.index >= survey.known_count)
            shader->order_ns[ORDER_OF_USE] = shader->order_ns[ORDER_OF_CREATION] = NO_TIME;
    if (side == SIDE_NEW)
        pair_all(pairs);
}

void shader_pairs_free(struct shader_pairs *pairs)
{
    map_clear(&pairs->sides[SIDE_BASE]);
    map_clear(&pairs->sides[SIDE_NEW]);
    map_clear(&pairs->old_ids);
    map_clear(&pairs->texts);
}
