/* All that a report shows. page_data.c gives each section its share of the file. */
#ifndef GPUZONE_CLI_REPORT_PAGE_DATA_H
#define GPUZONE_CLI_REPORT_PAGE_DATA_H

#include "analysis/compare/comparison.h"
#include "cli/report/report_run.h"
#include "cli/shaders/listing.h"

/* --name applies to neither run. */
struct page_data {
    struct report_run run;
    struct report_run base; /* its input is NULL if there is nothing to compare with */
    char *filter;           /* the filter's options as they were given, or NULL */
    bool frame_was_chosen;
    /* A verdict needs every zone, so --name applies only to an input of the tables' own. */
    struct input *named_input; /* NULL without --name */
    struct stats named_stats;
    struct shader_listing shaders; /* of the input that the tables of names are of */
    struct comparison comparison;
};

/* Once the run has been examined, reads all else but the comparison and the timelines. */
bool page_data_read(struct page_data *data);
/* False if a reading for the timelines failed. */
bool page_data_write(struct page_data *data, struct output *output);
/* Leaves the inputs open. */
void page_data_free(struct page_data *data);

#endif
