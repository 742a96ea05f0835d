/* A visitor that prints. */
#include "tests/trace/printer.h"

#include "trace/join.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_ids(struct printer *printer, char sign, const uint64_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_in_range(ids[i], 1, ((uint64_t)1 << 53) - 1);
        size_t number = 0;
        while (number < printer->flow_count && printer->flows[number] != ids[i])
            number++;
        if (number == COUNT_OF(printer->flows))
            test_fail("too many flows");
        printer->flow_count += number == printer->flow_count;
        printer->flows[number] = ids[i];
        fprintf(printer->events, " %c%zu", sign, number + 1);
    }
}

void print_flows(struct printer *printer, const struct trace_flows *flows)
{
    print_ids(printer, '>', flows->outgoing, flows->outgoing_count);
    print_ids(printer, '<', flows->incoming, flows->incoming_count);
}

static bool print_rest(struct printer *printer, const struct trace_zone *zone)
{
    for (size_t i = 0; i < zone->argument_count; i++) {
        const struct trace_argument *argument = &zone->arguments[i];
        fprintf(printer->events, " %s=", argument->key);
        if (argument->type == TRACE_UINT || argument->type >= TRACE_BOOL)
            fprintf(printer->events, "%" PRIu64, argument->unsigned_value);
        else if (argument->type == TRACE_INT)
            fprintf(printer->events, "%+" PRId64, argument->signed_value);
        else if (argument->type == TRACE_DOUBLE)
            fprintf(printer->events, "%.2f", argument->double_value);
        else
            fprintf(printer->events, "'%s'", argument->string_value);
    }
    if (zone->attributes->text[0])
        fprintf(printer->events, " '%s'", zone->attributes->text);
    print_stack(printer, &zone->attributes->stack);
    print_flows(printer, &zone->flows);
    fputc('\n', printer->events);
    fprintf(printer->details, " site %u %s:%s:%u\n", zone->site->index, zone->site->file,
            zone->site->function, zone->site->line);
    return true;
}

static bool on_process(void *context, const struct trace_process *process)
{
    struct printer *printer = context;
    return fprintf(printer->details, "process %u: %u %s on %s %" PRId64 "-%" PRId64 "%s\n",
                   process->index, process->pid, process->name, process->host, process->start_ns,
                   process->end_ns, process->stopped_cleanly ? "" : " died") > 0;
}

static bool on_thread(void *context, const struct trace_thread *thread)
{
    struct printer *printer = context;
    return fprintf(printer->details, "thread %u: %u '%s' of %u\n", thread->index, thread->tid,
                   thread->name, thread->process->index) > 0;
}

static bool on_queue(void *context, const struct trace_queue *queue)
{
    struct printer *printer = context;
    return fprintf(printer->details, "queue %u: %s '%s' %s %s of %u%s\n", queue->index, queue->api,
                   queue->name, queue->device, queue->driver, queue->process->index,
                   queue->calibrated ? "" : " uncalibrated") > 0;
}

bool print_cpu(struct printer *printer, const char *kind, const struct trace_cpu_zone *cpu)
{
    const struct trace_zone *zone = &cpu->zone;
    assert_int_equal(cpu->depth, cpu->parent ? cpu->parent->depth + 1 : 0);
    fprintf(printer->events, "%s %s %" PRId64 "-%" PRId64 "%s%s%s", kind, zone->name,
            zone->start_ns, zone->end_ns, cpu->parent ? " in " : "",
            cpu->parent ? cpu->parent->zone.name : "", cpu->unfinished ? " unfinished" : "");
    if (cpu->track)
        fprintf(printer->events, " on track %u", cpu->track->index);
    else if (cpu->thread->fiber)
        fprintf(printer->events, " of %s suspended %" PRId64, cpu->thread->name, cpu->suspended_ns);
    if (cpu->end_tid != cpu->tid)
        fprintf(printer->events, " from %u to %u", cpu->tid, cpu->end_tid);
    fprintf(printer->details, "%s on thread %u", zone->site->name, cpu->thread->index);
    return print_rest(printer, zone);
}

static bool on_cpu_zone(void *printer, const struct trace_cpu_zone *cpu)
{
    return print_cpu(printer, "cpu", cpu);
}

static bool print_gpu_rest(struct printer *printer, const struct trace_gpu_zone *gpu)
{
    fprintf(printer->events, " #%" PRIu64 "%s", gpu->submit,
            gpu->approximate ? " approximate" : "");
    fprintf(printer->details, "%s on queue %u submitted %u@%" PRId64 " recorded %u@%" PRId64,
            gpu->zone.site->name, gpu->queue->index, gpu->submit_tid, gpu->submit_ns,
            gpu->record_tid, gpu->record_ns);
    return print_rest(printer, &gpu->zone);
}

