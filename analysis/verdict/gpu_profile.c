/* Builds the tree of a queue's work, and walks down it to the node that costs most. */
#include "analysis/verdict/gpu_profile.h"

#include "os/command/text.h"

/* A name that the layers make up says less than any of the program's around it. */
static bool is_named(const struct gpu_name *name)
{
    if (name->rank <= RANK_COMMAND_BUFFER)
        return false;
    return name->rank == RANK_LABEL ||
           !os_pattern_matches(
               "@(render pass|?(default )framebuffer?( +([0-9]))|pipeline +([0-9a-f])|"
               "@(vk|gl|cl)[[:upper:]]*)",
               name->site->name, OS_PATTERN_GROUPS);
}

static struct gpu_node *node_of(struct gpu_profile *profile, const struct gpu_node *parent,
                                const struct gpu_name *name)
{
    const uint64_t key = (uint64_t)(parent ? parent->entry.index + 1 : 0) << 32 | name->entry.index;
    struct gpu_node *node = allocated(map_get(&profile->nodes, NULL, key, sizeof *node));
    if (!node->name)
        *node = (struct gpu_node){node->entry, name, parent, .is_named = is_named(name)};
    return node;
}

struct open_gpu_node {
    struct gpu_node *node;
    int64_t end_ns;
};

typedef ARRAY(struct open_gpu_node) open_nodes;

/* A zone lies in the innermost named one that holds all of it. */
static void add_zone(struct gpu_profile *profile, open_nodes *open, const struct gpu_zone_row *zone,
                     int64_t ns)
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
    struct gpu_node *node =
        node_of(profile, inside ? open->items[inside - 1].node : NULL, zone->name);
    struct gpu_amount *amount = ARRAY_AT(node->by_window, window);
    *amount = (struct gpu_amount){saturating_sum(amount->ns, ns),
                                  saturating_sum(amount->unnamed_ns, ns), amount->count + 1};
    /* A zone that holds all of the parent has had that taken out. A label may outlast a submit. */
    for (size_t i = 0; node->is_named && i < open->count; i++) {
        struct gpu_amount *around = &open->items[i].node->by_window.items[window];
        const bool holds_parent =
            i < inside && open->items[i].end_ns >= open->items[inside - 1].end_ns;
        if (open->items[i].end_ns >= zone->at.end_ns && !holds_parent)
            around->unnamed_ns -= least_of(around->unnamed_ns, ns);
    }
    if (open->count < MOST_DEPTH)
        ARRAY_APPEND(*open, ((struct open_gpu_node){node, zone->at.end_ns}));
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
    while (row_next(&zones, &zone)) {
        if (by_submit ? zone.submit_ns >= window->start_ns && zone.submit_ns < window->end_ns
                      : zone.at.end_ns > window->start_ns)
            add_zone(profile, &open, &zone,
                     is_frame
                         ? time_set_within(&busy, zone.at.ns, zone.at.end_ns)
                         : queue_busy_ns(&model->gpu, queue, most_of(zone.at.ns, window->start_ns),
                                         least_of(zone.at.end_ns, window->end_ns)));
    }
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

int64_t gpu_node_growth_ns(const struct gpu_profile *profile, const struct gpu_node *node)
{
    return node ? most_of(0, node->actual.ns - (profile->has_base ? node->typical.ns : 0)) : 0;
}

static int64_t weight_of(const struct gpu_profile *profile, const struct gpu_node *node)
{
    if (!node || node->is_named)
        return gpu_node_growth_ns(profile, node);
    return most_of(0, node->actual.unnamed_ns - (profile->has_base ? node->typical.unnamed_ns : 0));
}

/* The heaviest of a node's children: two with names of the program's, and one of each rank without.
 */
struct heaviest_children {
    const struct gpu_node *named, *next_named, *unnamed[RANK_LEAF + 1];
    int64_t named_total_ns;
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

/* The innermost unnamed child that is no small share of what holds it. A framebuffer says more than
 * a command. */
static const struct gpu_node *best_unnamed(const struct gpu_profile *profile,
                                           const struct heaviest_children *children)
{
    const struct gpu_node *best = NULL;
    for (enum gpu_rank rank = RANK_SUBMIT; rank <= RANK_LEAF; rank++) {
        const struct gpu_node *node = children->unnamed[rank];
        const int64_t ns = weight_of(profile, node), best_ns = weight_of(profile, best);
        const bool is_in_framebuffer = best && best->name->rank == RANK_PASS &&
                                       strcmp(best->name->site->name, "render pass") != 0;
        if (ns > (is_in_framebuffer ? best_ns : best_ns / 7))
            best = node;
    }
    return best;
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
        const int64_t least_ns = most_of(gpu_node_growth_ns(profile, culprit) / 2,
                                         gpu_node_growth_ns(profile, multiplied));
        if (node->parent == (culprit->is_named ? culprit : NULL) && has_multiplied(profile, node) &&
            gpu_node_growth_ns(profile, node) >= least_ns)
            multiplied = node;
    }
    return multiplied;
}

void gpu_profile_finish(struct gpu_profile *profile, enum gpu_measure measure)
{
    const size_t count = profile->window_count;
    profile->has_base = measure == GPU_FIRST_GROWTH;
    for (MAP_EACH(gpu_node, node, &profile->nodes)) {
        node->actual = median_amount(node, 0, measure == GPU_MEDIANS ? count : 1);
        node->typical = median_amount(node, 1, count);
    }
    profile->culprit = find_culprit(profile);
    profile->multiplied = find_multiplied(profile);
}

void gpu_profile_free(struct gpu_profile *profile)
{
    for (MAP_EACH(gpu_node, node, &profile->nodes))
        free(node->by_window.items);
    map_clear(&profile->nodes);
}
