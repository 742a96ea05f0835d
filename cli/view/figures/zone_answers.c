/* The answers `instances`, `search` and `find`. */
#include "cli/common/texts.h"
#include "cli/view/figures/answers.h"
#include "cli/view/figures/history_state.h"
#include "cli/view/figures/shapes.h"
#include "cli/view/figures/window.h"
#include "cli/view/timeline/row_key.h"

static bool query_of(const struct question *question, struct zone_query *query)
{
    int64_t pid = 0, shortest_ns = 0, longest_ns = -1;
    if (!question_number(question, "pid", 0, UINT32_MAX, &pid) ||
        !question_number(question, "shortest", 0, MOST_PAGE_NS, &shortest_ns) ||
        !question_number(question, "longest", 0, MOST_PAGE_NS, &longest_ns))
        return false;
    *query = (struct zone_query){.type = question_text(question, "type"),
                                 .name = question_text(question, "name"),
                                 .kind = question_text(question, "kind"),
                                 .queue = question_text(question, "queue"),
                                 .text = question_text(question, "text"),
                                 .pid = (uint32_t)pid,
                                 .shader = question_text(question, "shader"),
                                 .least_ns = shortest_ns,
                                 .below_ns = longest_ns + 1};
    const bool is_narrow = query->name || query->text || query->shader;
    bool is_known = !query->type;
    for (size_t type = 0; type < ZONE_TYPE_COUNT && !is_known; type++)
        is_known = strcmp(query->type, zone_type_names[type]) == 0;
    if (!is_known)
        say("'type' must be cpu_zone, gpu_zone or slice");
    else if (!is_narrow)
        say("'name', 'text' or 'shader' must say which zones");
    return is_known && is_narrow;
}

static struct row_key_text row_of(const struct zone_instance *instance)
{
    const struct trace_cpu_zone cpu = {.thread = instance->thread, .track = instance->track};
    return instance->queue ? row_key_of_queue(instance->queue) : row_key_of_cpu_zone(&cpu);
}

static void write_instance(struct page_writer *page, const char *key,
                           const struct zone_instance *instance, int64_t origin_ns)
{
    struct json *json = &page->json;
    json_begin_object(json, key);
    write_zone_key(page, instance->key);
    write_span(json, instance->start_ns, instance->end_ns, origin_ns);
    json_string(json, "row", row_of(instance).text);
    json_uint(json, "tid", instance->thread ? instance->thread->tid : 0);
    char *thread = instance->thread ? thread_label(instance->thread) : NULL;
    page_name(page, "track",
              instance->queue   ? instance->queue->name
              : instance->track ? instance->track->name
                                : thread);
    free(thread);
    json_end_object(json);
}

enum { SLOWEST_COUNT = 20 };

struct instance_tally {
    struct distribution times;
    struct zone_instance slowest[SLOWEST_COUNT + 1]; /* the slowest first; the last is spare */
    size_t slowest_count;
};

static void tally_instance(void *context, const struct zone_instance *instance)
{
    struct instance_tally *tally = context;
    const int64_t ns = zone_instance_ns(instance);
    distribution_add(&tally->times, ns);
    size_t position = tally->slowest_count;
    for (struct zone_instance *slowest = tally->slowest;
         position && zone_instance_ns(&slowest[position - 1]) < ns; position--)
        slowest[position] = slowest[position - 1];
    if (position < SLOWEST_COUNT)
        tally->slowest[position] = *instance;
    tally->slowest_count += tally->slowest_count < SLOWEST_COUNT;
}

static bool read_instances(const struct question *question, struct page_writer *page)
{
    struct json *json = &page->json;
    const int64_t origin_ns = recording_status(question->recording).origin_ns;
    struct instance_tally tally = {0};
    struct zone_walk walk = {.ends = {INT64_MIN, INT64_MAX}, tally_instance, &tally};
    struct time_range range;
    struct input *input =
        query_of(question, &walk.query) ? question_window(question, &range) : NULL;
    if (!input)
        return false;
    const bool whole = zone_walk_read(&walk, input);
    write_range(json, range, origin_ns);
    json_uint(json, "count", tally.times.count);
    json_int(json, "total", tally.times.total);
    json_int(json, "min", tally.times.min);
    write_percentiles(json, &tally.times);
    write_bins(json, "bins", &tally.times);
    json_begin_array(json, "slowest");
    for (size_t i = 0; i < tally.slowest_count; i++)
        write_instance(page, NULL, &tally.slowest[i], origin_ns);
    json_end_array(json);
    distribution_free(&tally.times);
    zone_walk_free(&walk);
    input_close(input);
    return whole;
}

bool answer_instances(const struct question *question, struct page_writer *page)
{
    return answer_through_cache(&question->history->cache, read_instances, question, page);
}

static void write_match(struct page_writer *page, const void *items, size_t index)
{
    const struct zone_total *total = (const struct zone_total *)items + index;
    json_begin_object(&page->json, NULL);
    write_zone_key(page, &total->key);
    json_uint(&page->json, "count", total->count);
    json_int(&page->json, "total", total->total_ns);
    json_end_object(&page->json);
}

static void write_matches(struct page_writer *page, struct zone_census *census,
                          const struct zone_query *query)
{
    const zone_totals found = zone_census_search(census, query);
    write_list(page, "matches", write_match, found.items, found.count);
    free(found.items);
}

