/* An edit changes a shader's id. Each rule below gives the shaders that only one side has a key,
 * and two are paired if they alone have the same. */
#include "analysis/compare/shader_pairs.h"

#include "base/text.h"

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

/* A shader without a partner. */
struct candidate {
    struct compared_shader *shader;
    enum comparison_side side;
    /* Between which shaders with partners it comes, and where among the others there. NULL if that
     * does not tell it from them. */
    const char *positions[SHADER_ORDER_COUNT];
    bool is_alone[SHADER_ORDER_COUNT];
};
typedef ARRAY(struct candidate) candidate_list;

struct ordered_shader {
    int64_t ns;
    const struct compared_shader *shader;
    size_t candidate; /* its index, if it has no partner */
};

static int compare_ordered(const void *left, const void *right)
{
    const struct ordered_shader *a = left, *b = right;
    const int order = COMPARE(a->ns, b->ns);
    return order ? order : COMPARE(a->shader->entry.index, b->shader->entry.index);
}

static const char *base_id_of(const struct compared_shader *shader, enum comparison_side side)
{
    return (side == SIDE_BASE ? shader : shader->partner)->entry.name;
}

/* Threads race, so only one thread's creations have an order. */
static void place_gap(struct map *texts, candidate_list *candidates, enum shader_order order,
                      const struct ordered_shader *gap, size_t count, const char *neighbours)
{
    for (size_t i = 1; order == ORDER_OF_CREATION && i < count; i++)
        if (gap[i].shader->created_tid != gap->shader->created_tid)
            return;
    for (size_t i = 0; i < count; i++) {
        struct candidate *candidate = &candidates->items[gap[i].candidate];
        candidate->positions[order] =
            text_keep_made(texts, text_format("%s %zu of %zu", neighbours, i, count));
        candidate->is_alone[order] = count == 1;
    }
}

/* The side's candidates are the list's last, from `first` on. */
static void find_positions(struct shader_pairs *pairs, enum comparison_side side,
                           enum shader_order order, candidate_list *candidates, size_t first)
{
    ARRAY(struct ordered_shader) all = {0};
    for (MAP_EACH(compared_shader, shader, &pairs->sides[side])) {
        if (shader->order_ns[order] != NO_TIME)
            ARRAY_APPEND(all, ((struct ordered_shader){shader->order_ns[order], shader, first}));
        first += !shader->partner;
    }
    array_sort(&all, compare_ordered);
    for (size_t start = 0, end; start < all.count; start = end + 1) {
        for (end = start; end < all.count && !all.items[end].shader->partner;)
            end++;
        char *neighbours =
            text_format("%s %s", start ? base_id_of(all.items[start - 1].shader, side) : "",
                        end < all.count ? base_id_of(all.items[end].shader, side) : "");
        place_gap(&pairs->texts, candidates, order, all.items + start, end - start, neighbours);
        free(neighbours);
    }
    free(all.items);
}

/* The hashes of all stages but one. NULL if there is no such stage, or no other. */
static char *other_stages(const char *hashes, size_t left_out)
{
    struct text_list stages = text_split(hashes, ", ");
    char *others = NULL;
    for (size_t i = 0; stages.count > 1 && left_out < stages.count && i < stages.count; i++)
        text_append(&others, " ", "%s", i == left_out ? "?" : stages.items[i]);
    text_list_free(&stages);
    return others;
}

/* The surest first. Every key also holds the title and the shape. */
enum pairing_rule {
    RULE_NAME,
    RULE_OTHER_STAGES, /* one for each stage that may be the edited one */
    RULE_PLACE = RULE_OTHER_STAGES + MOST_STAGES,
    RULE_BOTH_ORDERS,
    RULE_ONLY_ONE_USED,
    RULE_ONLY_ONE_CREATED,
    RULE_SAME_CODE, /* these two let the variant differ */
    RULE_NAME_ALONE,
    RULE_COUNT
};

static const char *rule_name(enum pairing_rule rule)
{
    return rule == RULE_NAME || rule == RULE_NAME_ALONE  ? "name"
           : rule < RULE_PLACE || rule == RULE_SAME_CODE ? "code"
           : rule == RULE_PLACE                          ? "place"
                                                         : "order";
}

