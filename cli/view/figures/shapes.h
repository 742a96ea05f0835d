/* Writes the types of viewer/answers.d.ts that several answers have. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_SHAPES_H
#define GPUZONE_CLI_VIEW_FIGURES_SHAPES_H

#include "analysis/containers/distribution.h"
#include "cli/explain/explanation.h"
#include "cli/shaders/listing.h"
#include "cli/view/figures/zone_walk.h"
#include "cli/view/page.h"

/* A list or a table stops only after the item that crosses its limit. */
enum {
    LIST_BYTES = 16000,
    EVIDENCE_BYTES = 6000,
    OVERRUN_BYTES = 6 * SENTENCE_BYTES + 1000,
    VERDICT_BYTES = 2 * OVERRUN_BYTES + VERDICT_TABLE_COUNT * (EVIDENCE_BYTES + OVERRUN_BYTES),
};

void write_verdict(struct page_writer *page, const char *key, const struct verdict *verdict,
                   int64_t origin_ns);

/* The count, and the first items until they have taken LIST_BYTES. */
typedef void item_writer(struct page_writer *page, const void *items, size_t index);
void write_list(struct page_writer *page, const char *key, item_writer *write_item,
                const void *items, size_t count);

void write_bins(struct json *json, const char *key, const struct distribution *distribution);

/* The table of `shaders`, less its empty columns. The caller frees the columns. */
struct table all_shaders_table(const struct shader_listing *listing);

/* These write members of the open object: a ZoneKey's; `median` to `max`; `from` and `to`; `start`
 * and `end`. */
void write_zone_key(struct page_writer *page, const struct zone_key *key);
void write_percentiles(struct json *json, const struct distribution *distribution);
void write_range(struct json *json, struct time_range range, int64_t origin_ns);
void write_span(struct json *json, int64_t start_ns, int64_t end_ns, int64_t origin_ns);

#endif
