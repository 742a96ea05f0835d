/* The fuzz target: whatever the file holds, events keep their promises, and are the same when read
 * again and when read from a joined copy; and what the exporters make of them is well formed. */
#include "tests/trace/fuzz_input.h"

#include "format/hash.h"
#include "format/pool.h"
#include "tests/trace/fuzz_export.h"
#include "trace/join.h"
#include "trace/window/cutter.h"
#include "trace/window/tree.h"
#include "trace/window/view.h"

#include <stdlib.h>
#include <unistd.h>
#include <utf8proc.h>

uint64_t fuzz_event_count;

struct digest {
    uint64_t hash;
    uint32_t processes, threads, queues, tracks;
    const struct trace_queue *busy_queue; /* of the last busy time */
    int64_t busy_end_ns;
};

static void add_text(struct digest *digest, const char *text)
{
    size_t size = strlen(text);
    for (size_t at = 0; at < size;) {
        utf8proc_int32_t character;
        const utf8proc_ssize_t step =
            utf8proc_iterate((const uint8_t *)text + at, (utf8proc_ssize_t)(size - at), &character);
        REQUIRE(step > 0);
        at += (size_t)step;
    }
    digest->hash = hash_bytes(digest->hash, text, size);
}

static bool add_event(struct digest *digest, const char *name, int64_t start_ns, int64_t end_ns)
{
    REQUIRE(0 <= start_ns && start_ns <= end_ns);
    add_text(digest, name);
    digest->hash = hash_word(hash_word(digest->hash, (uint64_t)start_ns), (uint64_t)end_ns);
    fuzz_event_count++;
    return true;
}

static void add_flows(struct digest *digest, const uint64_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        REQUIRE(ids[i] != 0 && ids[i] >> 53 == 0);
        digest->hash = hash_word(digest->hash, ids[i]);
    }
}

static void add_stack(struct digest *digest, const struct trace_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        add_text(digest, stack->frames[i]->function);
        add_text(digest, stack->frames[i]->module);
        add_text(digest, stack->frames[i]->file);
    }
}

static bool add_zone(struct digest *digest, const struct trace_zone *zone)
{
    for (size_t i = 0; i < zone->argument_count; i++) {
        add_text(digest, zone->arguments[i].key);
        if (zone->arguments[i].type == TRACE_STRING)
            add_text(digest, zone->arguments[i].string_value);
    }
    add_flows(digest, zone->flows.outgoing, zone->flows.outgoing_count);
    add_flows(digest, zone->flows.incoming, zone->flows.incoming_count);
    add_text(digest, zone->site->file);
    add_text(digest, zone->site->function);
    add_text(digest, zone->attributes->text);
    add_stack(digest, &zone->attributes->stack);
    return add_event(digest, zone->name, zone->start_ns, zone->end_ns);
}

static bool on_process(void *context, const struct trace_process *process)
{
    struct digest *digest = context;
    REQUIRE(process->index == digest->processes++);
    add_text(digest, process->host);
    return add_event(digest, process->name, process->start_ns, process->end_ns);
}

static bool on_thread(void *context, const struct trace_thread *thread)
{
    struct digest *digest = context;
    REQUIRE(thread->index == digest->threads++ && thread->process->index < digest->processes);
    return add_event(digest, thread->name, 0, 0);
}

static bool on_queue(void *context, const struct trace_queue *queue)
{
    struct digest *digest = context;
    REQUIRE(queue->index == digest->queues++ && queue->process->index < digest->processes);
    add_text(digest, queue->api);
    add_text(digest, queue->device);
    add_text(digest, queue->driver);
    return add_event(digest, queue->name, 0, 0);
}

static bool on_cpu_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct digest *digest = context;
    REQUIRE(cpu->thread->index < digest->threads);
    REQUIRE(!cpu->track || cpu->track->index < digest->tracks);
    REQUIRE(cpu->suspended_ns >= 0 && cpu->suspended_ns <= cpu->zone.end_ns - cpu->zone.start_ns);
    REQUIRE(cpu->depth == (cpu->parent ? cpu->parent->depth + 1 : 0));
    REQUIRE(!cpu->parent || cpu->parent->zone.start_ns <= cpu->zone.start_ns);
    return add_zone(digest, &cpu->zone);
}

static bool on_unfinished(void *context, const struct trace_gpu_zone *gpu)
{
    struct digest *digest = context;
    REQUIRE(gpu->queue->index < digest->queues);
    return add_zone(digest, &gpu->zone);
}

static bool on_gpu_zone(void *context, const struct trace_gpu_zone *gpu)
{
    REQUIRE(gpu->submit != 0 && gpu->submit_ns <= gpu->zone.start_ns && gpu->error_ns >= 0);
    return on_unfinished(context, gpu);
}

