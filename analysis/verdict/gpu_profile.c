/* Builds the tree of a queue's work, and walks down it to the node that costs most. */
#include "analysis/verdict/gpu_profile.h"

#include "os/command/text.h"

/* Whether the name ends with the shader's id, or with its first digits. */
static bool is_made_of_id(const char *name, const char *id)
{
    enum { LEAST_DIGITS = 6 };
    const char *space = strrchr(name, ' ');
    return space && strlen(space + 1) >= LEAST_DIGITS && strstr(id, space + 1) == id;
}

/* A name that the layers make up says less than any of the program's around it. */
static bool is_named(const struct gpu_zone_row *zone)
{
    const struct gpu_name *name = zone->name;
    const char *text = name->site->name;
    if (name->rank <= RANK_LABEL || name->is_barrier)
        return name->rank == RANK_LABEL;
    if (zone->shaders && (is_made_of_id(text, zone->shaders->id) ||
                          os_pattern_matches("pass?( *[)])", text, OS_PATTERN_GROUPS)))
        return false;
    return !os_pattern_matches(
        "@(@(?(render )pass|?(default )framebuffer)?( +([0-9])x[0-9]*)|"
        "?(default )framebuffer +([0-9])|pipeline +([0-9a-f])|@(vk|gl|cl)[[:upper:]]*)",
        text, OS_PATTERN_GROUPS);
}

static uint64_t number_of(const struct gpu_node *node)
{
    return node ? (uint64_t)node->entry.index + 1 : 0;
}

static struct gpu_node *node_of(struct gpu_profile *profile, const struct gpu_node *parent,
                                const struct gpu_zone_row *zone)
{
    const uint64_t key = number_of(parent) << 32 | zone->name->entry.index;
    struct gpu_node *node = allocated(map_get(&profile->nodes, NULL, key, sizeof *node));
    if (!node->name)
        *node = (struct gpu_node){node->entry, zone->name, parent, .is_named = is_named(zone)};
    return node;
}

static void add_amount(const struct gpu_profile *profile, struct gpu_node *node, int64_t ns)
{
    struct gpu_amount *amount = ARRAY_AT(node->by_window, profile->window_count);
    *amount = (struct gpu_amount){saturating_sum(amount->ns, ns),
                                  saturating_sum(amount->unnamed_ns, ns), amount->count + 1};
}

struct open_gpu_node {
    struct gpu_node *node;
    int64_t end_ns;
    const struct zone_shaders *shaders;
    bool is_part;   /* its time, less that of its draws, goes to a part */
    bool has_draws; /* that were timed */
};

typedef ARRAY(struct open_gpu_node) open_nodes;

static void add_to_part(struct gpu_profile *profile, const struct gpu_node *holder,
                        const struct open_gpu_node *work, int64_t ns)
{
    const void *owner = !work->shaders              ? NULL
                        : work->shaders->count == 1 ? (const void *)work->shaders
                                                    : work->node->name;
    struct gpu_node *part =
        allocated(map_get(&profile->parts, owner, number_of(holder), sizeof *part));
    if (!part->name)
        *part = (struct gpu_node){part->entry, work->node->name, holder, .shaders = work->shaders,
                                  .has_draws = work->has_draws};
    add_amount(profile, part, ns);
}

/* How long the shaders within a pass ran, by their own zones. `later` stands just after the pass.
 */
static int64_t shaded_within_ns(const struct gpu_zone_row *pass, struct row_cursor later,
                                bool *has_draws)
{
    int64_t ns = 0;
    struct gpu_zone_row zone;
    later.to_ns = pass->at.end_ns;
    while (row_next(&later, &zone) && zone.name->rank != RANK_PASS) {
        if (zone.shaders && zone.at.end_ns <= pass->at.end_ns) {
            ns = saturating_sum(ns, zone.at.end_ns - zone.at.ns);
            *has_draws = true;
        }
    }
    return ns;
}

/* Gives a zone's time to its shader, within its own node and all that hold it. Timed draws count
 * in place of their pass, but if they miss half of it the rest counts too: see `shader_run` in
 * analysis/shaders/times.h. A label has as much of an unsplit pass as lies within it. */
