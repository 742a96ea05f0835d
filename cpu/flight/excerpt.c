/* Most programs never ask for an excerpt, so only a flight recorder follows the blocks as they are
 * written. Any other trace is read again, a batch at a time, while the program runs on. */
#include "cpu/flight/excerpt.h"

#include "cpu/clock.h"
#include "cpu/flight/bytes.h"
#include "cpu/flight/checkpoint.h"
#include "cpu/flight/files.h"
#include "format/pool.h"

#include <errno.h>

#define BATCH_SIZE ((uint64_t)256 * 1024)

static struct {
    enum { EXCERPT_NONE, EXCERPT_BEHIND, EXCERPT_IN_STEP } state; /* behind: no checkpoint yet */
    bool has_ended;
    bool is_own_file;
    bool rotates;
    unsigned turns; /* rotations of the trace since the excerpt began, up to 2 */
    int error;
    struct os_file *trace;
    struct os_file file;
    uint64_t begin_ticks;
    uint64_t begin_offset, end_offset; /* in the trace */
    uint64_t read_size;
} excerpt;

static uint64_t replayed_size; /* of the trace's blocks, which the checkpoint has seen */
static struct bytes ending;    /* the last block, until the excerpt has caught up */

static uint64_t replay_offset(void)
{
    return sizeof(struct file_header) + replayed_size;
}

static int block_replay(struct bytes *block)
{
    struct block_header header;
    int error = os_file_read(excerpt.trace, replay_offset(), &header, sizeof header);
    block->size = 0;
    if (!error && !bytes_extend(block, sizeof header + header.size))
        error = ENOMEM;
    if (!error)
        error = os_file_read(excerpt.trace, replay_offset(), block->data, block->size);
    if (!error && !checkpoint_note(block->data))
        error = ENOMEM;
    replayed_size += error ? 0 : block->size;
    return error;
}

static void file_close(void)
{
    if (excerpt.state != EXCERPT_NONE && !excerpt.is_own_file)
        os_remove(excerpt.file.path);
    if (excerpt.state != EXCERPT_NONE)
        os_file_close(&excerpt.file);
    excerpt.state = EXCERPT_NONE;
}

static void file_append(const void *data, size_t size)
{
    if (!excerpt.error && size)
        excerpt.error = os_file_append(&excerpt.file, data, size);
}

bool excerpt_catch_up(void)
{
    if (excerpt.state != EXCERPT_BEHIND)
        return false;
    struct bytes block = {0};
    const uint64_t batch_end = replay_offset() + BATCH_SIZE;
    while (!excerpt.error && replay_offset() < excerpt.begin_offset && replay_offset() < batch_end)
        excerpt.error = block_replay(&block);
    bytes_free(&block);
    if (!excerpt.error && replay_offset() < excerpt.begin_offset)
        return true;
    if (!excerpt.error)
        excerpt.error = checkpoint_write(&excerpt.file, excerpt.begin_ticks);
    if (!excerpt.error)
        excerpt.error = file_copy(excerpt.trace, excerpt.begin_offset,
                                  excerpt.has_ended ? excerpt.end_offset : excerpt.trace->size,
                                  &excerpt.file, NULL);
    file_append(ending.data, ending.size);
    excerpt.state = EXCERPT_IN_STEP;
    return false;
}

int excerpt_begin(struct os_file *trace, bool rotates, const struct os_file *own_file)
{
    file_close();
    ending.size = 0;
    memset(&excerpt, 0, sizeof excerpt);
    excerpt.begin_ticks = clock_ticks();
    excerpt.trace = trace;
    excerpt.rotates = rotates;
    excerpt.is_own_file = own_file != NULL;
    if (own_file)
        excerpt.file = *own_file;
    int error = own_file ? 0 : file_create_beside(&excerpt.file, trace, EXCERPT_SUFFIX);
    if (error)
        return error;
    excerpt.state = rotates ? EXCERPT_IN_STEP : EXCERPT_BEHIND;
    excerpt.begin_offset = trace->size;
    if (rotates)
        excerpt.error = checkpoint_write(&excerpt.file, excerpt.begin_ticks);
    excerpt_catch_up();
    return 0;
}

bool excerpt_is_open(void)
{
    return excerpt.state != EXCERPT_NONE && !excerpt.has_ended;
}

/* After two turns the trace itself begins later than the excerpt did, and serves in its place. */
static bool is_overtaken(void)
{
    return excerpt.turns == 2;
}

void excerpt_note_turn(void)
{
    excerpt.turns += !is_overtaken();
}

void excerpt_note_block(const void *block, size_t size)
{
    if (excerpt.state == EXCERPT_IN_STEP && !excerpt.has_ended && !is_overtaken())
        file_append(block, size);
}

int excerpt_end(void *unused, const void *block, size_t size)
{
    (void)unused;
    if (!excerpt_is_open())
        return ENODATA;
    excerpt.has_ended = true;
    excerpt.end_offset = excerpt.trace->size;
    if (is_overtaken() && !excerpt.error)
        excerpt.error = os_file_empty(&excerpt.file);
    if (is_overtaken() && !excerpt.error)
        excerpt.error = file_copy(excerpt.trace, 0, excerpt.end_offset, &excerpt.file, NULL);
    if (excerpt.state == EXCERPT_IN_STEP)
        file_append(block, size);
    else if (!bytes_append(&ending, block, size))
        excerpt.error = ENOMEM;
    return 0;
}

int excerpt_read(void *bytes, size_t *size)
{
    if (excerpt.state == EXCERPT_NONE)
        return ENODATA;
    if (excerpt_catch_up())
        return EAGAIN;
    const bool is_to_fetch = !excerpt.is_own_file && (excerpt.has_ended || !excerpt.rotates);
    const uint64_t left = is_to_fetch ? excerpt.file.size - excerpt.read_size : 0;
    *size = left < *size ? (size_t)left : *size;
    const int error =
        *size ? os_file_read(&excerpt.file, excerpt.read_size, bytes, *size) : excerpt.error;
    excerpt.read_size += *size;
    if (error || (!*size && excerpt.has_ended))
        file_close();
    return error;
}

void excerpt_close(void)
{
    while (excerpt.is_own_file && excerpt_catch_up())
        continue;
    file_close();
    bytes_free(&ending);
    replayed_size = 0;
}

void excerpt_reset_in_child(void)
{
    excerpt.is_own_file = true; /* it is not the child's to remove */
    file_close();
    ending = (struct bytes){NULL, 0, 0};
    replayed_size = 0;
}