/* What the rule goes by; NULL if the candidate lacks that. The caller frees it. */
static char *evidence_of(const struct candidate *candidate, enum pairing_rule rule)
{
    const struct compared_shader *shader = candidate->shader;
    const char *used = candidate->positions[ORDER_OF_USE];
    const char *created = candidate->positions[ORDER_OF_CREATION];
    const char *text;
    switch (rule) {
    case RULE_NAME:
    case RULE_NAME_ALONE:
        text = shader->title[0] ? "" : NULL;
        break;
    case RULE_PLACE:
        text = shader->place;
        break;
    case RULE_BOTH_ORDERS:
        return created ? text_format("%s\n%s", created, used ? used : "") : NULL;
    case RULE_ONLY_ONE_USED:
        text = candidate->is_alone[ORDER_OF_USE] ? used : NULL;
        break;
    case RULE_ONLY_ONE_CREATED:
        text = candidate->is_alone[ORDER_OF_CREATION] ? created : NULL;
        break;
    case RULE_SAME_CODE:
        text = shader->stage_hashes[0] ? shader->stage_hashes : NULL;
        break;
    default:
        return other_stages(shader->stage_hashes, (size_t)(rule - RULE_OTHER_STAGES));
    }
    return text ? text_format("%s", text) : NULL;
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
static bool apply(struct shader_pairs *pairs, const candidate_list *candidates,
                  enum pairing_rule rule)
{
    struct map groups = {0};
    for (ARRAY_EACH(candidate, *candidates)) {
        struct compared_shader *shader = candidate->shader;
        char *evidence = evidence_of(candidate, rule);
        if (!evidence)
            continue;
        char *key = text_format("%s\n%s\n%s\n%s", shader->title, shader->shape,
                                rule < RULE_SAME_CODE ? shader->variant : "", evidence);
        struct same_key *group = map_named(&groups, 0, key, sizeof *group);
        group->shaders[candidate->side] = shader;
        group->counts[candidate->side]++;
        free(key);
        free(evidence);
    }
    bool has_paired = false;
    for (MAP_EACH(same_key, group, &groups)) {
        struct compared_shader *base = group->shaders[SIDE_BASE], *new = group->shaders[SIDE_NEW];
        if (group->counts[SIDE_BASE] != 1 || group->counts[SIDE_NEW] != 1 || new->is_settled)
            continue;
        base->partner = new;
        new->partner = base;
        base->paired_by = new->paired_by = rule_name(rule);
        note_old_id(pairs, new->entry.name, base->entry.name);
        has_paired = true;
    }
    map_clear(&groups);
    return has_paired;
}

/* Applies the surest rule that pairs any. That can remove a rival or give a neighbour. */
static bool pair_some(struct shader_pairs *pairs)
{
    candidate_list candidates = {0};
    for (enum comparison_side side = 0; side < SIDE_COUNT; side++) {
        const size_t first = candidates.count;
        for (MAP_EACH(compared_shader, shader, &pairs->sides[side]))
            if (!shader->partner)
                ARRAY_APPEND(candidates, ((struct candidate){shader, .side = side}));
        for (enum shader_order order = 0; candidates.count && order < SHADER_ORDER_COUNT; order++)
            find_positions(pairs, side, order, &candidates, first);
    }
    enum pairing_rule rule = 0;
    while (rule < RULE_COUNT && !apply(pairs, &candidates, rule))
        rule++;
    free(candidates.items);
    return rule < RULE_COUNT;
}

static void pair_all(struct shader_pairs *pairs)
{
    enum { MOST_ROUNDS = 64 }; /* real programs need a few, and each takes time for every shader */
    for (MAP_EACH(compared_shader, shader, &pairs->sides[SIDE_NEW])) {
        struct compared_shader *same =
            map_find_named(&pairs->sides[SIDE_BASE], 0, shader->entry.name);
        if (same && !same->partner)
            same->partner = shader;
        if (same)
            shader->partner = same;
    }
    for (int round = 0; round < MOST_ROUNDS && pair_some(pairs);)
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
