/* Learns and announces the processes, threads and queues of JSON Lines. */
#include "cli/input/jsonl/owners.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct known_thread {
    struct entry entry;
    struct trace_thread thread;
    unsigned announced_in; /* a reading, or 0 */
    int64_t named_ns;
};

struct known_queue {
    struct entry entry;
    struct trace_queue queue;
    unsigned announced_in;
    uint64_t claim; /* of the line that describes it */
    struct trace_argument *arguments;
};

static bool is_surveying(struct line line)
{
    return !line.events->visitor;
}

struct line owned_by(struct line line, const char *pid_key)
{
    const uint32_t pid = id_of(line, pid_key);
    *(has_field(line, pid_key) ? &line.events->has_pid : &line.events->lacks_pid) = true;
    line.owner = dictionary_get(&line.events->processes, pid, "", sizeof *line.owner);
    if (!line.owner->process.name) {
        line.owner->process = (struct trace_process){.pid = pid,
                                                     .os_pid = pid,
                                                     .name = "",
                                                     .host = "",
                                                     .session = "",
                                                     .stopped_cleanly = true};
        line.owner->first_ns = INT64_MAX;
    }
    return line;
}

int64_t lived_at(struct line line, int64_t ns)
{
    if (line.owner) {
        line.owner->first_ns = least_of(line.owner->first_ns, ns);
        line.owner->last_ns = most_of(line.owner->last_ns, ns);
    }
    return ns;
}

void read_process(struct line line)
{
    if (!is_surveying(line))
        return;
    if (!has_field(line, "pid"))
        reject_field(line, "pid", "given in a process line");
    struct known_process *known = line.owner;
    const struct trace_process before = known->process;
    struct trace_process *process = &known->process;
    process->name = kept_text(line, "name", "");
    process->host = kept_text(line, "host", "");
    process->session = kept_text(line, "session", "");
    process->os_pid = has_field(line, "os_pid") ? id_of(line, "os_pid") : process->pid;
    process->stopped_cleanly = flag_or(line, "stopped_cleanly", true);
    process->is_snapshot = flag_or(line, "snapshot", false);
    process->is_observed = flag_or(line, "observed", false);
    known->has_extent = has_field(line, "start_ns") || has_field(line, "end_ns");
    process->start_ns = known->has_extent ? time_of(line, "start_ns") : 0;
    process->end_ns = known->has_extent ? time_of(line, "end_ns") : 0;
    if (process->end_ns < process->start_ns)
        reject_field(line, "end_ns", "no less than start_ns");
    if (known->has_line && (before.start_ns != process->start_ns ||
                            before.end_ns != process->end_ns || before.name != process->name))
        reject_field(line, "pid", "unique, and another process line has it");
    known->has_line = true;
}

/* Whether this reading has yet to announce it. It gets its index in the first that does. */
static bool is_news(const struct json_events *events, unsigned *announced_in, uint32_t *index,
                    uint32_t *count)
{
    if (*announced_in == events->reading)
        return false;
    if (*announced_in == 0)
        *index = (*count)++;
    *announced_in = events->reading;
    return true;
}

static struct known_thread *find_thread(struct line line, uint64_t fiber, uint32_t tid)
{
    struct json_events *events = line.events;
    char key[sizeof "18446744073709551615"] = "";
    if (fiber) {
        snprintf(key, sizeof key, "%" PRIu64, fiber);
        tid = 0;
    }
    struct known_thread *known =
        dictionary_get(&events->threads, line.owner->entry.number << 32 | tid, key, sizeof *known);
    if (!known->thread.name)
        known->thread = (struct trace_thread){0, tid, &line.owner->process, "", fiber, "", tid};
    if (is_news(events, &known->announced_in, &known->thread.index, &events->announced_threads))
        EMIT(events, thread, &known->thread);
    return known;
}

const struct trace_thread *thread_with(struct line line, uint64_t fiber, uint32_t tid)
{
    return &find_thread(line, fiber, tid)->thread;
}

const struct trace_thread *thread_of(struct line line)
{
    return thread_with(line, whole_or(line, "fiber_id", 0), id_of(line, "tid"));
}

/* Of several names, the latest holds, and of those the greatest. */
static void offer_name(struct line line, struct known_thread *known, int64_t ns)
{
    const char *name = kept_text(line, "name", "");
    if (ns < known->named_ns || (ns == known->named_ns && strcmp(name, known->thread.name) < 0))
        return;
    known->thread.name = name;
    known->named_ns = ns;
}

void read_thread(struct line line)
{
    struct known_thread *known =
        find_thread(line, whole_or(line, "fiber_id", 0), id_of(line, "tid"));
    line.entry->group = known->entry.number;
    if (!is_surveying(line))
        return;
    offer_name(line, known, 0);
    const char *group = kept_text(line, "group", "");
    if (strcmp(group, known->thread.group) > 0)
        known->thread.group = group;
}

