/* The options that choose some of a trace's events, and the visitor that applies them.
 *
 *     enum { OPTION_JSON, OPTION_FILTER };
 *     static const struct command_option options[] = {
 *         [OPTION_JSON] = {...}, [OPTION_FILTER] = FILTER_OPTIONS};
 *     ...
 *     struct filter filter;
 *     if (filter_parse(&invocation->values[OPTION_FILTER], &filter))
 *         input = input_open_filtered(path, &filter);
 */
#ifndef GPUZONE_CLI_INPUT_FILTER_H
#define GPUZONE_CLI_INPUT_FILTER_H

#include "analysis/selection.h"
#include "cli/common/command.h"

/* Rows of a command's options. The first form is for a command that has no use for a pattern. */
/* clang-format off */
#define FILTER_RANGE_OPTIONS \
    {"from", 0, "TIME", .help = "only what reaches past this time from the start, as in 1.5s"}, \
    {"to", 0, "TIME", .help = "only what begins before this time"}, \
    {"frames", 0, "RANGE", .help = "only the time of frames A-B, A or A-"}, \
    {"series", 0, "NAME", .help = "the series of frames that counts, where there are several"}, \
    {"step", 0, "PATTERN", .help = "each end of a zone, label or call of this name ends a frame"}, \
    {"pid", 0, "PID", .help = "only this process, by id or name; may be repeated, for runs that each have one", .separator = ","}
#define FILTER_OPTIONS FILTER_RANGE_OPTIONS, \
    {"name", 0, "PATTERN", .help = "only zones, counters, locks and pools of this name; * ? and [] as in the shell"}
/* clang-format on */

/* The options, as the user gave them. Zeros keep everything. */
struct filter {
    uint64_t from_ns; /* from the start of the trace */
    uint64_t to_ns;
    uint64_t first_frame;
    uint64_t last_frame;
    const char *series;
    const char *step;
    const char *processes; /* pids and names, with commas between */
    const char *name;
    bool takes_name; /* the command has --name, so the pattern that a cut was made with applies */
};

/* `values` are those of FILTER_OPTIONS, in a row; for filter_parse_range(), of
 * FILTER_RANGE_OPTIONS. A refusal has been explained on stderr. */
bool filter_parse(const char *const *values, struct filter *filter);
bool filter_parse_range(const char *const *values, struct filter *filter);
bool filter_keeps_all(const struct filter *filter);

/* The value of --`option` as a whole number within the bounds. NULL leaves *number alone. */
bool option_number(const char *option, const char *value, uint64_t least, uint64_t most,
                   uint64_t *number);

/* The context of event_filter_visitor, which hands each event to one of two visitors. */
struct event_filter {
    struct selection selection;
    const struct trace_visitor *kept;
    const struct trace_visitor *dropped;
    void *context;                 /* for both */
    void (*note_time)(int64_t ns); /* told of some events' times; may be NULL */
    unsigned events;
    bool met_name; /* something matched the pattern */
};

extern const struct trace_visitor event_filter_visitor;

#endif
