/* gpuzone record: runs a program with tracing on, and gathers its process tree into one file. */
#include "cli/common/command.h"
#include "cli/common/base.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/common/spelling.h"
#include "cli/record/child.h"
#include "cli/record/defaults.h"
#include "cli/record/drain/server.h"
#include "cli/record/environment.h"
#include "cli/record/layers.h"
#include "cli/record/parts.h"
#include "cli/record/places.h"
#include "cli/record/sample/sampler.h"
#include "cli/record/stream.h"
#include "cli/record/summary.h"
#include "cli/record/witness.h"
#include "format/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    OPTION_OUTPUT,
    OPTION_FORCE,
    OPTION_API,
    OPTION_SAMPLE,
    OPTION_KEEP,
    FIRST_SETTING = OPTION_API
};

/* A setting needs only its row: it is checked, and reaches the recorders through its variable. */
static const struct command_option options[] = {
    [OPTION_OUTPUT] =
        {"output", 'o', "OUT",
         .help = "the trace to write; - is standard output; default: gpuzone-PROGRAM-PID.gpuz",
         .variable = "GPUZONE_OUTPUT"},
    [OPTION_FORCE] = {"force", 'f', .help = "replace OUT if it exists"},
    [OPTION_API] = {"api", 0, "LIST",
                    "the layers to turn on: any of vulkan,opengl,opencl; default: all",
                    "GPUZONE_API", .accepts = is_api_set, .expected = API_SET_FORMS},
    [OPTION_SAMPLE] = {"sample", 0, "HZ",
                       "sample call stacks and scheduling, at 1000 Hz if no rate is given",
                       "GPUZONE_SAMPLE", .accepts = is_sample_rate, .expected = SAMPLE_RATE_FORMS,
                       .implied = "1000"},
    [OPTION_KEEP] = {"keep", 0, "AMOUNT", "keep only the recent past: 10s, or 64M", "GPUZONE_KEEP",
                     .accepts = is_keep, .expected = KEEP_FORMS},
    {"detail", 0, "LEVEL", "how finely GPU work is timed: submit, pass or draw; default: pass",
     "GPUZONE_DETAIL", .accepts = is_detail, .expected = DETAIL_FORMS},
    {"frames", 0, "RANGE", "detail only in frames A-B, A or A-", "GPUZONE_FRAMES",
     .accepts = is_frame_range, .expected = FRAME_RANGE_FORMS},
    {"pipeline-stats", 0, NULL, "count shader invocations", "GPUZONE_PIPELINE_STATS",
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
    size_t size = 0;
    FILE *text = allocated(open_memstream(&path, &size));
    for (const char *cursor = given; cursor && *cursor; cursor++) {
        bool is_escape = cursor[0] == '%' && (cursor[1] == 'p' || cursor[1] == '%');
        if (is_escape && *++cursor == 'p')
            fprintf(text, "%d", getpid());
        else
            fputc(*cursor, text);
    }
    if (!given || ends_with(given, "/"))
        fprintf(text, "gpuzone-%s-%d.gpuz", basename(program), getpid());
    fclose(text);
    return allocated(path);
}

/* 0 if there is to be no sampling. */
static unsigned sample_rate(const struct invocation *invocation)
{
    unsigned hz = 0;
    if (invocation->values[OPTION_SAMPLE])
        sample_rate_parse(invocation->values[OPTION_SAMPLE], &hz);
    return hz;
}

static uint64_t max_part_size(void)
{
    const char *given = getenv("GPUZONE_MAX_SIZE");
    uint64_t size = UINT64_MAX;
    if (given)
        size_parse(given, &size);
    return size;
}

/* `stream` is where the trace then goes, or -1. */
static int run_and_join(const struct invocation *invocation, struct destination *destination,
                        int stream, const char *folder, unsigned apis,
                        const struct child_signals *signals)
{
    for (size_t i = FIRST_SETTING; i < COUNT_OF(options); i++)
        if (invocation->values[i] && !invocation->from_variable[i])
            environment_set(options[i].variable, invocation->values[i]);
    environment_enable_recording(folder, destination->snapshots);
    struct complaints complaints = layers_offer(apis, invocation->operands);

    const char *name = invocation->operands[0];
    const unsigned hz = sample_rate(invocation);
    struct pool_servers *servers = pool_servers_start(folder);
    struct sampler *sampler = hz ? sampler_open(hz) : NULL;
    struct witness *witness = witness_open(folder);
    const pid_t program = child_start(invocation->operands, signals);
    if (program < 0) {
        witness_close(witness);
        sampler_close(sampler);
        pool_servers_finish(servers);
        complaints_end(&complaints, false);
        rmdir(folder);
        return STATUS_UNUSABLE;
    }

    witness_start(witness, program, name);
    sampler_start(sampler, folder, program, basename(name), max_part_size());
    const int status = child_wait(program, name);
    const struct sightings *sightings = witness_finish(witness);
    const bool has_all_samples = sampler_close(sampler);
    complaints_end(&complaints, true);
    defaults_explain_status(status);

    const bool has_all_parts = pool_servers_finish(servers);
    const bool has_all_events = child_name_survivors() && has_all_parts;
    destination_restore(destination);
    const char *path = destination->path;
    enum parts_result result = parts_join(folder, path, invocation->values[OPTION_FORCE]);
    if (result != PARTS_NOT_WRITTEN)
        summary_print(path, stream >= 0,
                      result == PARTS_JOINED && has_all_samples && has_all_events, sightings);
    witness_close(witness);
    if (result == PARTS_NOT_WRITTEN)
        return status ? status : STATUS_UNUSABLE;
    return stream < 0 || stream_send(stream, path) || status ? status : STATUS_UNUSABLE;
}

static int record_to(const struct invocation *invocation, const char *path, int stream)
{
    unsigned apis;
    if (!layers_choose(invocation->values[OPTION_API], &apis) ||
        !output_is_named_for(path, "record", ".gpuz"))
        return STATUS_UNUSABLE;

    struct child_signals signals;
    child_hold_signals(&signals);
    struct destination destination;
    char *folder =
        destination_open(&destination, path, stream >= 0, invocation->values[OPTION_FORCE])
            ? parts_create_folder(destination.path)
            : NULL;
    int status = folder ? run_and_join(invocation, &destination, stream, folder, apis, &signals)
                        : STATUS_UNUSABLE;
    free(folder);
    destination_close(&destination);
    return status;
}

static bool check_variables(void)
{
    for (char **entry = environ; *entry; entry++) {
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
    else if (sample_rate(invocation) && invocation->values[OPTION_KEEP])
        say("--sample cannot be used with --keep: samples are kept from start to end");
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
    const int stream = is_stream ? stream_open(given) : -1;
    if (is_stream && stream < 0)
        return STATUS_UNUSABLE;

    /* -o is taken as it is. */
    char *path = given && !is_stream && !invocation->from_variable[OPTION_OUTPUT]
                     ? text_format("%s", given)
                     : expand_path(is_stream ? NULL : given, invocation->operands[0]);
    int status = record_to(invocation, path, stream);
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
