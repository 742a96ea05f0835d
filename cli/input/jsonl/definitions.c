/* Learns and announces the processes, threads, tracks and queues of JSON Lines. */
#include "cli/input/jsonl/definitions.h"

#define KNOWN(type, pointer) ((struct type *)((char *)(pointer)-offsetof(struct type, self)))

struct known_process {
    struct map_entry entry;
    struct trace_process self;
    bool has_line, has_extent;
    int64_t first_ns, last_ns; /* of its events */
};

/* A thread, a track or a queue. */
struct known_definition {
    struct map_entry entry;
    union {
        uint32_t index; /* each of the three starts with it */
        struct trace_thread thread;
        struct trace_track track;
        struct trace_queue queue;
    } self;
    unsigned announced_in; /* the last reading that announced it, or 0 */
    uint64_t priority;     /* of the line that names or describes it */
};

void jsonl_definitions_deliver(struct jsonl_definitions *definitions, enum trace_event_kind kind,
                               const void *event)
{
    if (definitions->visitor && !definitions->stopped)
        definitions->stopped =
            !trace_visitor_call(definitions->visitor, definitions->context, kind, event);
}

/* Once in each reading. The first gives it its index. */
static const void *announce(struct jsonl_definitions *definitions, enum trace_event_kind kind,
                            struct known_definition *known)
{
    if (known->announced_in != definitions->reading) {
        if (known->announced_in == 0)
            known->self.index = definitions->announced[kind]++;
        known->announced_in = definitions->reading;
        jsonl_definitions_deliver(definitions, kind, &known->self);
    }
    return &known->self;
}

struct trace_process *jsonl_definitions_process(struct jsonl_definitions *definitions,
                                                struct jsonl_line line, const char *pid_key)
{
    const uint32_t pid = line_id(line, pid_key, 0);
    *(pid || line_has(line, pid_key) ? &definitions->has_pid : &definitions->lacks_pid) = true;
    struct known_process *known =
        allocated(map_get(&definitions->processes, NULL, pid, sizeof *known));
    if (!known->self.name) {
        known->self = (struct trace_process){
            0, pid, "", "", .stopped_cleanly = true, .os_pid = pid, .session = ""};
        known->first_ns = INT64_MAX;
    }
    return &known->self;
}

void jsonl_definitions_note_time(struct trace_process *process, int64_t ns)
{
    if (!process)
        return;
    struct known_process *known = KNOWN(known_process, process);
    known->first_ns = least_of(known->first_ns, ns);
    known->last_ns = most_of(known->last_ns, ns);
}

void jsonl_definitions_describe_process(struct jsonl_definitions *definitions,
                                        struct jsonl_line line,
                                        const struct trace_process *described)
{
    struct known_process *known = KNOWN(known_process, definitions->process);
    known->has_extent = line_has(line, "start_ns") || line_has(line, "end_ns");
    if (known->has_extent && line_needed_time(line, "end_ns") < line_needed_time(line, "start_ns"))
        line_reject(line, "end_ns", "no less than start_ns");
    if (known->has_line &&
        (described->start_ns != known->self.start_ns || described->end_ns != known->self.end_ns ||
         described->name != known->self.name))
        line_reject(line, "pid", "unique, and another process line has it");
    known->has_line = true;
    known->self = *described;
}

const struct trace_thread *jsonl_definitions_thread(struct jsonl_definitions *definitions,
                                                    const struct trace_process *process,
                                                    uint64_t fiber, uint32_t tid)
{
    tid = fiber ? 0 : tid;
    struct known_definition *known = allocated(map_get(
        fiber ? &definitions->fibers : &definitions->threads, process, fiber + tid, sizeof *known));
    if (!known->self.thread.name)
        known->self.thread = (struct trace_thread){0, tid, process, "", fiber, "", tid};
    return announce(definitions, TRACE_EVENT_thread, known);
}

/* Of several names, the latest holds, and of those the greatest: so the lines' order is free. */
void jsonl_definitions_name_thread(const struct trace_thread *thread, const char *name,
                                   const char *group, uint64_t ns)
{
    struct known_definition *known = KNOWN(known_definition, thread);
    if (strcmp(group, thread->group) > 0)
        known->self.thread.group = group;
    if (ns < known->priority || (ns == known->priority && strcmp(name, thread->name) < 0))
        return;
    known->self.thread.name = name;
    known->priority = ns;
}

const struct trace_track *jsonl_definitions_track(struct jsonl_definitions *definitions,
                                                  uint64_t id, const char *name)
{
    struct known_definition *known =
        allocated(map_get(&definitions->tracks, definitions->process, id, sizeof *known));
    if (!known->announced_in)
        known->self.track = (struct trace_track){0, definitions->process, NULL, name, id};
    return announce(definitions, TRACE_EVENT_track, known);
}

