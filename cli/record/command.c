/* gpuzone record: runs a program with tracing on, and gathers its process tree into one file. */
#include "cli/common/command.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/common/spelling.h"
#include "cli/record/drain/server.h"
#include "cli/record/gpu_state/gpu_sampler.h"
#include "cli/record/launchers.h"
#include "cli/record/layers.h"
#include "cli/record/record_files.h"
#include "cli/record/recorders.h"
#include "cli/record/sampler.h"
#include "cli/record/summary.h"
#include "cli/record/viewer.h"
#include "cli/record/watch/watcher.h"
#include "format/settings.h"
#include "os/command/children.h"
#include "os/command/folders.h"
#include "os/command/self.h"
#include "os/process.h"

#include <errno.h>

enum {
    OPTION_OUTPUT,
    OPTION_FORCE,
    OPTION_VIEW,
    OPTION_API,
    OPTION_SAMPLE,
    OPTION_KEEP,
    OPTION_NO_GPU_STATE,
    FIRST_SETTING = OPTION_API
};

/* A setting needs only its row: it is checked, and reaches the recorders through its variable. */
static const struct command_option options[] = {
    [OPTION_OUTPUT] =
        {"output", 'o', "OUT",
         .help = "the trace to write; - is standard output; default: gpuzone-PROGRAM-PID.gpuz",
         .variable = "GPUZONE_OUTPUT"},
    [OPTION_FORCE] = {"force", 'f', .help = "replace OUT if it exists"},
    [OPTION_VIEW] = {"view", 0, NULL, "watch it in a browser; see the command view", "GPUZONE_VIEW",
                     .accepts = is_switch, .expected = SWITCH_FORMS},
    [OPTION_API] = {"api", 0, "LIST",
                    "the layers to turn on: any of vulkan,opengl,opencl; default: all",
                    "GPUZONE_API", .accepts = is_api_set, .expected = API_SET_FORMS},
    [OPTION_SAMPLE] = {"sample", 0, "HZ",
                       "sample call stacks and scheduling, at 1000 Hz if no rate is given",
                       "GPUZONE_SAMPLE", .accepts = is_sample_rate, .expected = SAMPLE_RATE_FORMS,
                       .implied = "1000"},
    [OPTION_KEEP] = {"keep", 0, "AMOUNT", "keep only the recent past: 10s, or 64M", "GPUZONE_KEEP",
                     .accepts = is_keep, .expected = KEEP_FORMS},
    [OPTION_NO_GPU_STATE] = {"no-gpu-state", 0, NULL,
                             "do not sample the GPU's clocks, power, memory and load",
                             "GPUZONE_NO_GPU_STATE", .accepts = is_switch,
                             .expected = SWITCH_FORMS},
    {"no-display-timing", 0, NULL, "do not ask Vulkan when each frame was shown",
     "GPUZONE_NO_DISPLAY_TIMING", .accepts = is_switch, .expected = SWITCH_FORMS},
    {"detail", 0, "LEVEL", "how finely GPU work is timed: submit, pass or draw; default: pass",
     "GPUZONE_DETAIL", .accepts = is_detail, .expected = DETAIL_FORMS},
    {"frames", 0, "RANGE", "detail only in frames A-B, A or A-", "GPUZONE_FRAMES",
     .accepts = is_frame_range, .expected = FRAME_RANGE_FORMS},
    {"paused", 0, NULL, "record nothing until 'gpuzone resume'", "GPUZONE_PAUSED",
     .accepts = is_switch, .expected = SWITCH_FORMS},
    {"pipeline-stats", 0, NULL, "count shader invocations", "GPUZONE_PIPELINE_STATS",
     .accepts = is_switch, .expected = SWITCH_FORMS},
    {"shaders", 0, NULL, "also keep shader code and the compiler's statistics", "GPUZONE_SHADERS",
     .accepts = is_switch, .expected = SWITCH_FORMS},
    {"categories", 0, "LIST",
     "which of the program's categories are on, as in physics,render.*,-render.debug",
     .variable = "GPUZONE_CATEGORIES"},
    {"name", 0, "NAME", "a name for the session", .variable = "GPUZONE_NAME"},
    {"max-size", 0, "SIZE", "stop recording a process at this size, as in 1G", "GPUZONE_MAX_SIZE",
     .accepts = is_size, .expected = SIZE_FORMS},
    {"on-hitch", 0, "TIME", "save a snapshot when a frame takes longer, as in 33ms",
     "GPUZONE_ON_HITCH", .accepts = is_duration, .expected = DURATION_FORMS},
    {"max-snapshots", 0, "N", "save at most N hitches; default: 10", "GPUZONE_MAX_SNAPSHOTS",
     .accepts = is_count, .expected = COUNT_FORMS},
    {"snapshot-output", 0, "PATH", "name snapshots after this; default: OUT",
     .variable = "GPUZONE_SNAPSHOT_OUTPUT"},
};

