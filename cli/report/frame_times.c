/* Gathers frame times, joining neighbours whenever there are too many to keep. */
#include "cli/report/frame_times.h"

enum { MOST_GROUPS = 4096 };

static void join(struct frame_group *group, const struct frame_group *next)
{
    group->count += next->count;
    group->total_ns = saturating_sum(group->total_ns, next->total_ns);
    group->hitch_count += next->hitch_count;
    if (next->longest.duration_ns > group->longest.duration_ns)
        group->longest = next->longest;
}

static void halve(struct frame_times *times)
{
    struct frame_group *groups = times->groups.items;
    times->groups.count /= 2;
    times->halvings++;
    for (size_t i = 0; i < times->groups.count; i++) {
        groups[i] = groups[2 * i];
        join(&groups[i], &groups[2 * i + 1]);
    }
}

bool frame_times_add(void *context, const struct frame_row *row)
{
    struct frame_times *times = context;
    const struct frame_group alone = {.first = row->frame,
                                      .count = 1,
                                      .hitch_count = row->hitch,
                                      .total_ns = row->duration_ns,
                                      .longest = {row->frame, row->cause, row->duration_ns,
                                                  row->cpu_busy_ns, row->cpu_wait_ns,
                                                  row->gpu_busy_ns}};
    const size_t count = times->groups.count;
    distribution_add(&times->distribution, row->duration_ns);
    if (count && times->groups.items[count - 1].count < UINT64_C(1) << times->halvings) {
        join(&times->groups.items[count - 1], &alone);
        return true;
    }
    if (count == MOST_GROUPS)
        halve(times);
    ARRAY_APPEND(times->groups, alone);
    return true;
}

static void write_time(struct json *json, int64_t ns)
{
    if (ns == NO_TIME)
        json_null(json, NULL);
    else
        json_int(json, NULL, ns);
}

/* A group names its cause by its index in this list. */
static void write_causes(struct json *json)
{
    json_begin_array(json, "causes");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        json_begin_object(json, NULL);
        json_string(json, "key", cause_keys[cause]);
        json_string(json, "title", cause_titles[cause]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_groups(struct json *json, const struct frame_times *times)
{
    json_begin_array(json, "groups");
    for (ARRAY_EACH(group, times->groups)) {
        json_begin_array(json, NULL);
        json_uint(json, NULL, group->first);
        json_uint(json, NULL, group->count);
        json_int(json, NULL, group->total_ns / (int64_t)group->count);
        json_uint(json, NULL, group->hitch_count);
        json_uint(json, NULL, group->longest.frame);
        json_uint(json, NULL, group->longest.cause);
        write_time(json, group->longest.duration_ns);
        write_time(json, group->longest.cpu_busy_ns);
        write_time(json, group->longest.cpu_wait_ns);
        write_time(json, group->longest.gpu_busy_ns);
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_bins(struct json *json, const struct distribution *distribution)
{
    json_begin_array(json, "bins");
    for (size_t i = 0; i < distribution_bin_count(distribution); i++) {
        struct bin bin = distribution_bin(distribution, i);
        if (!bin.count)
            continue;
        json_begin_array(json, NULL);
        json_int(json, NULL, bin.value);
        json_uint(json, NULL, bin.count);
        json_end_array(json);
    }
    json_end_array(json);
}

void frame_times_write(struct page_writer *page, const char *key, const struct frame_times *times,
                       bool over_run)
{
    struct json *json = &page->json;
    if (!times->distribution.count)
        return;
    json_begin_object(json, key);
    json_uint(json, "count", times->distribution.count);
    write_bins(json, &times->distribution);
    if (over_run) {
        write_causes(json);
        write_groups(json, times);
    }
    json_end_object(json);
}

void frame_times_free(struct frame_times *times)
{
    free(times->groups.items);
    distribution_free(&times->distribution);
}
