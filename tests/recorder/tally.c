/* Counting through the reader. */
#include "tests/recorder/tally.h"

#include "tests/support/vulkan_stack.h"
#include "trace/reader.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_ZONE_KINDS 16384

static bool on_process(void *context, const struct trace_process *process)
{
    ((struct tally *)context)->start_ns = process->start_ns;
    ((struct tally *)context)->processes++;
    return true;
}

static bool on_thread(void *context, const struct trace_thread *thread)
{
    struct tally *tally = context;
    if (strlen(tally->thread_names) < 1000)
        tally->thread_names = test_format("%s%s\n", tally->thread_names, thread->name);
    return true;
}

static bool on_zone(void *context, const struct trace_cpu_zone *zone)
{
    struct tally *tally = context;
    size_t i = tally->zone_kinds;
    while (i > 0 && (tally->zones[i - 1].tid != zone->thread->tid ||
                     strcmp(tally->zones[i - 1].name, zone->zone.site->name) != 0))
        i--;
    if (i == 0) {
        assert_true(tally->zone_kinds < MAX_ZONE_KINDS);
        i = ++tally->zone_kinds;
        tally->zones[i - 1] =
            (struct zone_count){test_format("%s", zone->zone.site->name), zone->thread->tid, 0, 0};
    }
    (*(zone->unfinished ? &tally->zones[i - 1].unfinished : &tally->zones[i - 1].finished))++;
    return zone->zone.end_ns >= zone->zone.start_ns;
}

static bool on_frame(void *context, const struct trace_frame *frame)
{
    struct tally *tally = context;
    if (tally->frames++ == 0)
        tally->first_frame_start_ns = frame->start_ns;
    tally->last_frame_number = frame->number;
    tally->last_frame_end_ns = frame->end_ns;
    if (frame->end_ns - frame->start_ns > tally->longest_frame_ns)
        tally->longest_frame_ns = frame->end_ns - frame->start_ns;
    return true;
}

static bool on_loss(void *context, const struct trace_loss *loss)
{
    struct tally *tally = context;
    tally->losses = test_format("%s%s %" PRIu64 "\n", tally->losses, loss->cause, loss->count);
    return true;
}

static void on_warning(void *context, const char *message)
{
    struct tally *tally = context;
    tally->warnings = test_format("%s%s\n", tally->warnings, message);
}

struct tally tally_trace(const char *path)
{
    static const struct trace_visitor visitor = {.process = on_process,
                                                 .thread = on_thread,
                                                 .cpu_zone = on_zone,
                                                 .frame = on_frame,
                                                 .loss = on_loss};
    struct tally tally = {.zones = test_keep(calloc(MAX_ZONE_KINDS, sizeof *tally.zones)),
                          .losses = "",
                          .warnings = "",
                          .thread_names = ""};
    struct trace_error error;
    struct trace *trace = trace_open(path, on_warning, &tally, &error);
    if (!trace || !trace_read(trace, &visitor, &tally, &error))
        test_fail("%s: %s", path, error.message);
    trace_close(trace);
    return tally;
}

struct zone_count tally_zones(const struct tally *tally, const char *name, uint32_t tid)
{
    struct zone_count sum = {name, tid, 0, 0};
    for (size_t i = 0; i < tally->zone_kinds; i++) {
        if (strcmp(tally->zones[i].name, name) == 0 && (!tid || tally->zones[i].tid == tid)) {
            sum.finished += tally->zones[i].finished;
            sum.unfinished += tally->zones[i].unfinished;
        }
    }
    return sum;
}

void assert_zones(const struct tally *tally, const char *name, uint64_t finished,
                  uint64_t unfinished)
{
    struct zone_count found = tally_zones(tally, name, 0);
    if (found.finished != finished || found.unfinished != unfinished)
        test_fail("\"%s\": %" PRIu64 " finished and %" PRIu64 " unfinished, not %" PRIu64
                  " and %" PRIu64 "\n%s%s",
                  name, found.finished, found.unfinished, finished, unfinished, tally->losses,
                  tally->warnings);
}

struct command subject_command(const char **trace, const char *scenario, const char *argument)
{
    struct command command = {0};
    command_add(&command, path_in_build("tests/bin/recorder_subject"), scenario, argument);
    if (trace)
        *trace = command_record(&command);
    return command;
}

struct command subject_recorded(const char **trace, const char *scenario, const char *argument)
{
    struct command command = {0};
    *trace = scratch_path("trace.gpuz");
    command_add(&command, path_of_gpuzone(), "record", "-o", *trace, "--",
                path_in_build("tests/bin/recorder_subject"), scenario, argument);
    return command;
}

size_t folder_entry_count(const char *path_within)
{
    glob_t found = {0};
    glob(test_format("%.*s/*", (int)(strrchr(path_within, '/') - path_within), path_within), 0,
         NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

long file_size(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return (long)status.st_size;
}

int64_t number_in(const char *text, int index)
{
    char *end = NULL;
    int64_t number = strtoll(text, &end, 10);
    assert_ptr_not_equal(end, text);
    return index ? number_in(end, index - 1) : number;
}
