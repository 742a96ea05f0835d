/* A trace that a command reads: a .gpuz file or our JSON Lines, told apart by their contents. Its
 * errors, warnings, losses and progress go to stderr from here, so no command can keep quiet.
 *
 * JSON Lines give the same events, in an order of their own. They cannot tell an argument that is
 * a pointer from a string, nor a whole double from an integer. */
#ifndef GPUZONE_CLI_INPUT_INPUT_H
#define GPUZONE_CLI_INPUT_INPUT_H

#include "cli/input/filter.h"
#include "cli/input/steps.h"
#include "trace/reader.h"

struct input;

/* A cut is read through the filter that made it, which a further one only narrows.
 * NULL if the file is unusable. `path` must last; "-" is standard input. It may be the name of a
 * recording in progress: see trace_files_of(). */
struct input *input_open(const char *path);
/* The same, and every reading delivers only what the filter keeps. Also NULL if the trace lacks
 * the process, the frames, the steps or the time that it asks for. Its texts must outlive the
 * input. */
struct input *input_open_filtered(const char *path, const struct filter *filter);

/* The same, of files that outlive the input. */
struct trace_files;
struct input *input_open_files(const struct trace_files *files, const struct filter *filter);

/* A stretch of a recording: see recording.h. */
struct input_window {
    const char *name;
    struct trace *trace; /* the input takes one of these two */
    struct json_lines *lines;
    struct time_range range; /* in place of the filter's times and frames */
    struct step_plan steps;  /* for --step */
    int64_t origin_ns;
    bool wants_only_extent;
};
/* It refuses no filter, and is empty if nothing fits. NULL if the reading failed. */
struct input *input_of_window(const struct input_window *window, const struct filter *filter);
const struct steps *input_steps(const struct input *input);

struct input_extent {
    int64_t start_ns, end_ns;
    struct time_range held; /* all of time, unless it is a cut */
    int64_t whole_ns;       /* the latest start of a process whose past has been dropped; or 0 */
    bool has_processes, has_crashed;
};
struct input_extent input_extent(const struct input *input);

/* As trace_read(); any number of times. */
bool input_read(struct input *input, const struct trace_visitor *visitor, void *context);
/* The same, with what the filter leaves out going to `dropped`. */
bool input_read_both(struct input *input, const struct trace_visitor *kept,
                     const struct trace_visitor *dropped, void *context);

/* Says what the trace has lost, a line per cause, if it was read to its end. */
void input_close(struct input *input);

/* Of the last reading. */
bool input_has_losses(const struct input *input);
bool input_is_json_lines(const struct input *input);

/* Writes what the filter keeps as a .gpuz file. Not for JSON Lines. */
struct output;
bool input_write_cut(struct input *input, struct output *output);

/* What the filter came to. */
const struct selection *input_selection(const struct input *input);
/* The ends of the whole trace. --from and --to count from its start. */
int64_t input_start_ns(const struct input *input);
int64_t input_end_ns(const struct input *input);

/* The series that --frames counts in: of the chosen process, by selection_series_score(); but
 * of presents, an OpenGL program's own rather than its driver's. Takes a reading. *series is
 * INPUT_NO_SERIES if there are no frames. */
#define INPUT_NO_SERIES UINT32_MAX
bool input_main_series(struct input *input, uint32_t *series);

#endif