static void add_to_parts(struct gpu_profile *profile, const open_nodes *open,
                         struct open_gpu_node *work, const struct gpu_zone_row *zone,
                         struct row_cursor later, int64_t ns)
{
    const enum gpu_rank rank = zone->name->rank;
    const int64_t whole_ns = zone->at.end_ns - zone->at.ns;
    for (ARRAY_EACH(around, *open)) {
        const int64_t within_ns = least_of(around->end_ns, zone->at.end_ns) - zone->at.ns;
        if (rank == RANK_LABEL && around->is_part && !around->has_draws)
            add_to_part(profile, work->node, around, portion_of(ns, within_ns, whole_ns));
    }
    work->is_part = zone->shaders || zone->name->is_barrier;
    if (rank == RANK_PASS && zone->shaders) {
        const int64_t drawn_ns = shaded_within_ns(zone, later, &work->has_draws);
        work->is_part = drawn_ns <= whole_ns / 2;
        ns = most_of(0, ns - drawn_ns);
    }
    if (!work->is_part)
        return;
    add_to_part(profile, work->node, work, ns);
    add_to_part(profile, NULL, work, ns);
    for (ARRAY_EACH(around, *open)) {
        const int64_t within_ns = least_of(around->end_ns, zone->at.end_ns) - zone->at.ns;
        const enum gpu_rank outer = around->node->name->rank;
        if (outer == RANK_LABEL || (outer < rank && within_ns == whole_ns))
            add_to_part(profile, around->node, work, portion_of(ns, within_ns, whole_ns));
    }
}

/* A zone lies in the innermost named one that holds all of it. */
static void add_zone(struct gpu_profile *profile, open_nodes *open, const struct gpu_zone_row *zone,
                     struct row_cursor later, int64_t ns)
{
    enum { MOST_DEPTH = 64 };
    const size_t window = profile->window_count;
    size_t kept = 0, inside = 0;
    for (size_t i = 0; i < open->count; i++) {
        const struct open_gpu_node around = open->items[i];
        if (around.end_ns <= zone->at.ns && around.end_ns < zone->at.end_ns)
            continue;
        open->items[kept++] = around;
        inside = around.node->is_named && around.end_ns >= zone->at.end_ns ? kept : inside;
    }
    open->count = kept;
    struct gpu_node *node = node_of(profile, inside ? open->items[inside - 1].node : NULL, zone);
    add_amount(profile, node, ns);
    /* A zone that holds all of the parent has had that taken out. A label may outlast a submit. */
    for (size_t i = 0; node->is_named && i < open->count; i++) {
        struct gpu_amount *around = &open->items[i].node->by_window.items[window];
        const bool holds_parent =
            i < inside && open->items[i].end_ns >= open->items[inside - 1].end_ns;
        if (open->items[i].end_ns >= zone->at.end_ns && !holds_parent)
            around->unnamed_ns -= least_of(around->unnamed_ns, ns);
    }
    struct open_gpu_node opened = {node, zone->at.end_ns, .shaders = zone->shaders};
    add_to_parts(profile, open, &opened, zone, later, ns);
    if (open->count < MOST_DEPTH)
        ARRAY_APPEND(*open, opened);
    profile->error_ns = most_of(profile->error_ns, zone->error_ns);
    if (window > 0)
        return;
    if (!node->first.name)
        node->first = *zone;
    node->last_end_ns = most_of(node->last_end_ns, zone->at.end_ns);
    if (!node->longest.name ||
        zone->at.end_ns - zone->at.ns > node->longest.at.end_ns - node->longest.at.ns)
        node->longest = *zone;
}

static bool is_work_of(const struct gpu_zone_row *zone, const struct thread_window *window,
                       bool by_submit)
{
    return by_submit ? zone->submit_ns >= window->start_ns && zone->submit_ns < window->end_ns
                     : zone->at.end_ns > window->start_ns;
}

/* Returns the frame's passes, paired with the first frame's; none if it is the first. */
static pass_names match_passes(struct gpu_profile *profile, struct row_cursor zones,
                               const struct thread_window *window)
{
    pass_names passes = {0};
    struct gpu_zone_row zone;
    while (row_next(&zones, &zone))
        if (is_work_of(&zone, window, !window->ends_on_gpu))
            pass_names_add(profile->window_count ? &passes : &profile->first_passes, zone.name);
    pass_names_match(&passes, &profile->first_passes);
    return passes;
}

void gpu_profile_add(struct gpu_profile *profile, struct model *model, uint32_t queue,
                     const struct thread_window *window, bool is_frame)
{
    const bool by_submit = is_frame && !window->ends_on_gpu;
    struct time_set busy = {0};
    (by_submit ? queue_add_submitted_time
               : queue_add_busy_time)(&model->gpu, queue, window->start_ns, window->end_ns, &busy);
    open_nodes open = {0};
    struct gpu_zone_row zone;
    struct row_cursor zones =
        rows_between(&model->gpu.zones, queue, is_frame ? window->start_ns : INT64_MIN,
                     busy.count ? busy.items[busy.count - 1].end_ns : INT64_MIN);
    pass_names passes = is_frame ? match_passes(profile, zones, window) : (pass_names){0};
    while (row_next(&zones, &zone)) {
        zone.name = pass_names_resolve(&passes, zone.name);
        if (is_work_of(&zone, window, by_submit))
            add_zone(profile, &open, &zone, zones,
                     is_frame
                         ? time_set_within(&busy, zone.at.ns, zone.at.end_ns)
                         : queue_busy_ns(&model->gpu, queue, most_of(zone.at.ns, window->start_ns),
                                         least_of(zone.at.end_ns, window->end_ns)));
    }
    map_clear(&passes);
    free(open.items);
    free(busy.items);
    profile->window_count++;
}

