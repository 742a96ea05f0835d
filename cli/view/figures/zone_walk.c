/* Matches each name once, and passes over forests that have none of the wanted ones. */
#include "cli/view/figures/zone_walk.h"

#include "analysis/model/gpu_time.h"

#include "analysis/model/activity.h"
#include "cli/view/page.h"
#include "trace/event_forest.h"

#include <utf8proc.h>

const char *const zone_type_names[ZONE_TYPE_COUNT] = {"cpu_zone", "gpu_zone", "slice"};

/* Whether the text begins with `start`, in any case. */
static bool starts_alike(const char *text, const char *start)
{
    while (*start) {
        utf8proc_int32_t one, other;
        const utf8proc_ssize_t one_size = utf8proc_iterate((const uint8_t *)text, -1, &one);
        const utf8proc_ssize_t other_size = utf8proc_iterate((const uint8_t *)start, -1, &other);
        if (one_size <= 0 || other_size <= 0 || utf8proc_tolower(one) != utf8proc_tolower(other))
            return false;
        text += one_size;
        start += other_size;
    }
    return true;
}

static bool holds_text(const char *name, const char *text)
{
    while (*name && !starts_alike(name, text))
        name++;
    return *name || !*text;
}

static bool is_named(const char *name, const char *wanted)
{
    return !wanted || (name && page_shows_name_as(name, wanted));
}

bool zone_query_matches(const struct zone_query *query, const struct zone_key *key)
{
    return (!query->shader || key->type == ZONE_OF_GPU) &&
           (!query->pid || query->pid == key->pid) &&
           is_named(zone_type_names[key->type], query->type) && is_named(key->name, query->name) &&
           is_named(key->kind, query->kind) && is_named(key->queue, query->queue) &&
           (!query->text || holds_text(key->name, query->text));
}

/* `owner` tells it from others of its type and name. */
static struct zone_group *group_of(struct zone_walk *walk, uint64_t owner, struct zone_key key)
{
    struct zone_group *group =
        map_named(&walk->groups, owner * ZONE_TYPE_COUNT + key.type, key.name, sizeof *group);
    if (!group->total.key.name) {
        group->total.key = key;
        group->matches = zone_query_matches(&walk->query, &key);
    }
    return group;
}

static struct zone_group *group_of_site(struct zone_walk *walk, const struct trace_site *site,
                                        const struct trace_process *process)
{
    struct zone_group **group = ARRAY_AT(walk->by_site, site->index);
    if (!*group || (*group)->total.key.pid != process->pid)
        *group = group_of(walk, process->index,
                          (struct zone_key){ZONE_OF_CPU, process->pid, .name = site->name});
    return *group;
}

static inline bool count(struct zone_walk *walk, struct zone_group *group,
                         struct zone_instance instance)
{
    const int64_t ns = zone_instance_ns(&instance);
    if (!group->matches || ns < walk->query.least_ns ||
        (walk->query.below_ns && ns >= walk->query.below_ns) ||
        instance.end_ns < walk->ends.from_ns || instance.end_ns > walk->ends.to_ns)
        return true;
    group->total.count++;
    group->total.total_ns = saturating_sum(group->total.total_ns, ns);
    instance.key = &group->total.key;
    if (walk->take)
        walk->take(walk->context, &instance);
    return true;
}

static bool take_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    const struct trace_process *process = cpu->thread->process;
    const struct trace_site *site = cpu->zone.site;
    return count(context,
                 cpu->track
                     ? group_of(context, process->index,
                                (struct zone_key){ZONE_SLICE, process->pid, .name = site->name})
                     : group_of_site(context, site, process),
                 (struct zone_instance){
                     .start_ns = cpu->zone.start_ns, cpu->zone.end_ns, cpu->thread, cpu->track});
}

static bool take_forest(void *context, const struct trace_forest *forest)
{
    struct zone_walk *walk = context;
    if (walk->sites_number != forest->sites_number) {
        bool any_matches = false;
        for (size_t i = 0; i < forest->site_count; i++) {
            struct zone_group *group =
                group_of_site(walk, forest->sites[i], forest->thread->process);
            *ARRAY_AT(walk->by_forest_site, i) = group;
            any_matches |= group->matches;
        }
        walk->by_forest_site.count = any_matches ? forest->site_count : 0;
        walk->sites_number = forest->sites_number;
    }
    for (size_t i = 0; walk->by_forest_site.count && i < forest->count; i++) {
        const struct trace_forest_zone *zone = &forest->zones[i];
        const int64_t start_ns = forest->origin_ns + zone->start_ns;
        count(walk, walk->by_forest_site.items[zone->site],
              (struct zone_instance){
                  .start_ns = start_ns, start_ns + zone->length_ns, forest->thread});
    }
    return true;
}

static bool take_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct zone_walk *walk = context;
    const struct trace_queue *queue = gpu->queue;
    const char *wanted = walk->query.shader,
               *shader = wanted ? zone_text(&gpu->zone, "shader") : NULL;
    if (wanted && (!shader || strncmp(shader, wanted, strlen(wanted)) != 0))
        return true;
    const struct map_entry *kind = map_named(&walk->kinds, queue->index, gpu->kind, sizeof *kind);
    const struct zone_key key = {ZONE_OF_GPU, queue->process->pid, gpu->zone.site->name, gpu->kind,
                                 queue->name};
    const int64_t start_ns = gpu->zone.start_ns, end_ns = gpu->zone.end_ns;
    const int64_t ns = gpu_zone_duration_ns(&walk->pauses, queue, start_ns, end_ns,
                                            gpu_rank_of(gpu->kind) == RANK_LABEL);
    return count(walk, group_of(walk, kind->index, key),
                 (struct zone_instance){
                     .start_ns = start_ns, end_ns, .queue = queue, end_ns - start_ns - ns});
}

static bool take_pause(void *context, const struct trace_pause *pause)
{
    pauses_add(&((struct zone_walk *)context)->pauses, pause);
    return true;
}

bool zone_walk_read(struct zone_walk *walk, struct input *input)
{
    static const struct trace_visitor visitor = {.cpu_zone = take_cpu_zone,
                                                 .cpu_forest = take_forest,
                                                 .slice = take_cpu_zone,
                                                 .gpu_zone = take_gpu_zone,
                                                 .pause = take_pause};
    return input_read(input, &visitor, walk);
}

void zone_walk_free(struct zone_walk *walk)
{
    map_clear(&walk->groups);
    map_clear(&walk->kinds);
    pauses_free(&walk->pauses);
    free(walk->by_site.items);
    free(walk->by_forest_site.items);
}
