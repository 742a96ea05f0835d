/* Writes verdicts, lists, histograms and times. */
#include "cli/view/figures/shapes.h"

#include "cli/shaders/tables.h"

void write_verdict(struct page_writer *page, const char *key, const struct verdict *verdict,
                   int64_t origin_ns)
{
    struct json *json = &page->json;
    struct table tables[VERDICT_TABLE_COUNT];
    verdict_tables(verdict, tables);
    json_begin_object(json, key);
    json_string(json, "scope", verdict->scope);
    json_uint(json, "frame", verdict->frame);
    write_span(json, verdict->start_ns, verdict->end_ns, origin_ns);
    json_string(json, "cause", verdict->cause_key);
    page_name(page, "title", cause_titles[verdict->cause]);
    page_name(page, "culprit", verdict->culprit);
    page_sentence(page, "heading", verdict->heading);
    page_sentence(page, "reason", verdict->reason);
    const size_t limit = page->size + EVIDENCE_BYTES;
    json_begin_array(json, "findings");
    for (size_t i = 0; i < verdict->findings.count && page->size < limit; i++)
        page_sentence(page, NULL, verdict->findings.items[i].text);
    json_end_array(json);
    json_begin_array(json, "tables");
    for (size_t i = 0; i < VERDICT_TABLE_COUNT; i++)
        if (verdict_shows_table(verdict, i))
            page_table(page, NULL, &tables[i], EVIDENCE_BYTES);
    json_end_array(json);
    json_end_object(json);
}

void write_list(struct page_writer *page, const char *key, item_writer *write_item,
                const void *items, size_t count)
{
    const size_t limit = page->size + LIST_BYTES;
    json_begin_object(&page->json, key);
    json_uint(&page->json, "count", count);
    json_begin_array(&page->json, "items");
    for (size_t i = 0; i < count && page->size < limit; i++)
        write_item(page, items, i);
    json_end_array(&page->json);
    json_end_object(&page->json);
}

void write_bins(struct json *json, const char *key, const struct distribution *distribution)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < distribution_bin_count(distribution); i++) {
        const struct bin bin = distribution_bin(distribution, i);
        if (!bin.count)
            continue;
        json_begin_array(json, NULL);
        json_int(json, NULL, bin.value);
        json_uint(json, NULL, bin.count);
        json_end_array(json);
    }
    json_end_array(json);
}

struct table all_shaders_table(const struct shader_listing *listing)
{
    struct table tables[SHADER_TABLE_COUNT];
    shader_tables(listing, tables);
    table_hide_empty_columns(tables, allocated(calloc(tables->column_count, sizeof(struct column))),
                             0);
    tables->key = "all_shaders"; /* a verdict has a table of its own */
    return *tables;
}

void write_zone_key(struct page_writer *page, const struct zone_key *key)
{
    json_string(&page->json, "type", zone_type_names[key->type]);
    page_name(page, "name", key->name);
    json_uint(&page->json, "pid", key->pid);
    if (key->type != ZONE_OF_GPU)
        return;
    page_name(page, "kind", key->kind);
    page_name(page, "queue", key->queue);
}

void write_percentiles(struct json *json, const struct distribution *distribution)
{
    json_int(json, "median", distribution_percentile(distribution, 50));
    json_int(json, "p95", distribution_percentile(distribution, 95));
    json_int(json, "p99", distribution_percentile(distribution, 99));
    json_int(json, "max", distribution->max);
}

void write_range(struct json *json, struct time_range range, int64_t origin_ns)
{
    json_int(json, "from", range.from_ns - origin_ns);
    json_int(json, "to", range.to_ns - origin_ns);
}

void write_span(struct json *json, int64_t start_ns, int64_t end_ns, int64_t origin_ns)
{
    json_int(json, "start", start_ns - origin_ns);
    json_int(json, "end", end_ns - origin_ns);
}
