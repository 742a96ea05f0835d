/* Queues, from what the prepass learnt of their streams. */
#include "trace/gpu/queues.h"

#include "trace/catalog/definitions.h"
#include "trace/catalog/names.h"

#include <inttypes.h>
#include <stdio.h>

bool queue_add(struct stream *stream, struct error_log *errors)
{
    stream->source->has_queues = true;
    stream->queue = calloc(1, sizeof *stream->queue);
    return check_memory(errors, stream->queue);
}

struct queue_name {
    struct map_entry entry; /* by process and text */
    uint32_t uses;
};

/* The second queue with a name becomes "NAME #2", unless that is taken too. */
static void number_queue(struct error_log *errors, struct map *names, struct queue_entry *queue)
{
    const struct trace_process *process = queue->info.process;
    const char *plain = queue->info.name;
    struct queue_name *first =
        map_get_or_fail(names, process, text_hash(plain), sizeof *first, errors);
    for (struct queue_name *name = first; name && name->uses++ > 0;) {
        first->uses += name != first;
        char *numbered;
        if (!check_memory(errors, asprintf(&numbered, "%s #%" PRIu32, plain, first->uses) >= 0))
            return;
        free(queue->numbered_name);
        queue->info.name = queue->numbered_name = numbered;
        name = map_get_or_fail(names, process, text_hash(numbered), sizeof *name, errors);
    }
}

/* Orders queues by their creation. */
static int compare_queues(const void *left, const void *right)
{
    const struct stream *a = *(struct stream *const *)left;
    const struct stream *b = *(struct stream *const *)right;
    if (a->source->start_ns != b->source->start_ns)
        return COMPARE(a->source->start_ns, b->source->start_ns);
    if (a->source != b->source)
        return COMPARE(a->source->id, b->source->id);
    return a->queue->id != b->queue->id ? COMPARE(a->queue->id, b->queue->id)
                                        : COMPARE(a->first_offset, b->first_offset);
}

static void name_queues(const struct map *streams, struct error_log *errors)
{
    ARRAY(struct stream *) sorted = {0};
    for (MAP_EACH(stream, stream, streams)) {
        struct queue_entry *queue = stream->queue;
        if (!queue)
            continue;
        if (!queue->fit)
            queue->info =
                (struct trace_queue){.api = "unknown", .name = UNNAMED, .device = "", .driver = ""};
        queue->info.process = stream->source->process;
        if (queue->has_zones)
            check_memory(errors, array_push(&sorted, stream));
    }
    array_sort(&sorted, compare_queues);
    struct map names = {0};
    for (size_t i = 0; i < sorted.count; i++)
        number_queue(errors, &names, sorted.items[i]->queue);
    map_clear(&names);
    free(sorted.items);
}

struct queue_by_id {
    struct map_entry entry; /* by source and id */
    struct queue_entry *queue;
};

static void add_argument(struct queue_entry *queue, const struct definition *definition,
                         struct error_log *errors)
{
    const struct queue_info_record *info = &definition->queue_info;
    const struct trace_argument argument = {
        name_text(definition_source(definition), (uint32_t)info->queue_and_key, UNNAMED),
        TRACE_DOUBLE, .double_value = info->value};
    check_memory(errors, array_push(&queue->arguments, argument));
    queue->info.arguments = queue->arguments.items;
    queue->info.argument_count = queue->arguments.count;
}

void queues_settle(const struct map *streams, const struct map *queue_infos,
                   struct error_log *errors)
{
    name_queues(streams, errors);
    struct map by_id = {0};
    for (MAP_EACH(stream, stream, streams)) {
        struct queue_by_id *found =
            stream->queue
                ? map_get_or_fail(&by_id, stream->source, stream->queue->id, sizeof *found, errors)
                : NULL;
        if (found)
            found->queue = stream->queue;
    }
    for (MAP_EACH(definition, each, queue_infos)) {
        const struct queue_by_id *found =
            map_find(&by_id, definition_source(each), each->queue_info.queue_and_key >> 32);
        if (found)
            add_argument(found->queue, each, errors);
    }
    map_clear(&by_id);
}

void queues_free(const struct map *streams)
{
    for (MAP_EACH(stream, stream, streams)) {
        struct queue_entry *queue = stream->queue;
        if (!queue)
            continue;
        if (queue->fit)
            clock_fit_destroy(queue->fit);
        for (size_t i = 0; i < LABEL_SCOPES; i++)
            free(queue->labels[i].runs.items);
        free(queue->arguments.items);
        free(queue->numbered_name);
        free(queue);
    }
}