/* A queue's numbers are doubles, which JSON does not show. */
static void keep_arguments(struct jsonl_line line, struct trace_queue *queue)
{
    const struct trace_argument *arguments = NULL;
    queue->argument_count = line_arguments(line, &arguments);
    struct trace_argument *kept = allocated(calloc(queue->argument_count + 1, sizeof *kept));
    queue->arguments = kept;
    for (size_t i = 0; i < queue->argument_count && !line.fields->bad_key; i++, kept++) {
        *kept = arguments[i];
        if (kept->type == TRACE_STRING) {
            kept->string_value = text_keep(&line.fields->texts, kept->string_value);
        } else if (kept->type == TRACE_UINT || kept->type == TRACE_INT) {
            kept->double_value =
                kept->type == TRACE_INT ? (double)kept->signed_value : (double)kept->unsigned_value;
            kept->type = TRACE_DOUBLE;
        }
    }
}

/* A queue's own line describes it; failing that, one that gives its API; failing that, any. */
const struct trace_queue *jsonl_definitions_queue(struct jsonl_definitions *definitions,
                                                  struct jsonl_line line, const char *key,
                                                  bool is_own_line)
{
    static const char *const apis[] = {"vulkan", "opengl", "opencl", "custom", "unknown", NULL};
    struct known_definition *known = map_named(&definitions->queues, definitions->process->pid,
                                               line_brief_text(line, key, NULL), sizeof *known);
    const char *api = apis[line_choice(line, "api", "custom", apis)];
    const uint64_t priority =
        (uint64_t)(1 + line_has(line, "api") + 2 * is_own_line) << 32 | line.entry->hash;
    if (!definitions->visitor && priority > known->priority) {
        known->priority = priority;
        free((void *)known->self.queue.arguments);
        known->self.queue =
            (struct trace_queue){.process = definitions->process,
                                 .api = api,
                                 .name = known->entry.name,
                                 .device = line_text(line, "device", ""),
                                 .driver = line_text(line, "driver", ""),
                                 .calibrated = line_flag(line, "calibrated", false),
                                 .pci = line_has(line, "pci") ? line_text(line, "pci", "") : NULL};
        if (is_own_line)
            keep_arguments(line, &known->self.queue);
    }
    return announce(definitions, TRACE_EVENT_queue, known);
}

static int compare_processes(const void *left, const void *right)
{
    const struct trace_process *a = &((const struct known_process *)left)->self;
    const struct trace_process *b = &((const struct known_process *)right)->self;
    return a->is_observed != b->is_observed ? COMPARE(a->is_observed, b->is_observed)
           : a->start_ns != b->start_ns     ? COMPARE(a->start_ns, b->start_ns)
                                            : COMPARE(a->pid, b->pid);
}

/* A process whose line gives no times lasts as long as its events, or without any, as the rest. */
void jsonl_definitions_end_first_pass(struct jsonl_definitions *definitions)
{
    int64_t first_ns = INT64_MAX, last_ns = 0;
    for (MAP_EACH(known_process, known, &definitions->processes)) {
        if (known->has_extent) {
            known->first_ns = known->self.start_ns;
            known->last_ns = known->self.end_ns;
        }
        first_ns = least_of(first_ns, known->first_ns);
        last_ns = most_of(last_ns, known->last_ns);
    }
    for (MAP_EACH(known_process, known, &definitions->processes)) {
        const bool has_times = known->first_ns != INT64_MAX;
        known->self.start_ns = has_times ? known->first_ns : least_of(first_ns, last_ns);
        known->self.end_ns = has_times ? known->last_ns : last_ns;
    }
    map_sort(&definitions->processes, compare_processes);
    uint32_t index = 0;
    for (MAP_EACH(known_process, known, &definitions->processes))
        known->self.index = index++;
}

void jsonl_definitions_begin(struct jsonl_definitions *definitions,
                             const struct trace_visitor *visitor, void *context)
{
    definitions->visitor = visitor;
    definitions->context = context;
    definitions->reading++;
    definitions->stopped = false;
    for (MAP_EACH(known_process, known, &definitions->processes))
        jsonl_definitions_deliver(definitions, TRACE_EVENT_process, &known->self);
}

void jsonl_definitions_free(struct jsonl_definitions *definitions)
{
    for (MAP_EACH(known_definition, known, &definitions->queues))
        free((void *)known->self.queue.arguments);
    map_clear(&definitions->processes);
    map_clear(&definitions->threads);
    map_clear(&definitions->fibers);
    map_clear(&definitions->tracks);
    map_clear(&definitions->queues);
}
