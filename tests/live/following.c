/* The pipe is opened for reading too, so that no order waits for the program or fails with it. */
#include "tests/live/following.h"

#include <sys/stat.h>
#include <time.h>

const struct filter everything;
struct census census;
struct recording_status status;

struct puppet puppet_start(struct command command)
{
    const char *pipe = scratch_path("orders");
    assert_int_equal(mkfifo(pipe, 0600), 0);
    FILE *orders = fopen(pipe, "r+e");
    assert_non_null(orders);
    command_add(&command, pipe);
    return (struct puppet){command_start(&command), orders};
}

void puppet_order(const struct puppet *puppet, const char *line)
{
    assert_true(fprintf(puppet->orders, "%s\n", line) > 0 && fflush(puppet->orders) == 0);
}

struct outcome puppet_finish(const struct puppet *puppet)
{
    puppet_order(puppet, "end");
    const struct outcome outcome = process_wait(&puppet->process);
    fclose(puppet->orders);
    return outcome;
}

struct command record_command_list(const char *const *options)
{
    struct command command = {0};
    command_add(&command, path_of_gpuzone(), "record", "--no-gpu-state");
    command_add_list(&command, options);
    command_add(&command, "--", PUPPET);
    return command;
}

static bool count_process(void *context, const struct trace_process *process)
{
    struct census *all = context;
    all->processes++;
    all->crashed_processes += !process->stopped_cleanly;
    all->last_pid = process->os_pid;
    return true;
}

static bool count_frame(void *context, const struct trace_frame *frame)
{
    struct census *all = context;
    ++*(frame->unfinished ? &all->unfinished_frames : &all->frames);
    all->last_frame = frame->unfinished ? all->last_frame : frame->number;
    return true;
}

static bool count_zone(void *all, const struct trace_cpu_zone *cpu)
{
    ((struct census *)all)->unfinished_zones += cpu->unfinished;
    return true;
}

static bool count_hung_gpu_zone(void *all, const struct trace_gpu_zone *gpu)
{
    (void)gpu;
    return ++((struct census *)all)->hung_gpu_zones;
}

static bool count_loss(void *all, const struct trace_loss *loss)
{
    ((struct census *)all)->lost += loss->count;
    return true;
}

struct census census_of(struct input *input)
{
    static const struct trace_visitor visitor = {.process = count_process,
                                                 .frame = count_frame,
                                                 .cpu_zone = count_zone,
                                                 .unfinished_gpu_zone = count_hung_gpu_zone,
                                                 .loss = count_loss};
    struct census all = {0};
    assert_non_null(input);
    assert_true(input_read(input, &visitor, &all));
    input_close(input);
    return all;
}

struct event_list events_of(struct input *input, int64_t from_ns, int64_t to_ns)
{
    struct event_list list = event_list_start(from_ns, to_ns);
    assert_non_null(input);
    assert_true(input_read(input, &trace_forwarding_visitor, &list));
    input_close(input);
    return list;
}

void look(struct open_recording *recording)
{
    assert_non_null(recording);
    assert_true(recording_refresh(recording));
    status = recording_status(recording);
    census = census_of(recording_window(recording, INT64_MIN, INT64_MAX));
}

void pause_between_looks(void)
{
    static unsigned pauses;
    if (++pauses > 30000)
        test_fail("the recording never came to that; it has %u frames", census.frames);
    nanosleep(&(struct timespec){0, 4000000}, NULL);
}
