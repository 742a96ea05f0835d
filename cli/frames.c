/* gpuzone frames: a row per frame. */
#include "analysis/frames.h"
#include "cli/common/answer.h"

#include <stdlib.h>
#include <string.h>

enum { OPTION_FILTER = ANSWER_OPTION_COUNT };

/* Rows are printed as they come; text is aligned within so many, under a heading of their own. */
enum { PAGE_ROWS = 1000 };

static const struct command_option options[] = {
    ANSWER_OPTIONS,
    [OPTION_FILTER] = FILTER_RANGE_OPTIONS,
};

static const struct column columns[] = {
    COLUMN(struct frame_row, series, TEXT, "series"),
    COLUMN(struct frame_row, frame, ID, "frame"),
    COLUMN(struct frame_row, start_ns, TIME, "start"),
    COLUMN(struct frame_row, duration_ns, TIME, "duration"),
    COLUMN(struct frame_row, cpu_busy_ns, TIME, "CPU busy"),
    COLUMN(struct frame_row, cpu_wait_ns, TIME, "CPU wait"),
    COLUMN(struct frame_row, gpu_latency_ns, TIME, "GPU latency"),
    COLUMN(struct frame_row, gpu_busy_ns, TIME, "GPU busy"),
    COLUMN(struct frame_row, gpu_wait_ns, TIME, "GPU wait"),
    {"cause", "cause", COLUMN_TEXT, offsetof(struct frame_row, cause_key), false},
    COLUMN(struct frame_row, typical_ns, TIME, NULL),
    COLUMN_IF_VARIED(struct frame_row, hitch, COUNT, "hitch"),
    COLUMN_IF_VARIED(struct frame_row, pid, ID, "pid"),
};

struct printing {
    struct answer *answer;
    struct json json;
    ARRAY(struct frame_row) page;
    uint64_t printed_count;
};

static void print_page(struct printing *printing)
{
    struct output *output = &printing->answer->output;
    const struct table table =
        TABLE("frames", NULL, columns, printing->page.items, printing->page.count);
    if (printing->answer->form == ANSWER_TEXT) {
        output_print(output, "%s", printing->printed_count && table.row_count ? "\n" : "");
        table_print_text(output, &table, 0);
    } else if (printing->answer->form == ANSWER_CSV) {
        table_print_csv_rows(output, &table);
    }
    for (size_t i = 0; printing->answer->form == ANSWER_JSON && i < table.row_count; i++) {
        json_begin_object(&printing->json, NULL);
        table_print_json_members(&printing->json, &table, i);
        json_end_object(&printing->json);
    }
    printing->printed_count += table.row_count;
    printing->page.count = 0;
}

static bool take_row(void *context, const struct frame_row *row)
{
    struct printing *printing = context;
    ARRAY_APPEND(printing->page, *row);
    /* People count from the start of the trace, as --from does. */
    if (printing->answer->form == ANSWER_TEXT)
        printing->page.items[printing->page.count - 1].start_ns -=
            input_start_ns(printing->answer->input);
    if (printing->page.count == PAGE_ROWS)
        print_page(printing);
    return !printing->answer->output.error;
}

static void print_frames(struct answer *answer, struct model *model, const char *series_name)
{
    struct printing printing = {.answer = answer};
    if (answer->form == ANSWER_JSON) {
        answer_begin_json(answer, &printing.json);
        json_begin_array(&printing.json, "frames");
    } else if (answer->form == ANSWER_CSV) {
        table_print_csv(&answer->output, &TABLE("frames", NULL, columns, printing.page.items, 0),
                        1);
    }
    uint32_t *all = series_in_order(model);
    for (const uint32_t *series = all; *series != UINT32_MAX; series++) {
        if (!series_name || strcmp(model->series.items[*series].name, series_name) == 0)
            frames_each(model, *series, take_row, &printing);
    }
    print_page(&printing);
    if (answer->form == ANSWER_JSON) {
        json_end_array(&printing.json);
        answer_end_json(&printing.json);
    }
    if (!printing.printed_count)
        say("warning: there are no frames; --step makes them of a zone, label or call");
    free(all);
    free(printing.page.items);
}

static int run_frames(const struct invocation *invocation)
{
    struct filter filter;
    struct answer answer;
    if (!filter_parse_range(&invocation->values[OPTION_FILTER], &filter) ||
        !answer_open(&answer, "frames", invocation, &filter))
        return STATUS_UNUSABLE;

    struct model model;
    const struct selection *selection = input_selection(answer.input);
    model_init(&model, selection->pid, selection->from_ns, selection->to_ns);
    struct trace_visitor dropped = model_visitor;
    dropped.frame = NULL;
    const bool whole = input_read_both(answer.input, &model_visitor, &dropped, &model);
    if (whole) {
        model_finish(&model, true);
        print_frames(&answer, &model, selection->series);
    }
    model_free(&model);
    return answer_close(&answer, whole);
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