static struct gpu_amount median_amount(const struct gpu_node *node, size_t first, size_t end)
{
    int64_t ns[MOST_COMPARED] = {0}, unnamed_ns[MOST_COMPARED] = {0}, counts[MOST_COMPARED] = {0};
    for (size_t i = first; i < end && i < node->by_window.count; i++) {
        ns[i - first] = node->by_window.items[i].ns;
        unnamed_ns[i - first] = node->by_window.items[i].unnamed_ns;
        counts[i - first] = node->by_window.items[i].count;
    }
    return (struct gpu_amount){lower_median(ns, end - first), lower_median(unnamed_ns, end - first),
                               lower_median(counts, end - first)};
}

static int64_t weight_of(const struct gpu_profile *profile, const struct gpu_node *node)
{
    if (!node || node->is_named)
        return gpu_node_growth_ns(node);
    return most_of(0, node->actual.unnamed_ns - (profile->has_base ? node->typical.unnamed_ns : 0));
}

/* The heaviest of a node's children: two with names of the program's, and one of each rank without.
 */
struct heaviest_children {
    const struct gpu_node *named, *next_named, *unnamed[RANK_LEAF + 1];
    int64_t named_total_ns;
    int64_t shaded_ns; /* of the unnamed ones whose shaders are known */
};

static struct heaviest_children heaviest_below(const struct gpu_profile *profile,
                                               const struct gpu_node *parent)
{
    struct heaviest_children children = {0};
    for (MAP_EACH(gpu_node, node, &profile->nodes)) {
        const struct gpu_node **best =
            node->is_named ? &children.named : &children.unnamed[node->name->rank];
        if (node->parent != parent)
            continue;
        if (node->is_named)
            children.named_total_ns =
                saturating_sum(children.named_total_ns, weight_of(profile, node));
        else if (node->first.shaders)
            children.shaded_ns = saturating_sum(children.shaded_ns, weight_of(profile, node));
        const struct gpu_node *loser = node;
        if (weight_of(profile, node) > weight_of(profile, *best)) {
            loser = *best;
            *best = node;
        }
        if (node->is_named && weight_of(profile, loser) > weight_of(profile, children.next_named))
            children.next_named = loser;
    }
    return children;
}

/* The innermost unnamed child that is no small share of what holds it, or the dearest of many
 * shaders that fill that. A pass that is told from others says more than a command. */
static const struct gpu_node *best_unnamed(const struct gpu_profile *profile,
                                           const struct heaviest_children *children)
{
    const struct gpu_node *best = NULL;
    for (enum gpu_rank rank = RANK_SUBMIT; rank <= RANK_LEAF; rank++) {
        const struct gpu_node *node = children->unnamed[rank];
        const int64_t ns = weight_of(profile, node), best_ns = weight_of(profile, best);
        const bool is_in_framebuffer = best && best->name->rank == RANK_PASS &&
                                       strcmp(best->name->site->name, "render pass") != 0;
        const bool is_of_many = node && node->first.shaders && children->shaded_ns > best_ns / 2;
        if (ns > (is_in_framebuffer ? best_ns : is_of_many ? 0 : best_ns / 7))
            best = node;
    }
    return best;
}

/* A shader that runs in several labels says less about where the time went than a label that holds
 * little else. */
static bool says_less_than_parent(const struct gpu_profile *profile, const struct gpu_node *node)
{
    if (!node->parent || node->name->rank != RANK_LEAF || !node->first.shaders ||
        weight_of(profile, node) < weight_of(profile, node->parent) / 4 * 3)
        return false;
    for (MAP_EACH(gpu_node, other, &profile->nodes))
        if (other->name == node->name && other->parent && other->parent->name != node->parent->name)
            return true;
    return false;
}

/* Goes down into a zone's heaviest child if that is most of the zone, or if the zone holds most of
 * all work and so says little. In that case its children compete with its siblings. */
