/* Stands in for the command's input and output, so that the exporters run in memory. */
#include "tests/trace/fuzz_export.h"

#include "cli/common/messages.h"
#include "cli/export/exporter.h"

#include <perfetto.pb-c.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

struct input {
    struct trace *trace;
};

static ARRAY(uint8_t) written;

void fuzz_require(bool holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "broken promise: %s\n", condition);
        abort();
    }
}

bool input_read(struct input *input, const struct trace_visitor *visitor, void *context)
{
    struct trace_error error;
    return trace_read(input->trace, visitor, context, &error);
}

bool input_read_both(struct input *input, const struct trace_visitor *kept,
                     const struct trace_visitor *dropped, void *context)
{
    (void)dropped;
    return input_read(input, kept, context);
}

const struct selection *input_selection(const struct input *input)
{
    static const struct selection everything = {.from_ns = INT64_MIN, .to_ns = INT64_MAX};
    (void)input;
    return &everything;
}

int64_t input_start_ns(const struct input *input)
{
    (void)input;
    return 0;
}

int64_t input_end_ns(const struct input *input)
{
    (void)input;
    return 1;
}

void output_write(struct output *output, const void *bytes, size_t size)
{
    (void)output;
    REQUIRE(array_reserve(&written, size + 1));
    if (size)
        memcpy(written.items + written.count, bytes, size);
    written.count += size;
}

static void check_json(bool has_many_values)
{
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    yajl_config(parser, yajl_allow_multiple_values, has_many_values);
    REQUIRE(yajl_parse(parser, written.items, written.count) == yajl_status_ok);
    REQUIRE(written.count == 0 || yajl_complete_parse(parser) == yajl_status_ok);
    yajl_free(parser);
}

struct edge_seen {
    uint64_t track;
    uint64_t time;
    size_t order;
    int step;
};

static int compare_edges(const void *left, const void *right)
{
    const struct edge_seen *a = left;
    const struct edge_seen *b = right;
    if (a->track != b->track)
        return COMPARE(a->track, b->track);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

/* Plays the edges as Perfetto does: by time, then in the file's order. */
static void check_perfetto(void)
{
    Pf__Trace *trace = pf__trace__unpack(NULL, written.count, written.items);
    REQUIRE(trace);
    ARRAY(struct edge_seen) edges = {0};
    for (size_t i = 0; trace && i < trace->n_packet; i++) {
        const Pf__Event *event = trace->packet[i]->event;
        if (event && event->type <= PF__EVENT__TYPE__END)
            ARRAY_APPEND(edges,
                         ((struct edge_seen){event->track_uuid, trace->packet[i]->timestamp, i,
                                             event->type == PF__EVENT__TYPE__BEGIN ? 1 : -1}));
    }
    if (edges.count)
        qsort(edges.items, edges.count, sizeof *edges.items, compare_edges);
    int64_t depth = 0;
    for (size_t i = 0; i < edges.count; i++) {
        depth += edges.items[i].step;
        const bool is_last =
            i + 1 == edges.count || edges.items[i + 1].track != edges.items[i].track;
        REQUIRE(is_last ? depth == 0 : depth >= 0);
    }
    free(edges.items);
    pf__trace__free_unpacked(trace, NULL);
}

void fuzz_export(struct trace *trace, unsigned which)
{
    static const struct exporter *const exporters[FUZZ_EXPORTERS] = {
        &perfetto_exporter, &chrome_exporter, &jsonl_exporter};
    struct input input = {trace};
    struct output output = {0};
    written.count = 0;
    REQUIRE(exporters[which]->write(&input, &output));
    if (exporters[which] == &perfetto_exporter)
        check_perfetto();
    else
        check_json(exporters[which] == &jsonl_exporter);
}