static bool on_gpu_busy(void *context, const struct trace_gpu_busy *busy)
{
    struct digest *digest = context;
    REQUIRE(busy->queue->index < digest->queues && strcmp(busy->queue->api, "opengl") == 0);
    REQUIRE(busy->start_ns < busy->end_ns);
    REQUIRE(busy->queue != digest->busy_queue || digest->busy_end_ns <= busy->start_ns);
    digest->busy_queue = busy->queue;
    digest->busy_end_ns = busy->end_ns;
    return add_event(digest, "", busy->start_ns, busy->end_ns);
}

static bool on_frame(void *context, const struct trace_frame *frame)
{
    add_text(context, frame->queue);
    return add_event(context, frame->name, frame->start_ns, frame->end_ns);
}

static bool on_counter(void *context, const struct trace_counter *counter)
{
    add_text(context, counter->unit);
    return add_event(context, counter->name, counter->time_ns, counter->time_ns);
}

static bool on_track(void *context, const struct trace_track *track)
{
    struct digest *digest = context;
    REQUIRE(track->index == digest->tracks++ &&
            (!track->parent || track->parent->index < track->index));
    return add_event(digest, track->name, 0, 0);
}

static bool on_message(void *context, const struct trace_message *message)
{
    return on_cpu_zone(context, &message->instant);
}

static bool add_on_thread(struct digest *digest, const struct trace_thread *thread,
                          int64_t start_ns, int64_t end_ns)
{
    REQUIRE(!thread || thread->index < digest->threads);
    return add_event(digest, thread ? thread->name : "", start_ns, end_ns);
}

static bool on_thread_time(void *context, const struct trace_thread_time *time)
{
    REQUIRE(0 <= time->cpu_ns && time->cpu_ns <= time->end_ns - time->start_ns);
    return add_on_thread(context, time->thread, time->start_ns, time->end_ns);
}

static bool on_fiber_run(void *context, const struct trace_fiber_run *run)
{
    REQUIRE(!run->parent || run->parent->zone.start_ns <= run->start_ns);
    return add_on_thread(context, run->thread, 0, 0) &&
           add_on_thread(context, run->fiber, run->start_ns, run->end_ns);
}

static bool on_lock_hold(void *context, const struct trace_lock_use *use)
{
    add_text(context, use->name);
    add_flows(context, use->flows.outgoing, use->flows.outgoing_count);
    add_flows(context, use->flows.incoming, use->flows.incoming_count);
    return add_on_thread(context, use->thread, use->start_ns, use->end_ns);
}

static bool on_lock_wait(void *context, const struct trace_lock_wait *wait)
{
    for (size_t i = 0; i < wait->holder_count; i++) {
        REQUIRE(wait->holders[i].thread != wait->use.thread);
        add_on_thread(context, wait->holders[i].thread, 0, wait->holders[i].held_ns);
    }
    return on_lock_hold(context, &wait->use);
}

static bool on_memory(void *context, const struct trace_memory *memory)
{
    REQUIRE(memory->live_count > 0 || memory->bytes_in_use == 0);
    return add_on_thread(context, memory->thread, 0, memory->time_ns);
}

static bool on_sample(void *context, const struct trace_sample *sample)
{
    add_stack(context, &sample->stack);
    return add_on_thread(context, sample->thread, 0, sample->time_ns);
}

static bool on_switch(void *context, const struct trace_switch *event)
{
    REQUIRE(event->from_since_ns <= event->time_ns && event->to_since_ns <= event->time_ns);
    return add_on_thread(context, event->from, 0, event->time_ns) &&
           add_on_thread(context, event->to, 0, 0);
}

static bool on_loss(void *context, const struct trace_loss *loss)
{
    REQUIRE(loss->count > 0);
    return add_event(context, loss->cause, 0, (int64_t)(loss->count & INT64_MAX));
}

static void on_warning(void *context, const char *message)
{
    (void)context;
    REQUIRE(message[0] && !strchr(message, '\n'));
}

/* An input gets one of these after its first reading. That is several times quicker than all, and
 * its mutants get the others. */
enum { CHECK_AGAIN = FUZZ_EXPORTERS, CHECK_JOINED, CHECK_CUT, CHECK_WINDOW, CHECK_FOLLOW, CHECKS };

static const struct trace_visitor visitor = {
    .process = on_process,
    .thread = on_thread,
    .queue = on_queue,
    .cpu_zone = on_cpu_zone,
    .gpu_zone = on_gpu_zone,
    .unfinished_gpu_zone = on_unfinished,
    .gpu_busy = on_gpu_busy,
    .thread_time = on_thread_time,
    .frame = on_frame,
    .counter = on_counter,
    .loss = on_loss,
    .track = on_track,
    .slice = on_cpu_zone,
    .instant = on_cpu_zone,
    .message = on_message,
    .fiber_run = on_fiber_run,
    .lock_hold = on_lock_hold,
    .lock_wait = on_lock_wait,
    .memory = on_memory,
    .sample = on_sample,
    .context_switch = on_switch,
};