static const struct gpu_node *find_culprit(const struct gpu_profile *profile)
{
    const struct gpu_node *culprit = NULL, *passed_over = NULL;
    for (bool is_around_all = true;;) {
        const struct heaviest_children children = heaviest_below(profile, culprit);
        const struct gpu_node *unnamed = best_unnamed(profile, &children);
        const int64_t named_ns = weight_of(profile, children.named);
        const int64_t unnamed_ns = weight_of(profile, unnamed);
        const int64_t whole_ns = weight_of(profile, culprit);
        /* What a submit has besides its named zones is the sum of many things. */
        const bool is_sum = unnamed && unnamed->name->rank <= RANK_COMMAND_BUFFER;
        if (!children.named || unnamed_ns > (is_sum ? children.named_total_ns : named_ns))
            return culprit ? culprit : unnamed;
        const bool is_most = named_ns >= whole_ns / 10 * 6;
        if (!is_most && !(is_around_all && children.named_total_ns >= whole_ns / 10 * 6 &&
                          named_ns >= whole_ns / 7))
            return culprit;
        if (weight_of(profile, passed_over) > named_ns)
            return passed_over;
        if (says_less_than_parent(profile, children.named))
            return culprit;
        if (weight_of(profile, children.next_named) > weight_of(profile, passed_over))
            passed_over = children.next_named;
        is_around_all = is_around_all && named_ns >= (children.named_total_ns + unnamed_ns) / 2;
        culprit = children.named;
    }
}

static bool has_multiplied(const struct gpu_profile *profile, const struct gpu_node *node)
{
    const int64_t more = node->actual.count - node->typical.count;
    return profile->has_base && more > 1 && more >= node->typical.count / 2;
}

static const struct gpu_node *find_multiplied(const struct gpu_profile *profile)
{
    const struct gpu_node *culprit = profile->culprit, *multiplied = NULL;
    if (!culprit || has_multiplied(profile, culprit))
        return culprit;
    for (MAP_EACH(gpu_node, node, &profile->nodes)) {
        const int64_t least_ns =
            most_of(gpu_node_growth_ns(culprit) / 2, gpu_node_growth_ns(multiplied));
        if (node->parent == (culprit->is_named ? culprit : NULL) && has_multiplied(profile, node) &&
            gpu_node_growth_ns(node) >= least_ns)
            multiplied = node;
    }
    return multiplied;
}

static void take_medians(struct map *nodes, size_t window_count, enum gpu_measure measure)
{
    for (MAP_EACH(gpu_node, node, nodes)) {
        node->actual = median_amount(node, 0, measure == GPU_MEDIANS ? window_count : 1);
        node->typical = median_amount(node, 1, window_count);
        node->growth_ns =
            most_of(0, node->actual.ns - (measure == GPU_FIRST_GROWTH ? node->typical.ns : 0));
    }
}

void gpu_profile_finish(struct gpu_profile *profile, enum gpu_measure measure)
{
    const size_t count = profile->window_count;
    profile->has_base = measure == GPU_FIRST_GROWTH;
    take_medians(&profile->nodes, count, measure);
    take_medians(&profile->parts, count, measure);
    profile->culprit = find_culprit(profile);
    profile->multiplied = find_multiplied(profile);
}

static int compare_parts(const void *left, const void *right)
{
    const struct gpu_node *a = *(const struct gpu_node *const *)left;
    const struct gpu_node *b = *(const struct gpu_node *const *)right;
    const int order = COMPARE(b->growth_ns, a->growth_ns);
    return order ? order : COMPARE(a->entry.index, b->entry.index);
}

gpu_parts gpu_profile_parts(const struct gpu_profile *profile, const struct gpu_node *node)
{
    gpu_parts parts = {0};
    for (MAP_EACH(gpu_node, part, &profile->parts))
        if (part->parent == node && part->growth_ns > 0)
            ARRAY_APPEND(parts, part);
    array_sort(&parts, compare_parts);
    return parts;
}

size_t gpu_profile_shader_count(const struct gpu_profile *profile, const struct gpu_node *node)
{
    size_t count = 0;
    for (MAP_EACH(gpu_node, part, &profile->parts))
        count += part->parent == node && part->shaders && part->actual.count;
    return count;
}

const struct gpu_node *gpu_profile_main_part(const struct gpu_profile *profile,
                                             const struct gpu_node *node)
{
    gpu_parts parts = gpu_profile_parts(profile, node);
    const struct gpu_node *part = node && parts.count ? parts.items[0] : NULL;
    free(parts.items);
    return part && part->shaders && part->growth_ns >= node->growth_ns / 7 ? part : NULL;
}

static void free_nodes(struct map *nodes)
{
    for (MAP_EACH(gpu_node, node, nodes))
        free(node->by_window.items);
    map_clear(nodes);
}

void gpu_profile_free(struct gpu_profile *profile)
{
    free_nodes(&profile->nodes);
    free_nodes(&profile->parts);
    map_clear(&profile->first_passes);
}