void name_fiber(struct line line, const struct trace_thread *fiber, int64_t run_ns)
{
    if (is_surveying(line) && has_field(line, "name"))
        offer_name(line, find_thread(line, fiber->fiber, fiber->tid), run_ns + 1);
}

/* A queue's arguments are doubles, which JSON does not show. */
static void keep_arguments(struct line line, struct known_queue *known)
{
    const struct trace_argument *arguments = NULL;
    const size_t count = arguments_of(line, &arguments);
    free(known->arguments);
    known->arguments = allocated(calloc(count + 1, sizeof *arguments));
    for (size_t i = 0; i < count && !line.events->bad_field; i++) {
        struct trace_argument *kept = &known->arguments[i];
        *kept = arguments[i];
        if (kept->type == TRACE_STRING) {
            kept->string_value = dictionary_keep(&line.events->texts, kept->string_value);
        } else if (kept->type == TRACE_UINT || kept->type == TRACE_INT) {
            kept->double_value =
                kept->type == TRACE_INT ? (double)kept->signed_value : (double)kept->unsigned_value;
            kept->type = TRACE_DOUBLE;
        }
    }
    known->queue.arguments = known->arguments;
    known->queue.argument_count = count;
}

/* A queue's own line describes it, and failing that, a zone's. */
static const struct trace_queue *find_queue(struct line line, bool is_own_line)
{
    struct json_events *events = line.events;
    const char *name = text_or(line, is_own_line ? "name" : "queue", NULL);
    struct known_queue *known =
        dictionary_get(&events->queues, line.owner->entry.number, name, sizeof *known);
    static const char *const apis[] = {"vulkan", "opengl", "opencl", "custom", "unknown", NULL};
    const char *api = apis[choice_or(line, "api", apis, "custom")];
    const uint64_t claim =
        (uint64_t)(1 + has_field(line, "api") + 2 * is_own_line) << 32 | line.entry->hash;
    if (is_surveying(line) && claim > known->claim) {
        known->claim = claim;
        known->queue = (struct trace_queue){.process = &line.owner->process,
                                            .api = api,
                                            .name = known->entry.name,
                                            .device = kept_text(line, "device", ""),
                                            .driver = kept_text(line, "driver", ""),
                                            .calibrated = flag_or(line, "calibrated", false)};
        if (is_own_line)
            keep_arguments(line, known);
    }
    if (is_news(events, &known->announced_in, &known->queue.index, &events->announced_queues))
        EMIT(events, queue, &known->queue);
    return &known->queue;
}

const struct trace_queue *queue_of(struct line line)
{
    return find_queue(line, false);
}

void read_queue(struct line line)
{
    find_queue(line, true);
}

static int compare_processes(const void *left, const void *right)
{
    const struct trace_process *a = *(struct trace_process *const *)left;
    const struct trace_process *b = *(struct trace_process *const *)right;
    return a->is_observed != b->is_observed ? COMPARE(a->is_observed, b->is_observed)
           : a->start_ns != b->start_ns     ? COMPARE(a->start_ns, b->start_ns)
                                            : COMPARE(a->pid, b->pid);
}

/* A process whose line gives no times lasts as long as its events, or without any, as the rest. */
void owners_end_survey(struct json_events *events)
{
    int64_t first_ns = INT64_MAX, last_ns = 0;
    for (DICTIONARY_EACH(known_process, known, &events->processes)) {
        if (known->has_extent) {
            known->first_ns = known->process.start_ns;
            known->last_ns = known->process.end_ns;
        }
        first_ns = least_of(first_ns, known->first_ns);
        last_ns = most_of(last_ns, known->last_ns);
    }
    for (DICTIONARY_EACH(known_process, known, &events->processes)) {
        const bool has_times = known->first_ns != INT64_MAX;
        known->process.start_ns = has_times ? known->first_ns : least_of(first_ns, last_ns);
        known->process.end_ns = has_times ? known->last_ns : last_ns;
        ARRAY_APPEND(events->process_order, &known->process);
    }
    if (events->process_order.count)
        qsort(events->process_order.items, events->process_order.count,
              sizeof(struct trace_process *), compare_processes);
    for (uint32_t i = 0; i < events->process_order.count; i++)
        events->process_order.items[i]->index = i;
}

void owners_free(struct json_events *events)
{
    for (DICTIONARY_EACH(known_queue, known, &events->queues))
        free(known->arguments);
    dictionary_free(&events->processes);
    dictionary_free(&events->threads);
    dictionary_free(&events->queues);
    free(events->process_order.items);
}
