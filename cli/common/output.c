/* Decides whether an output is a draft or a stream, and explains what goes wrong with it. */
#include "cli/common/output.h"

#include "base/allocate.h"
#include "cli/common/messages.h"
#include "os/command/files.h"
#include "os/command/output_files.h"
#include "os/command/workers.h"

#include <errno.h>
#include <zlib.h>

static bool refuse(const char *path, int error)
{
    if (error == EEXIST)
        say("%s exists; -f replaces it", path);
    else
        say("cannot write %s: %s", strcmp(path, "-") == 0 ? "to standard output" : path,
            strerror(error));
    return false;
}

bool output_is_stream(const char *path)
{
    const enum os_file_kind kind = os_path_status(path).kind;
    return strcmp(path, "-") == 0 || kind == OS_PIPE || kind == OS_DEVICE;
}

bool output_is_same_file(const char *path, const char *input_path)
{
    return os_is_same_file(strcmp(path, "-") == 0 ? os_stream_status(stdout) : os_path_status(path),
                           os_path_status(input_path));
}

bool output_is_named_for(const char *path, const char *command, const char *ending)
{
    static const char *const endings[] = {".gpuz", ".pftrace", ".json", ".jsonl", ".gz", ".html"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (ends_with(path, endings[i]) && strcmp(endings[i], ending) != 0) {
            say("%s writes a %s file, not %s; convert and report make the other formats from a "
                "trace",
                command, ending, path);
            return false;
        }
    }
    return true;
}

bool output_check(const char *path, bool may_replace)
{
    if (ends_with(path, "/") || os_path_status(path).kind == OS_FOLDER)
        return refuse(path, EISDIR);
    if (os_name_is_taken(path))
        return may_replace || refuse(path, EEXIST);
    return errno == ENOENT || refuse(path, errno);
}

bool output_open(struct output *output, const char *path, bool may_replace)
{
    *output = (struct output){
        .path = path, .is_draft = !output_is_stream(path), .may_replace = may_replace};
    os_size_limit_as_error();
    if (!output->is_draft)
        output->file = strcmp(path, "-") == 0 ? stdout : os_open(path, "w");
    else if (output_check(path, may_replace))
        output->file = os_draft_open(path);
    else
        return false;
    return output->file || refuse(path, errno);
}

void output_gzip(struct output *output)
{
    const int descriptor = os_output_descriptor(output->file);
    if (descriptor < 0)
        output->error = errno;
    else
        output->gzip = allocated(gzdopen(descriptor, "w3"));
}

/* Returns 0, or an error number. */
static int write_at_once(const struct output *output, const void *bytes, size_t size)
{
    return (output->gzip ? gzfwrite(bytes, 1, size, output->gzip) == size
                         : os_output_write(output->file, bytes, size))
               ? 0
               : errno;
}

enum { PIECE_SIZE = 1 << 20 };

/* Two pieces take turns: one fills while the other is written. */
struct output_queue {
    struct os_task task;
    struct os_workers *workers;
    const struct output *output;
    struct output_piece {
        uint8_t *bytes;
        size_t size;
    } filling, written;
    int error; /* of the written one */
};

static void write_piece(struct os_task *task)
{
    struct output_queue *queue = (struct output_queue *)task;
    queue->error = write_at_once(queue->output, queue->written.bytes, queue->written.size);
}

/* A stream stays with this thread, which a closed pipe's signal must reach. */
void output_write_behind(struct output *output)
{
    struct os_workers *workers = output->is_draft ? os_workers_start(1) : NULL;
    if (!workers)
        return;
    output->queue = allocated(malloc(sizeof *output->queue));
    *output->queue = (struct output_queue){{.run = write_piece},
                                           workers,
                                           output,
                                           {.bytes = allocated(malloc(PIECE_SIZE))},
                                           .written.bytes = allocated(malloc(PIECE_SIZE))};
}

static void await_piece(struct output *output)
{
    os_workers_await(output->queue->workers, &output->queue->task);
    output->error = output->error ? output->error : output->queue->error;
}

static void hand_over_piece(struct output *output)
{
    struct output_queue *queue = output->queue;
    await_piece(output);
    const struct output_piece empty = {queue->written.bytes, 0};
    queue->written = queue->filling;
    queue->filling = empty;
    if (!output->error)
        os_workers_add(queue->workers, &queue->task);
}

void output_write(struct output *output, const void *bytes, size_t size)
{
    output->size += size;
    if (!output->queue) {
        output->error = output->error ? output->error : write_at_once(output, bytes, size);
        return;
    }
    struct output_piece *piece = &output->queue->filling;
    for (size_t done = 0, part; done < size; done += part) {
        part = size - done < PIECE_SIZE - piece->size ? size - done : PIECE_SIZE - piece->size;
        memcpy(piece->bytes + piece->size, (const uint8_t *)bytes + done, part);
        piece->size += part;
        if (piece->size == PIECE_SIZE)
            hand_over_piece(output);
    }
}

static void close_queue(struct output *output)
{
    struct output_queue *queue = output->queue;
    hand_over_piece(output);
    await_piece(output);
    os_workers_stop(queue->workers);
    free(queue->filling.bytes);
    free(queue->written.bytes);
    free(queue);
    output->queue = NULL;
}

static void output_close(struct output *output)
{
    if (output->queue)
        close_queue(output);
    if (output->gzip && gzclose(output->gzip) != Z_OK && !output->error)
        output->error = errno;
    if (fclose(output->file) != 0 && !output->error)
        output->error = errno;
}

bool output_commit(struct output *output)
{
    output_close(output);
    if (!output->error && output->is_draft && !os_draft_publish(output->may_replace))
        output->error = errno;
    os_draft_remove();
    return !output->error || refuse(output->path, output->error);
}

void output_discard(struct output *output)
{
    output_close(output);
    os_draft_remove();
}
