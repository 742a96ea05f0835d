/* Writes the report that the server offers as a download. */
#include "cli/report/report.h"

#include "cli/report/page_data.h"

bool report_write(struct input *input, const char *name, struct output *output)
{
    struct page_data data = {.run = {input, .figures.name = name}};
    const struct explain_options options = {.worst = SUMMARY_WORST_COUNT, .path = name};
    const bool whole = report_run_examine(&data.run, options) && page_data_read(&data) &&
                       page_data_write(&data, output);
    page_data_free(&data);
    return whole;
}
