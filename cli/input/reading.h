/* What an input holds, and the ways in which it is read. Only for input.c. */
#ifndef GPUZONE_CLI_INPUT_READING_H
#define GPUZONE_CLI_INPUT_READING_H

#include "cli/input/jsonl/lines.h"
#include "cli/input/steps.h"

struct loss_total {
    const char *cause;
    const char *meaning;
    uint64_t count;
};

struct input {
    const char *path;          /* for messages */
    struct trace_files *files; /* if they are the input's to close */
    struct trace *trace;       /* one of these two */
    struct json_lines *lines;
    int64_t start_ns, end_ns, whole_ns;
    struct selection selection;
    struct time_range held;          /* all of time, unless every process was cut */
    ARRAY(struct time_range) ranges; /* by process, if any was cut */
    struct steps steps;              /* they have a pattern once they are found */
    bool is_filtered, lacks_name;
    bool is_window; /* of a recording: it may lack anything, and tells of no loss */
    bool has_processes, has_crashed;
    const struct trace_visitor *visitor;
    ARRAY(struct loss_total) losses; /* over all processes */
    struct map warnings;
};

/* A trace_warning_fn, whose context is the input. */
void input_warn(void *context, const char *message);

/* As input_read_both(). */
bool read_selected(struct input *input, const struct trace_visitor *kept,
                   const struct trace_visitor *dropped, void *context);

/* All that the chosen process has, whatever its time and name. */
bool read_process(struct input *input, const struct trace_visitor *visitor, void *context);

struct roll_call {
    const char *wanted; /* NULL once a process is that */
    ARRAY(const struct trace_process *) processes;
};

/* Lists the processes. False if the reading failed. */
bool call_roll(struct input *input, struct roll_call *call);

#endif
