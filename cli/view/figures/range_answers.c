/* The answers `summary`, `tables` and `flame`, each of which reads one range. */
#include "cli/explain/explain_input.h"
#include "cli/shaders/tables.h"
#include "cli/stats/tables.h"
#include "cli/view/figures/answers.h"
#include "cli/view/figures/flame.h"
#include "cli/view/figures/history_state.h"
#include "cli/view/figures/shapes.h"
#include "cli/view/figures/summary.h"
#include "cli/view/figures/window.h"
#include "os/clocks.h"

enum { TABLE_BYTES = 500000, FLAME_BYTES = 1000000, RECENT_S = 5 };

static uint32_t judged_series_id(struct frame_history *history,
                                 const struct explanation *explanation)
{
    uint32_t id = NO_SERIES;
    os_lock(&history->mutex);
    for (ARRAY_EACH(process, explanation->processes))
        if (explanation->series && (*process)->pid == explanation->pid)
            id = history_series_of(history, *process, explanation->series)->entry.index;
    os_unlock(&history->mutex);
    return id;
}

static bool read_summary(const struct question *question, struct page_writer *page)
{
    const struct recording_status status = recording_status(question->recording);
    const bool is_recent =
        status.is_live && !question_text(question, "from") && !question_text(question, "to");
    struct input *input =
        is_recent ? recording_window(question->recording, status.settled_ns - RECENT_S * NS_PER_S,
                                     status.settled_ns)
                  : question_window(question, &(struct time_range){0});
    if (!input)
        return false;
    struct run_figures run = {.name = status.name};
    const struct explain_options options = {.worst = SUMMARY_WORST_COUNT, .path = status.name};
    const bool whole =
        explain_input(input, options, &run.explanation) && stats_read(input, false, &run.stats);
    if (whole && is_recent) {
        os_lock(&question->history->mutex);
        known_losses_exchange(&question->history->losses, &run.stats);
        os_unlock(&question->history->mutex);
    }
    if (whole)
        summary_write(page,
                      &(struct run_summary){&run, NULL,
                                            judged_series_id(question->history, &run.explanation),
                                            is_recent, TABLE_BYTES},
                      status.origin_ns);
    stats_free(&run.stats);
    explanation_free(&run.explanation);
    input_close(input);
    return whole;
}

bool answer_summary(const struct question *question, struct page_writer *page)
{
    return answer_through_cache(&question->history->cache, read_summary, question, page);
}

/* A table of zones also says which zone each row is, since people's columns may leave that out. */
static void write_stats_table(struct page_writer *page, const struct table *table)
{
    static const char *const keys[ZONE_TYPE_COUNT] = {"cpu_zones", "gpu_zones", "slices"};
    json_begin_object(&page->json, table->key);
    const size_t row_count = page_table_members(page, table, TABLE_BYTES);
    for (enum zone_type type = 0; type < ZONE_TYPE_COUNT; type++) {
        if (strcmp(table->key, keys[type]) != 0)
            continue;
        json_begin_array(&page->json, "zones");
        for (size_t i = 0; i < row_count; i++) {
            const struct zone_stats *row = (const struct zone_stats *)table->rows + i;
            json_begin_object(&page->json, NULL);
            write_zone_key(page, &(struct zone_key){type, (uint32_t)row->pid, row->name, row->kind,
                                                    row->queue});
            json_end_object(&page->json);
        }
        json_end_array(&page->json);
    }
    json_end_object(&page->json);
}

static void write_tables(struct page_writer *page, const struct stats *stats,
                         const struct shader_listing *shaders)
{
    struct table tables[STATS_TABLE_COUNT];
    stats_tables(stats, tables);
    json_begin_object(&page->json, "tables");
    for (size_t i = 0; i < STATS_TABLE_COUNT; i++)
        write_stats_table(page, &tables[i]);
    const struct table of_shaders = all_shaders_table(shaders);
    page_table(page, of_shaders.key, &of_shaders, TABLE_BYTES);
    free((void *)of_shaders.columns);
    json_end_object(&page->json);
}

static bool read_tables(const struct question *question, struct page_writer *page)
{
    struct time_range range;
    if (!question_range(question, &range))
        return false;
    const struct time_range bounds = window_bounds(question, range);
    struct input *input =
        recording_window_with_allocations(question->recording, bounds.from_ns, bounds.to_ns);
    if (!input)
        return false;
    struct stats stats;
    struct shader_listing shaders = {0};
    const bool whole = stats_read(input, false, &stats) &&
                       (!stats.has_shaders || shader_listing_read(input, NULL, &shaders));
    if (whole) {
        write_range(&page->json, range, recording_status(question->recording).origin_ns);
        write_tables(page, &stats, &shaders);
    }
    shader_listing_free(&shaders);
    stats_free(&stats);
    input_close(input);
    return whole;
}

bool answer_tables(const struct question *question, struct page_writer *page)
{
    return answer_through_cache(&question->history->cache, read_tables, question, page);
}

static bool read_flame(const struct question *question, struct page_writer *page)
{
    struct time_range range;
    struct input *input = question_window(question, &range);
    if (!input)
        return false;
    struct stack_tree tree = {0};
    const bool whole = flame_read(input, &tree);
    write_range(&page->json, range, recording_status(question->recording).origin_ns);
    flame_write(page, &tree, FLAME_BYTES);
    stack_tree_free(&tree);
    input_close(input);
    return whole;
}

bool answer_flame(const struct question *question, struct page_writer *page)
{
    return answer_through_cache(&question->history->cache, read_flame, question, page);
}
