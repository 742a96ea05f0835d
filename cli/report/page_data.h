/* All that the page shows. page_data.c gives each section its share of the file. */
#ifndef GPUZONE_CLI_REPORT_PAGE_DATA_H
#define GPUZONE_CLI_REPORT_PAGE_DATA_H

#include "analysis/compare/comparison.h"
#include "cli/report/frame_times.h"
#include "cli/report/timelines.h"
#include "cli/shaders/listing.h"
#include "cli/stats/tables.h"

/* One trace. Starts as zeros, but for the path. --name applies to none of it. */
struct report_run {
    const char *path;
    struct input *input;
    struct stats stats;
    struct explanation explanation;
    struct frame_times frames;
};

struct page_data {
    struct report_run run;
    struct report_run base; /* its path is NULL if there is nothing to compare with */
    char *filter;           /* the filter's options as they were given, or NULL */
    bool frame_was_chosen;
    /* A verdict needs every zone, so --name applies only to an input of the tables' own. */
    struct input *named_input; /* NULL without --name */
    struct stats named_stats;
    struct shader_listing shaders; /* of the input that the tables of names are of */
    struct timelines timelines;
    struct comparison comparison;
};

void page_data_write(struct page_data *data, struct output *output);

#endif