/* 0 if the file is refused. */
static uint64_t digest_file(const char *path, unsigned check)
{
    struct digest first = {.hash = 1}, second = first;
    struct trace_error error;
    struct trace *trace = trace_open(path, on_warning, NULL, &error);
    if (!trace) {
        REQUIRE(error.message[0]);
        return 0;
    }
    REQUIRE(trace_read(trace, &visitor, &first, &error));
    if (check == CHECK_AGAIN)
        REQUIRE(trace_read(trace, &visitor, &second, &error) && first.hash == second.hash);
    if (check < FUZZ_EXPORTERS)
        fuzz_export(trace, check);
    trace_close(trace);
    return first.hash;
}

static char folder[200], path[256], pool_path[256], joined_path[256];

static void remove_files(void)
{
    remove(path);
    remove(pool_path);
    remove(joined_path);
    remove(folder);
}

static void write_file(void *file, const void *bytes, size_t size)
{
    REQUIRE(fwrite(bytes, 1, size, file) == size);
}

/* The seeds' events lie in their first few microseconds. */
static struct choice choice_of(uint64_t hash)
{
    const int64_t from_ns = (int64_t)(hash % 5000);
    return (struct choice){from_ns,
                           from_ns + (int64_t)(hash >> 16 & 0x3ff),
                           hash >> 26 & 3,
                           1,
                           (hash >> 28 & 7) == 0,
                           .most_bytes = UINT64_MAX};
}

static void check_cut(struct choice choice)
{
    struct trace_error error;
    struct trace *trace = trace_open(path, NULL, NULL, &error);
    remove(joined_path);
    FILE *file = fopen(joined_path, "wbe");
    /* As if it were large, so that less of it is kept. */
    trace->whole_size = UINT32_MAX;
    const struct trace_cut cut = {choice.from_ns, .to_ns = choice.to_ns};
    REQUIRE(file &&
            trace_write_cut(trace, cut, choice.is_outline ? 7 : 0, write_file, file, &error));
    trace_close(trace);
    REQUIRE(fclose(file) == 0 && digest_file(joined_path, CHECK_CUT));
}

/* A false summary may make it fail, but not break a promise. */
static void check_window(struct choice choice, uint64_t steps)
{
    struct trace_error error;
    struct trace_parts parts = {0};
    REQUIRE(trace_parts_add(&parts, path, false, &error));
    struct trace_part *part = parts.all.items;
    const uint64_t size = part->size;
    struct index_tree *tree = index_tree_create(&parts, NULL, NULL);
    struct trace_index index = {0};
    bool is_usable = tree;
    for (uint64_t step = 1; is_usable && step <= steps; step++) {
        part->size = size * step / steps;
        part->is_growing = step < steps;
        is_usable = index_tree_extend(tree, &error);
    }
    if (is_usable)
        index_tree_open(tree, INT64_MIN, &index, &error);
    struct trace *window =
        index.trace && pieces_choose(&index, &choice) ? view_open(&index, &choice, &error) : NULL;
    if (window)
        trace_read(window, &visitor, &(struct digest){.hash = 1}, &error);
    trace_close(window);
    view_index_close(&index);
    index_tree_destroy(tree);
    trace_parts_close(&parts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!path[0]) {
        const char *temporary = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/gpuzone-fuzz-XXXXXX", temporary ? temporary : P_tmpdir);
        REQUIRE(mkdtemp(folder) && atexit(remove_files) == 0);
        snprintf(path, sizeof path, "%s/trace", folder);
        snprintf(pool_path, sizeof pool_path, "%s/trace" POOL_SUFFIX, folder);
        snprintf(joined_path, sizeof joined_path, "%s/joined", folder);
    }
    fuzz_input_write(path, data, size);
    const unsigned check = (unsigned)(hash_bytes(0, data, size) % CHECKS);
    const uint64_t digest = digest_file(path, check);
    if (digest && check == CHECK_CUT)
        check_cut(choice_of(digest));
    else if (digest && check == CHECK_WINDOW)
        check_window(choice_of(digest), 1);
    else if (digest && check == CHECK_FOLLOW)
        check_window(choice_of(digest), 5);
    if (digest == 0 || check != CHECK_JOINED)
        return 0;

    struct trace_error error;
    remove(joined_path);
    FILE *joined = fopen(joined_path, "wbe");
    REQUIRE(joined && trace_join_begin(joined, &error));
    REQUIRE(trace_join_append(joined, path, NULL, NULL, &error));
    REQUIRE(fclose(joined) == 0 && digest_file(joined_path, check) == digest);
    return 0;
}
