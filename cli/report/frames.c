/* Gathers frame times, joining neighbours whenever there are too many to keep. */
#include "cli/report/frames.h"

#include <stdlib.h>

enum { MOST_GROUPS = 4096 };

static void join(struct frame_group *group, const struct frame_group *next)
{
    group->count += next->count;
    group->total_ns = saturating_sum(group->total_ns, next->total_ns);
    if (next->longest_ns > group->longest_ns) {
        group->longest = next->longest;
        group->longest_ns = next->longest_ns;
    }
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

void frame_times_add(struct frame_times *times, const struct trace_frame *frame)
{
    if (frame->unfinished)
        return;
    const int64_t ns = frame->end_ns - frame->start_ns;
    const struct frame_group alone = {frame->number, 1, frame->number, ns, ns};
    const size_t count = times->groups.count;
    distribution_add(&times->distribution, ns);
    if (count && times->groups.items[count - 1].count < UINT64_C(1) << times->halvings) {
        join(&times->groups.items[count - 1], &alone);
        return;
    }
    if (count == MOST_GROUPS)
        halve(times);
    ARRAY_APPEND(times->groups, alone);
}

static void write_groups(struct json *json, const struct frame_times *times)
{
    json_begin_array(json, "groups");
    for (size_t i = 0; i < times->groups.count; i++) {
        const struct frame_group *group = &times->groups.items[i];
        json_begin_array(json, NULL);
        json_uint(json, NULL, group->first);
        json_uint(json, NULL, group->count);
        json_int(json, NULL, group->total_ns / (int64_t)group->count);
        json_uint(json, NULL, group->longest);
        json_int(json, NULL, group->longest_ns);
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

void frame_times_write(struct page *page, const char *key, const struct frame_times *times)
{
    struct json *json = &page->json;
    if (!times->distribution.count)
        return;
    json_begin_object(json, key);
    json_uint(json, "count", times->distribution.count);
    write_bins(json, &times->distribution);
    if (times->groups.count)
        write_groups(json, times);
    json_end_object(json);
}

void frame_times_free(struct frame_times *times)
{
    free(times->groups.items);
    distribution_free(&times->distribution);
}