/* As a recorder reads GPUZONE_OUTPUT, which may be NULL. To be freed. */
static char *expand_path(const char *given, const char *program)
{
    char *path = NULL;
    for (const char *cursor = given; cursor && *cursor; cursor++) {
        const bool is_escape = cursor[0] == '%' && (cursor[1] == 'p' || cursor[1] == '%');
        if (is_escape && *++cursor == 'p')
            text_append(&path, "", "%u", os_process_id());
        else
            text_append(&path, "", "%c", *cursor);
    }
    if (!path || ends_with(given, "/"))
        text_append(&path, "", "gpuzone-%s-%u.gpuz", path_name(program), os_process_id());
    return path;
}

static bool is_on(const struct invocation *invocation, size_t option)
{
    return invocation->values[option] && strcmp(invocation->values[option], "0") != 0;
}

/* 0 if there is to be no sampling. */
static unsigned sample_rate(const struct invocation *invocation)
{
    unsigned hz = 0;
    if (invocation->values[OPTION_SAMPLE])
        sample_rate_parse(invocation->values[OPTION_SAMPLE], &hz);
    return hz;
}

/* Returns whether the trace has reached its output. */
static bool join_and_send(struct record_files *files, bool may_replace, bool has_all_gpu_states,
                          const struct seen_processes *seen)
{
    const bool has_all_parts = pool_servers_finish();
    const bool has_all_samples = sampler_close() && has_all_gpu_states;
    const bool is_whole = recorders_flush_survivors() && has_all_parts && has_all_samples;
    const enum parts_result result = record_files_join(files, may_replace);
    if (result == PARTS_NOT_WRITTEN)
        return false;
    summary_print(files->path, files->stream, is_whole && result == PARTS_JOINED, seen);
    return !files->stream || record_files_send(files);
}

static int run(const struct invocation *invocation, struct record_files *files,
               const struct text_list *complaints)
{
    const char *name = invocation->operands[0], *folder = files->parts_folder;
    if (!is_on(invocation, OPTION_NO_GPU_STATE))
        gpu_sampler_start();
    if (sample_rate(invocation))
        sampler_prepare();
    pool_servers_start(folder);
    if (sample_rate(invocation))
        sampler_open(sample_rate(invocation));
    watcher_open(folder);
    const int program = os_program_start(invocation->operands);
    if (program < 0) {
        say("cannot run %s: %s", name, strerror(errno));
        gpu_sampler_stop();
        sampler_stop();
        pool_servers_finish();
        os_folder_remove(folder);
        return STATUS_UNUSABLE;
    }

    watcher_start();
    sampler_start(folder, program, path_name(name));
    bool was_alone;
    const struct os_ending ending = os_program_wait(program, &was_alone);
    if (ending.signal)
        say("%s was ended by signal %d (%s)", name, ending.signal, ending.signal_name);
    const bool has_all_gpu_states = gpu_sampler_stop();
    const struct seen_processes *seen = watcher_finish(program, name, was_alone);
    sampler_stop();
    for (size_t i = 0; i < complaints->count; i++)
        say("warning: %s", complaints->items[i]);
    launchers_explain_status(ending.status);
    const bool is_delivered =
        join_and_send(files, invocation->values[OPTION_FORCE], has_all_gpu_states, seen);
    viewer_finish(is_delivered && !os_command_was_told_to_end());
    return is_delivered || ending.status ? ending.status : STATUS_UNUSABLE;
}

