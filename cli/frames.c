/* gpuzone frames: a row per frame. */
#include "cli/common/printout.h"
#include "cli/stats/frame_rows.h"

enum { OPTION_FILTER = PRINTOUT_OPTION_COUNT };

/* Rows are printed as they come; text is aligned within so many, under a heading of their own. */
enum { PAGE_ROWS = 1000 };

static const struct command_option options[] = {
    PRINTOUT_OPTIONS,
    [OPTION_FILTER] = FILTER_RANGE_OPTIONS,
};

struct frame_printer {
    struct printout *printout;
    struct json json;
    ARRAY(struct frame_row) page;
    uint64_t printed_count;
};

static void print_page(struct frame_printer *printer)
{
    struct output *output = &printer->printout->output;
    const struct table table = frame_rows_table(printer->page.items, printer->page.count);
    if (printer->printout->form == PRINTOUT_JSON) {
        table_print_json_rows(&printer->json, &table);
    } else if (printer->printout->form == PRINTOUT_CSV) {
        table_print_csv_rows(output, &table);
    } else {
        output_print(output, "%s", printer->printed_count && table.row_count ? "\n" : "");
        table_print_text(output, &table, 0);
    }
    printer->printed_count += table.row_count;
    printer->page.count = 0;
}

static bool take_row(void *context, const struct frame_row *row)
{
    struct frame_printer *printer = context;
    ARRAY_APPEND(printer->page, *row);
    /* People count from the start of the trace, as --from does. */
    if (printer->printout->form == PRINTOUT_TEXT)
        printer->page.items[printer->page.count - 1].start_ns -=
            input_start_ns(printer->printout->input);
    if (printer->page.count == PAGE_ROWS)
        print_page(printer);
    return !printer->printout->output.error;
}

static void print_frames(struct printout *printout, struct model *model, const char *series_name)
{
    struct frame_printer printer = {.printout = printout};
    if (printout->form == PRINTOUT_JSON) {
        printout_begin_json(&printout->output, &printer.json);
        json_begin_array(&printer.json, "frames");
    } else if (printout->form == PRINTOUT_CSV) {
        const struct table empty = frame_rows_table(NULL, 0);
        table_print_csv(&printout->output, &empty, 1);
    }
    const struct series_facts **all = frame_store_sorted_series(&model->frames);
    for (const struct series_facts **series = all; *series; series++)
        if (!series_name || strcmp((*series)->name, series_name) == 0)
            frames_each(model, (*series)->index, take_row, &printer);
    print_page(&printer);
    if (printout->form == PRINTOUT_JSON) {
        json_end_array(&printer.json);
        printout_end_json(&printer.json);
    }
    if (!printer.printed_count)
        say("warning: there are no frames; --step makes them of a zone, label or call");
    free(all);
    free(printer.page.items);
}

static int run_frames(const struct invocation *invocation)
{
    struct filter filter;
    struct printout printout;
    if (!filter_parse_range(&invocation->values[OPTION_FILTER], &filter) ||
        !printout_open(&printout, "frames", invocation, &filter))
        return STATUS_UNUSABLE;

    struct model model;
    const struct selection *selection = input_selection(printout.input);
    model_init(&model, selection);
    const bool whole =
        input_read_both(printout.input, &model_visitor, &model_dropped_visitor, &model);
    if (whole) {
        model_finish(&model);
        print_frames(&printout, &model, selection->series);
    }
    model_free(&model);
    return printout_close(&printout, whole);
}

const struct command frames_command = {
    .name = "frames",
    .summary = "List each frame's CPU and GPU time, waits, latency and cause",
    .description = "IN is a trace, or JSON Lines from convert; - is standard input.",
    .usage = "IN [OPTION]...",
    .examples = "  gpuzone frames cube.gpuz --frames 10-20\n"
                "  gpuzone frames cube.gpuz --csv\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run_frames,
};
