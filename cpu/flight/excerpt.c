/* The excerpt's file. */
#include "cpu/flight/excerpt.h"

#include "cpu/flight/bytes.h"
#include "cpu/flight/checkpoint.h"
#include "cpu/flight/file_copy.h"
#include "format/pool.h"

#include <errno.h>

static struct {
    enum { EXCERPT_NONE, EXCERPT_GROWING, EXCERPT_ENDED } state;
    bool rotates;
    unsigned turns;
    int error;
    struct os_file file;
    uint64_t read_size;
    uint64_t replayed_size; /* of the trace's blocks, which the checkpoint has seen */
} excerpt;

static int block_replay(struct os_file *trace, struct bytes *block)
{
    const uint64_t offset = sizeof(struct file_header) + excerpt.replayed_size;
    struct block_header header;
    int error = os_file_read(trace, offset, &header, sizeof header);
    block->size = 0;
    if (!error && !bytes_extend(block, sizeof header + header.size))
        error = ENOMEM;
    if (!error)
        error = os_file_read(trace, offset, block->data, block->size);
    if (!error && !checkpoint_note(block->data))
        error = ENOMEM;
    excerpt.replayed_size += error ? 0 : block->size;
    return error;
}

/* Most programs never ask for an excerpt, so the blocks are not followed as they are written. */
static int trace_replay(struct os_file *trace)
{
    struct bytes block = {0};
    int error = 0;
    while (!error && sizeof(struct file_header) + excerpt.replayed_size < trace->size)
        error = block_replay(trace, &block);
    bytes_free(&block);
    return error;
}

static void file_remove(void)
{
    if (excerpt.state != EXCERPT_NONE) {
        os_remove(excerpt.file.path);
        os_file_close(&excerpt.file);
    }
    excerpt.state = EXCERPT_NONE;
}

int excerpt_begin(struct os_file *trace, bool rotates)
{
    file_remove();
    int error = rotates ? 0 : trace_replay(trace);
    if (!error)
        error = checkpoint_create(&excerpt.file, trace->path, EXCERPT_SUFFIX);
    excerpt.state = error ? EXCERPT_NONE : EXCERPT_GROWING;
    excerpt.rotates = rotates;
    excerpt.turns = 0;
    excerpt.error = 0;
    excerpt.read_size = 0;
    return error;
}

void excerpt_note_turn(void)
{
    excerpt.turns += excerpt.turns < 2;
}

/* After two turns the trace itself begins later than the excerpt did, and serves in its place. */
static bool is_overtaken(void)
{
    return excerpt.turns == 2;
}

void excerpt_prepare_end(struct os_file *trace)
{
    if (excerpt.state != EXCERPT_GROWING || !is_overtaken())
        return;
    excerpt.turns = 0;
    os_remove(excerpt.file.path);
    os_file_close(&excerpt.file);
    static char path[OS_PATH_SIZE];
    memcpy(path, excerpt.file.path, sizeof path);
    excerpt.error = os_file_create(&excerpt.file, path);
    if (!excerpt.error)
        excerpt.error = file_copy(trace, &excerpt.file, NULL);
}

void excerpt_append(const void *block, size_t size)
{
    if (excerpt.state == EXCERPT_GROWING && !excerpt.error && !is_overtaken())
        excerpt.error = os_file_append(&excerpt.file, block, size);
}

void excerpt_end(void)
{
    if (excerpt.state == EXCERPT_GROWING)
        excerpt.state = EXCERPT_ENDED;
}

int excerpt_read(void *bytes, size_t *size)
{
    if (excerpt.state == EXCERPT_NONE)
        return ENODATA;
    if (excerpt.rotates && excerpt.state == EXCERPT_GROWING)
        *size = 0;
    if (*size > excerpt.file.size - excerpt.read_size)
        *size = (size_t)(excerpt.file.size - excerpt.read_size);
    const int error =
        *size ? os_file_read(&excerpt.file, excerpt.read_size, bytes, *size) : excerpt.error;
    excerpt.read_size += *size;
    if (error || (!*size && excerpt.state == EXCERPT_ENDED))
        file_remove();
    return error;
}

void excerpt_close(void)
{
    file_remove();
    excerpt.replayed_size = 0;
}

void excerpt_reset_in_child(void)
{
    if (excerpt.state != EXCERPT_NONE)
        os_file_close(&excerpt.file);
    excerpt.state = EXCERPT_NONE;
    excerpt.replayed_size = 0;
}