static int record_to(const struct invocation *invocation, struct record_files *files,
                     const char *path)
{
    unsigned apis;
    if (!layers_choose(invocation->values[OPTION_API], &apis) ||
        !output_is_named_for(path, "record", ".gpuz"))
        return STATUS_UNUSABLE;
    os_program_prepare();
    if (!record_files_open(files, path, invocation->values[OPTION_FORCE]))
        return STATUS_UNUSABLE;
    if (is_on(invocation, OPTION_VIEW) && !viewer_start(files->absolute)) {
        os_folder_remove(files->parts_folder);
        return STATUS_UNUSABLE;
    }
    for (size_t i = FIRST_SETTING; i < COUNT_OF(options); i++)
        if (invocation->values[i] && !invocation->from_variable[i])
            os_variable_set(options[i].variable, invocation->values[i]);
    recording_variables_set(files->parts_folder, files->snapshots);
    struct text_list complaints = layers_offer(apis, invocation->operands);
    const int status = run(invocation, files, &complaints);
    text_list_free(&complaints);
    return status;
}

static bool check_variables(void)
{
    for (char *const *entry = os_variables(); *entry; entry++) {
        if (!variable_is_mistyped(*entry))
            continue;
        const int size = (int)strcspn(*entry, "=");
        const char *meant = guess_variable(*entry);
        if (meant)
            say("there is no variable %.*s; did you mean " VARIABLE_PREFIX "%s?", size, *entry,
                meant);
        else
            say("there is no variable %.*s; see 'gpuzone record --help'", size, *entry);
        return false;
    }
    return true;
}

static bool check_usage(const struct invocation *invocation)
{
    const char *program = invocation->operands[0];
    if (!program)
        say("record needs a program: gpuzone record [OPTION]... -- PROGRAM [ARGUMENT]...");
    else if (invocation->values[OPTION_SAMPLE] == options[OPTION_SAMPLE].implied &&
             is_sample_rate(program))
        say("--sample takes its rate after an equals sign: --sample=%s", program);
    else
        return check_variables();
    return false;
}

static int record(const struct invocation *invocation)
{
    if (!check_usage(invocation))
        return STATUS_UNUSABLE;
    const char *given = invocation->values[OPTION_OUTPUT];
    const bool is_stream = given && output_is_stream(given);
    if (is_stream && is_on(invocation, OPTION_VIEW)) {
        say("--view needs a trace in a file, and '%s' is a stream", given);
        return STATUS_UNUSABLE;
    }
    /* -o is taken as it is. */
    char *path = given && !is_stream && !invocation->from_variable[OPTION_OUTPUT]
                     ? text_format("%s", given)
                     : expand_path(is_stream ? NULL : given, invocation->operands[0]);
    struct record_files files = {0};
    const int status = !is_stream || record_files_open_stream(&files, given)
                           ? record_to(invocation, &files, path)
                           : STATUS_UNUSABLE;
    record_files_close(&files);
    free(path);
    return status;
}

const struct command record_command = {
    .name = "record",
    .summary = "Run a program, and trace it and all that it starts into one file",
    .description =
        "The Vulkan, OpenGL and OpenCL layers and the program's own zones are turned on. record "
        "ends when the program does, with its status, and says what was recorded and what was "
        "lost. An option wins over its variable, shown in brackets.",
    .usage = "[OPTION]... -- PROGRAM [ARGUMENT]...",
    .examples = "  gpuzone record -o cube.gpuz -- vkcube --c 100\n"
                "  gpuzone record --api opencl -- clpeak --kernel-latency\n"
                "  gpuzone record --detail draw --frames 600-610 -- ./game --level 2\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .runs_program = true,
    .run = record,
};