bool answer_search(const struct question *question, struct page_writer *page)
{
    struct zone_query query;
    if (!query_of(question, &query))
        return false;
    if (!question_text(question, "from") && !question_text(question, "to")) {
        const bool whole = zone_census_update(&question->history->census, question->recording);
        write_matches(page, &question->history->census, &query);
        return whole;
    }
    struct input *input = question_window(question, &(struct time_range){0});
    if (!input)
        return false;
    struct zone_census census;
    zone_census_init(&census);
    const bool whole = zone_census_count(&census, input);
    write_matches(page, &census, &query);
    zone_census_free(&census);
    input_close(input);
    return whole;
}

/* Zones are ordered by these, so that stepping passes over none of those that start together. */
struct zone_place {
    int64_t start_ns, end_ns; /* of two that start together, the longer is first */
    struct row_key_text row;
    const char *name;
};

static struct zone_place place_of(const struct zone_instance *instance)
{
    return (struct zone_place){instance->start_ns, instance->end_ns, row_of(instance),
                               instance->key->name};
}

static int compare_to_place(const struct zone_instance *instance, const struct zone_place *place)
{
    int order = COMPARE(instance->start_ns, place->start_ns);
    order = order ? order : COMPARE(place->end_ns, instance->end_ns);
    order = order ? order : strcmp(row_of(instance).text, place->row.text);
    if (order || page_shows_name_as(instance->key->name, place->name))
        return order;
    return strcmp(instance->key->name, place->name);
}

struct zone_finder {
    int direction;              /* 1 for later, -1 for earlier */
    struct zone_place past;     /* which the zone must lie beyond */
    struct time_range starts;   /* that this reading looks at, bounds included */
    struct zone_instance found; /* its key is NULL if there is none */
    struct zone_place found_place;
};

static void keep_nearest(void *context, const struct zone_instance *instance)
{
    struct zone_finder *finder = context;
    if (instance->start_ns < finder->starts.from_ns || instance->start_ns > finder->starts.to_ns ||
        finder->direction * compare_to_place(instance, &finder->past) <= 0 ||
        (finder->found.key &&
         finder->direction * compare_to_place(instance, &finder->found_place) >= 0))
        return;
    finder->found = *instance;
    finder->found_place = place_of(instance);
}

/* Without `end`, all that start at that time count as passed. */
static bool finder_of(const struct question *question, struct zone_finder *finder)
{
    const bool is_later = !question_text(question, "before");
    const char *row = question_text(question, "row"), *name = question_text(question, "zone");
    *finder = (struct zone_finder){
        is_later ? 1 : -1,
        .past = {INT64_MIN, is_later ? INT64_MIN : INT64_MAX, .name = name ? name : ""}};
    snprintf(finder->past.row.text, sizeof finder->past.row.text, "%s", row ? row : "");
    return question_time(question, is_later ? "after" : "before", &finder->past.start_ns) &&
           question_time(question, "end", &finder->past.end_ns);
}

/* Writes the zone, if there is one. */
static bool find_within(const struct question *question, struct page_writer *page,
                        const struct zone_query *query, struct zone_finder *finder, bool reads_all)
{
    struct input *input =
        recording_window(question->recording, reads_all ? INT64_MIN : finder->starts.from_ns,
                         reads_all ? INT64_MAX : finder->starts.to_ns + 1);
    if (!input)
        return false;
    struct zone_walk walk = {*query, {INT64_MIN, INT64_MAX}, keep_nearest, .context = finder};
    const bool whole = zone_walk_read(&walk, input);
    if (finder->found.key)
        write_instance(page, "found", &finder->found,
                       recording_status(question->recording).origin_ns);
    zone_walk_free(&walk);
    input_close(input);
    return whole;
}

/* Reads ever longer stretches, so that the cost follows the distance to the zone. A long
 * stretch takes longer to copy than the whole recording does to read. */
bool answer_find(const struct question *question, struct page_writer *page)
{
    enum { FIRST_PARTS = 2048, LAST_PARTS = 16, GROWTH = 4 };
    const struct recording_status status = recording_status(question->recording);
    struct zone_finder finder;
    struct zone_query query;
    if (!query_of(question, &query) || !finder_of(question, &finder))
        return false;
    struct time_range left = {status.start_ns, status.end_ns};
    if (finder.direction > 0)
        left.from_ns = most_of(left.from_ns, finder.past.start_ns);
    else
        left.to_ns = least_of(left.to_ns, finder.past.start_ns);
    const int64_t whole_ns = status.end_ns - status.start_ns;
    const bool may_exist = zone_census_may_have(&question->history->census, &query);
    for (int64_t length_ns = whole_ns / FIRST_PARTS + 1;
         may_exist && left.from_ns <= left.to_ns && !finder.found.key; length_ns *= GROWTH) {
        const bool reads_all =
            least_of(length_ns, left.to_ns - left.from_ns) > whole_ns / LAST_PARTS;
        finder.starts = left;
        if (finder.direction > 0 && !reads_all)
            finder.starts.to_ns = least_of(left.to_ns, left.from_ns + length_ns);
        else if (!reads_all)
            finder.starts.from_ns = most_of(left.from_ns, left.to_ns - length_ns);
        left = finder.direction > 0 ? (struct time_range){finder.starts.to_ns + 1, left.to_ns}
                                    : (struct time_range){left.from_ns, finder.starts.from_ns - 1};
        if (!find_within(question, page, &query, &finder, reads_all))
            return false;
    }
    if (!finder.found.key)
        json_null(&page->json, "found");
    return true;
}
