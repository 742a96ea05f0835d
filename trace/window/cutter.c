/* A cut is a window that is chosen tightly: the trace's events tell just what it needs. */
#include "trace/window/cutter.h"

#include "trace/window/copy.h"

/* A sampler's source tells of other processes than its own, so its samples stay. */
static void leave_out_other_processes(struct trace_index *index, uint32_t pid)
{
    for (MAP_EACH(source, source, &index->trace->sources))
        source->is_left_out = pid && source->process->pid != pid;
    for (MAP_EACH(indexed_stream, stream, &index->streams))
        stream->is_left_out = stream->stream->source->is_left_out && stream->stream->has_own_events;
    for (MAP_EACH(indexed_stream, stream, &index->streams)) {
        stream->is_left_out |= stream->stream->source->is_left_out && !stream->states_times;
        stream->stream->source->is_left_out &= stream->is_left_out;
    }
}

/* In a merge of cuts, each process has a window of its own, which a further cut only narrows. */
static void write_notes(const struct cut_needs *needs, struct trace_cut cut,
                        struct block_writer *writer)
{
    static const struct process_losses none;
    const struct trace *trace = needs->trace;
    for (size_t i = 0; i < trace->processes.all.count; i++)
        if (needs->pid && trace->processes.all.items[i]->info.pid == needs->pid)
            cut.os_pid = trace->processes.all.items[i]->info.os_pid;
    for (MAP_EACH(source, source, &trace->sources)) {
        struct trace_cut own = cut, earlier;
        if (cuts_find(&trace->cuts, source->process, &earlier)) {
            own.from_ns = later(own.from_ns, earlier.from_ns);
            own.to_ns = own.to_ns < earlier.to_ns ? own.to_ns : earlier.to_ns;
        }
        const struct process_losses *losses = map_find(&needs->losses, source->process, 0);
        if (!source->is_left_out)
            cut_write_note(writer, source, &own, (losses ? losses : &none)->counts);
    }
}

/* The blocks' span, which differs from one filter to another. So do the streams' ends then, by
 * which `merge` tells two cuts of one recording apart. */
static uint32_t span_of(const struct trace_cut *cut, uint32_t pid)
{
    const uint64_t words[] = {(uint64_t)cut->from_ns, (uint64_t)cut->to_ns, pid,
                              text_hash(cut->name ? cut->name : "")};
    return 1 + (uint32_t)(hash_bytes(0, words, sizeof words) >> 40);
}

/* A window's own definitions lack the clock samples, which it borrowed. */
static void write_whole_definitions(struct trace_index *index, struct block_writer *writer)
{
    struct trace *trace = index->trace;
    struct block_file file = {&trace->errors, .parts = &trace->whole_definitions};
    struct block_cursor cursor = {0};
    for (struct block block;
         block_file_next(&file, &cursor, &block) && block_file_load(&file, &block);) {
        const struct source *source = map_find(&trace->sources, NULL, block.header.source);
        if (!source || !source->is_left_out)
            block_writer_add(writer, block);
    }
    block_file_close(&file);
    size_t kept = 0;
    for (size_t i = 0; i < index->definitions.count; i++)
        if (part_of_offset(index->definitions.items[i]) > 0)
            index->definitions.items[kept++] = index->definitions.items[i];
    index->definitions.count = kept;
}

static void write_window(struct trace *trace, struct trace_cut cut, uint32_t pid,
                         struct block_writer *writer)
{
    struct cut_needs needs = {trace, pid, cut.from_ns, .to_ns = cut.to_ns};
    needs_widen(&needs);
    needs_find_open(&needs);

    struct trace_index index;
    index_build(&index, trace, &needs);
    index_complete(&index);
    leave_out_other_processes(&index, pid);
    const struct choice choice = {needs.from_ns, needs.to_ns, .spare_submits = 2,
                                  .spare_clock_samples = 1, .most_bytes = UINT64_MAX};
    if (pieces_choose(&index, &choice)) {
        if (trace->whole_definitions.all.count)
            write_whole_definitions(&index, writer);
        pieces_copy(&index, &choice, span_of(&cut, pid), writer);
        write_notes(&needs, cut, writer);
    }
    index_free(&index);
    needs_free(&needs);
}

bool trace_write_cut(struct trace *trace, struct trace_cut cut, uint32_t pid,
                     void (*write)(void *context, const void *bytes, size_t size), void *context,
                     struct trace_error *error)
{
    trace->errors.failed = false;
    struct block_writer writer = block_writer_start(NULL, &trace->errors);
    writer.write = write;
    writer.context = context;
    block_writer_add_file_header(&writer);
    if (cut.from_ns == INT64_MIN && cut.to_ns == INT64_MAX && !pid && !cut.name && !cut.series &&
        !trace->whole_definitions.all.count)
        block_writer_add_all(&writer, &trace->file);
    else
        write_window(trace, cut, pid, &writer);
    block_writer_add_endings(&writer, &trace->sources);
    block_writer_add_damage(&writer, trace->damage);
    return block_writer_finish(&writer, error);
}
