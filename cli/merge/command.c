/* gpuzone merge: puts the traces of many processes or hosts into one. */
#include "cli/common/command.h"
#include "cli/common/options.h"
#include "cli/common/progress.h"
#include "cli/input/input.h"
#include "cli/input/trace_files.h"
#include "cli/merge/alignment.h"
#include "format/settings.h"
#include "trace/join.h"

/* A trace cannot tell how well two wall clocks agreed. NTP usually does better than this. */
#define ASSUMED_UNCERTAINTY_NS 50000000

enum { OPTION_OUTPUT, OPTION_FORCE, OPTION_OFFSET, OPTION_UNCERTAINTY };

static const struct command_option options[] = {
    [OPTION_OUTPUT] = {"output", 'o', "OUT", .help = "the trace to write; - is standard output"},
    [OPTION_FORCE] = {"force", 'f', .help = "replace OUT if it exists"},
    [OPTION_OFFSET] = {"offset", 0, "[WHO=]TIME",
                       .help = "move a host or an input later, or with - earlier; may be repeated"},
    [OPTION_UNCERTAINTY] = {"uncertainty", 0, "TIME",
                            .help = "how far the hosts' wall clocks may differ; default: 50ms",
                            .accepts = is_duration, .expected = DURATION_FORMS},
};

static bool check_output(const struct invocation *invocation)
{
    const char *path = invocation->values[OPTION_OUTPUT];
    if (!path || invocation->operand_count == 0) {
        say("merge needs %s: gpuzone merge -o OUT IN...", path ? "traces" : "an output");
        return false;
    }
    if (!output_is_named_for(path, "merge", ".gpuz"))
        return false;
    for (char *const *input = invocation->operands; *input; input++) {
        if (output_is_same_file(path, *input)) {
            say("%s is both an input and the output", *input);
            return false;
        }
    }
    return output_is_stream(path) || output_check(path, invocation->values[OPTION_FORCE]);
}

static bool align(const struct invocation *invocation, struct alignment *alignment)
{
    for (size_t i = 0; i < invocation->given_count; i++)
        if (invocation->given[i].index == OPTION_OFFSET &&
            !alignment_add_offset(alignment, invocation->given[i].value))
            return false;
    for (char *const *path = invocation->operands; *path; path++)
        if (!alignment_add_input(alignment, *path))
            return false;
    return alignment_used_every_offset(alignment);
}

/* Some losses show only when the events are read. */
static bool mention_losses(char *const *paths)
{
    bool whole = true;
    for (; whole && *paths; paths++) {
        struct input *input = input_open(*paths);
        if (!input)
            return false;
        whole = input_read(input, &(struct trace_visitor){0}, NULL);
        input_close(input);
    }
    return whole;
}

static bool join(const struct invocation *invocation, const struct alignment *alignment)
{
    const char *path = invocation->values[OPTION_OUTPUT];
    struct output output;
    if (!output_open(&output, path, invocation->values[OPTION_FORCE]))
        return false;
    struct trace_error error;
    bool whole = trace_join_begin(output.file, &error);
    progress_begin("merging", 0, invocation->operand_count);
    for (int i = 0; whole && i < invocation->operand_count; i++) {
        progress_set(i);
        struct trace_files *files = trace_files_of(invocation->operands[i], false);
        path = files ? files->name : invocation->operands[i];
        whole = files && trace_join_append_parts(output.file, &files->parts, &error);
        trace_files_close(files);
    }
    progress_end();
    if (!whole ||
        !trace_join_shifts(output.file, alignment->shifts.items, alignment->shifts.count, &error)) {
        if (error.message[0])
            say("%s: %s", ferror(output.file) ? output.path : path, error.message);
        output_discard(&output);
        return false;
    }
    return output_commit(&output);
}

static int merge(const struct invocation *invocation)
{
    struct alignment alignment = {.uncertainty_ns = ASSUMED_UNCERTAINTY_NS};
    if (invocation->values[OPTION_UNCERTAINTY])
        duration_parse(invocation->values[OPTION_UNCERTAINTY], &alignment.uncertainty_ns);
    bool done = check_output(invocation) && align(invocation, &alignment) &&
                mention_losses(invocation->operands) && join(invocation, &alignment);
    if (done)
        alignment_explain(&alignment);
    alignment_free(&alignment);
    return done ? STATUS_DONE : STATUS_UNUSABLE;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "Put the traces of many processes or hosts on one timeline",
    .description = "Traces of one boot of one host align exactly. Others are placed against the "
                   "first by their wall clocks.",
    .usage = "-o OUT [OPTION]... IN...",
    .examples =
        "  gpuzone merge -o both.gpuz server.gpuz client.gpuz\n"
        "  gpuzone merge -o job.gpuz --offset node2=-1.5ms --uncertainty 200us rank*.gpuz\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = merge,
};
