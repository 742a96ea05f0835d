/* Two streams: the definitions, and one of all events. */
#include "cli/record/samples/sample_file.h"

#include "cli/common/messages.h"
#include "os/process.h"

static int definitions_write(void *context, const void *bytes, size_t size)
{
    struct sample_file *file = context;
    if (!file->error)
        file->error = os_file_append(&file->file, bytes, size);
    return file->error;
}

/* Names precede their use. */
static int events_write(void *context, const void *bytes, size_t size)
{
    struct sample_file *file = context;
    block_builder_finish(&file->definitions);
    if (definitions_write(file, bytes, size) == 0)
        file->written_ns = file->last_ns;
    return file->error;
}

struct sample_file *sample_file_begin(const struct os_file *to, uint32_t tid, uint64_t start_ns)
{
    struct sample_file *file = allocated(calloc(1, sizeof *file));
    const uint64_t source = os_random() | 1;
    file->file = *to;
    file->start_ns = file->last_ns = file->written_ns = start_ns;
    file->definitions = (struct block_builder){.header.source = source,
                                               .buffer = {file->buffers[0], SAMPLE_BLOCK_SIZE},
                                               .write = definitions_write,
                                               .context = file};
    file->events = (struct block_builder){
        .header = {.source = source, .stream = 1, .tid = tid, .kind = STREAM_THREAD},
        .buffer = {file->buffers[1], SAMPLE_BLOCK_SIZE},
        .write = events_write,
        .context = file};
    if (!to->size)
        definitions_write(file, &(struct file_header)FILE_HEADER_INIT, sizeof(struct file_header));
    /* Two samples give the clock its rate. */
    sample_file_add_clock(file, start_ns);
    sample_file_add_clock(file, start_ns + 1);
    return file;
}

void sample_file_add(struct sample_file *file, enum record_type type, uint64_t ns,
                     const uint8_t *fields, const uint8_t *end)
{
    const bool is_event = record_has_trait(type, TRAIT_OBSERVED);
    file->last_ns = ns > file->last_ns ? ns : file->last_ns;
    block_builder_add_typed(is_event ? &file->events : &file->definitions, type, file->last_ns,
                            fields, (size_t)(end - fields));
}

void sample_file_describe(struct sample_file *file, const struct process_record *process)
{
    uint8_t fields[process_record_max_size];
    block_builder_add_typed(&file->definitions, RECORD_PROCESS, file->start_ns, fields,
                            (size_t)(process_record_put(fields, process) - fields));
}

void sample_file_add_clock(struct sample_file *file, uint64_t ns)
{
    FIELDS_ENCODE(clock, host_clock_record, .earliest_ns = ns);
    block_builder_add_typed(&file->definitions, RECORD_HOST_CLOCK, ns, clock.bytes, clock.size);
}

void sample_file_flush(struct sample_file *file, const uint64_t *losses)
{
    for (size_t cause = 0; cause < LOSS_CAUSE_LIMIT; cause++) {
        if (losses[cause] == file->written_losses[cause])
            continue;
        file->written_losses[cause] = losses[cause];
        FIELDS_ENCODE(loss, loss_record, cause, losses[cause]);
        sample_file_add(file, RECORD_LOSS, 0, loss.bytes, loss.bytes + loss.size);
    }
    block_builder_finish(&file->events);
    block_builder_finish(&file->definitions);
}

void sample_file_end(struct sample_file *file, const uint64_t *losses, uint64_t end_ns)
{
    end_ns = end_ns > file->last_ns ? end_ns : file->last_ns;
    block_builder_add_typed(&file->events, RECORD_STREAM_END, end_ns, NULL, 0);
    sample_file_flush(file, losses);
    sample_file_add_clock(file, end_ns);
    block_builder_add_typed(&file->definitions, RECORD_STREAM_END, end_ns, NULL, 0);
    block_builder_finish(&file->definitions);
}

void sample_file_free(struct sample_file *file)
{
    os_file_close(&file->file);
    free(file);
}
