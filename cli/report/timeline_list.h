/* A report's timelines: the whole run, and finer ones of the moments that matter. */
#ifndef GPUZONE_CLI_REPORT_TIMELINE_LIST_H
#define GPUZONE_CLI_REPORT_TIMELINE_LIST_H

#include "cli/explain/explanation.h"
#include "cli/input/input.h"
#include "cli/view/page.h"

/* As the member `key`, in at most `bytes`, which must be 500,000 or more. Takes one reading. */
bool report_timelines_write(struct page_writer *page, const char *key, struct input *input,
                            const struct explanation *explanation, int64_t origin_ns, size_t bytes);

#endif
