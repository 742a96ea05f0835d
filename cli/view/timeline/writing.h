/* Writes a drawing as viewer/answers_timeline.d.ts has it. */
#ifndef GPUZONE_CLI_VIEW_TIMELINE_WRITING_H
#define GPUZONE_CLI_VIEW_TIMELINE_WRITING_H

#include "cli/view/page.h"
#include "cli/view/timeline/drawing.h"

enum { USUAL_ROW_COUNT = 100 };

struct timeline_options {
    int64_t origin_ns;
    size_t most_bars;
    size_t row_count, first_row; /* of each sort of row that there can be thousands of */
    const char *pinned_row;      /* a key, or NULL */
    int64_t coarsest_ns;         /* the resolution of what the sketch was made from */
    bool is_rough;
};

/* As members of the open object. It drops rows from the sketch, and coarsens it to fit. */
void timeline_write_drawing(struct page_writer *page, struct drawing *drawing,
                            const struct timeline_options *options);

/* As the member "args". */
void timeline_write_arguments(struct page_writer *page, const struct trace_argument *arguments,
                              size_t count);

#endif