static bool on_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    struct printer *printer = context;
    fprintf(printer->events, "%s %s %" PRId64 "-%" PRId64, gpu->kind, gpu->zone.site->name,
            gpu->zone.start_ns, gpu->zone.end_ns);
    return print_gpu_rest(printer, gpu);
}

static bool on_unfinished(void *context, const struct trace_gpu_zone *gpu)
{
    struct printer *printer = context;
    fprintf(printer->events, "unfinished %s %s", gpu->kind, gpu->zone.site->name);
    return print_gpu_rest(printer, gpu);
}

static bool on_busy(void *context, const struct trace_gpu_busy *busy)
{
    struct printer *printer = context;
    fprintf(printer->events, "busy %" PRId64 "-%" PRId64 " issued %" PRId64 "\n", busy->start_ns,
            busy->end_ns, busy->submit_ns);
    return fprintf(printer->details, "on queue %u by %u\n", busy->queue->index, busy->submit_tid) >
           0;
}

static bool on_frame(void *context, const struct trace_frame *frame)
{
    struct printer *printer = context;
    fprintf(printer->events, "frame %s %" PRIu64 " %" PRId64 "-%" PRId64 "%s\n", frame->name,
            frame->number, frame->start_ns, frame->end_ns, frame->unfinished ? " unfinished" : "");
    return fprintf(printer->details, "%s is series %u\n", frame->name, frame->series) > 0;
}

static bool on_counter(void *context, const struct trace_counter *counter)
{
    struct printer *printer = context;
    fprintf(printer->events, "counter %s %" PRId64 " %" PRId64 " %s\n", counter->name,
            counter->time_ns, counter->is_double ? (int64_t)counter->double_value : counter->value,
            counter->unit);
    return fprintf(printer->details, "%s is series %u\n", counter->name, counter->series) > 0;
}

static bool on_loss(void *context, const struct trace_loss *loss)
{
    struct printer *printer = context;
    assert_true(loss->meaning[0]);
    return fprintf(printer->events, "loss %s %s %" PRIu64 "\n",
                   loss->process ? test_format("%u", loss->process->pid) : "-", loss->cause,
                   loss->count) > 0;
}

static void on_warning(void *context, const char *message)
{
    const char **warnings = context;
    *warnings = test_format("%s%s\n", *warnings, message);
}

static void print_trace(struct trace *trace, struct transcript *transcript)
{
    struct trace_visitor visitor = {
        .process = on_process,
        .thread = on_thread,
        .queue = on_queue,
        .cpu_zone = on_cpu_zone,
        .gpu_zone = on_gpu_zone,
        .unfinished_gpu_zone = on_unfinished,
        .gpu_busy = on_busy,
        .frame = on_frame,
        .counter = on_counter,
        .loss = on_loss,
    };
    visit_cpu_side(&visitor);
    char *events, *details;
    size_t events_size, details_size;
    struct printer printer = {.events = open_memstream(&events, &events_size),
                              .details = open_memstream(&details, &details_size)};
    struct trace_error error;
    if (!trace_read(trace, &visitor, &printer, &error))
        test_fail("cannot read: %s", error.message);
    fclose(printer.events);
    fclose(printer.details);
    transcript->events = test_keep(events);
    transcript->details = test_keep(details);
}

struct transcript transcribe(const char *path)
{
    struct transcript transcript = {"", "", "", ""};
    struct trace_error error;
    struct trace *trace = trace_open(path, on_warning, &transcript.warnings, &error);
    if (!trace) {
        assert_true(error.message[0]);
        transcript.error = test_format("%s", error.message);
        return transcript;
    }
    struct transcript again;
    print_trace(trace, &transcript);
    print_trace(trace, &again);
    trace_close(trace);
    assert_string_equal(again.events, transcript.events);
    assert_string_equal(again.details, transcript.details);
    return transcript;
}

struct scene scene_begin(void)
{
    struct scene scene = {.path = scratch_path("scene.gpuz")};
    scene.builder = builder_create(scene.path);
    scene.source = builder_process(scene.builder, 7, "game", 100);
    scene.thread = builder_thread(scene.source, 8, "main");
    scene.queue = builder_queue(scene.source, GPU_API_VULKAN, "graphics");
    return scene;
}

struct transcript scene_end(struct scene *scene)
{
    builder_stop(scene->source, 9000);
    builder_close(scene->builder);
    return transcribe(scene->path);
}

const char *join(const char *first, const char *second)
{
    const char *path = scratch_path("joined.gpuz");
    FILE *output = fopen(path, "wb");
    struct trace_error error;
    assert_true(trace_join_begin(output, &error));
    assert_true(!first || trace_join_append(output, first, NULL, NULL, &error));
    assert_true(!second || trace_join_append(output, second, NULL, NULL, &error));
    assert_int_equal(fclose(output), 0);
    return path;
}
