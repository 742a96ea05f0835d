/* The stream belongs to no thread. Its texts lie in its records, as only the recorder gives names
 * their ids. */
#include "cli/record/drain/gpu_stream.h"

#include "cli/record/gpu_state/feed.h"
#include "cpu/writer/pausing.h"
#include "cpu/writer/trace_file.h"
#include "format/block_builder.h"

/* A recorder numbers its streams from 1. */
#define GPU_STATE_STREAM (NOTES_STREAM - 1)

static int block_append(void *unused, const void *block, size_t size)
{
    (void)unused;
    trace_file_append(block, size);
    return 0;
}

static struct fields text_fields(const char *text)
{
    return fields_of(text, strlen(text));
}

static void sample_add(struct block_builder *builder, const struct os_gpu_sample *sample,
                       uint64_t ticks)
{
#define SAME(member) .member = sample->member
    const struct gpu_state_record record = {.when = (uint64_t)(sample->end_ns + clock_lead_ns),
                                            .length_ns =
                                                (uint64_t)(sample->end_ns - sample->start_ns),
                                            .pci = text_fields(sample->pci),
                                            .name = text_fields(sample->name),
                                            .throttling = sample->throttling,
                                            .other_process = text_fields(sample->other_process),
                                            SAME(clock_mhz),
                                            SAME(max_clock_mhz),
                                            SAME(memory_clock_mhz),
                                            SAME(power_watts),
                                            SAME(power_limit_watts),
                                            SAME(temperature_celsius),
                                            SAME(memory_bytes),
                                            SAME(total_memory_bytes),
                                            SAME(own_memory_bytes),
                                            SAME(evicted_bytes),
                                            SAME(busy_share),
                                            SAME(own_share),
                                            SAME(others_share)};
    uint8_t fields[gpu_state_record_max_size + sizeof *sample];
    block_builder_add_typed(builder, RECORD_GPU_STATE, ticks, fields,
                            (size_t)(gpu_state_record_put(fields, &record) - fields));
}

void gpu_stream_write(struct pool_header *header, struct clock_sample alive)
{
    static uint8_t buffer[BLOCK_BUFFER_SIZE((size_t)8 * 1024)];
    static struct block_builder builder = {
        .header = {.stream = GPU_STATE_STREAM, .kind = STREAM_THREAD},
        .buffer = {buffer, sizeof buffer},
        .write = block_append};
    /* The recorder's stop may be earlier than the last moment at which it was seen alive. */
    static uint64_t ticks;
    ticks = alive.ticks > ticks ? alive.ticks : ticks;
    builder.header.source = trace_file_source();
    for (const struct os_gpu_sample *sample;
         (sample = feed_peek()) && sample->end_ns + clock_lead_ns <= alive.when.earliest_ns;
         feed_drop_oldest())
        if (sample->start_ns >= pausing_since_ns()) /* else it reaches into a pause */
            sample_add(&builder, sample, ticks);
    block_builder_finish(&builder);
    __atomic_add_fetch(&header->losses[LOSS_SYSTEM_EVENTS_DROPPED], feed_take_losses(),
                       __ATOMIC_RELAXED);
}
