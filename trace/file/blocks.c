/* Reads the file's header and its blocks. The file is read, not mapped: it may shrink under us. */
#include "trace/file/blocks.h"

#include "format/pool.h"
#include "os/command/files.h"

#include <errno.h>

#define HEADER_SIZE sizeof(struct block_header)
#define READ_AHEAD ((size_t)8192)

/* Each false header can cost a whole payload's hashing, which must not add up without bound. */
#define WASTE_ALLOWANCE ((uint64_t)64 << 20)
#define WASTE_PER_BYTE 4u

static const uint32_t block_magic = BLOCK_MAGIC;

static void fail_as_changed(struct block_file *file)
{
    error_log_fail(file->errors, "the file changed while it was being read");
}

/* The range lies within the file, or within the added blocks. NULL on failure. */
static const uint8_t *fetch(struct block_file *file, uint64_t offset, size_t size)
{
    if (offset >= file->size)
        return file->added.items + (offset - file->size);
    if (offset >= file->window_offset && offset + size <= file->window_offset + file->window.count)
        return file->window.items + (offset - file->window_offset);

    if (!check_memory(file->errors, array_fit(&file->window, size + READ_AHEAD)))
        return NULL;
    file->window_offset = offset;
    const int64_t count = os_read_at(file->handle, offset, file->window.items, size + READ_AHEAD);
    file->window.count = count < 0 ? 0 : (size_t)count;
    if (count < 0)
        error_log_fail(file->errors, "cannot read: %s", strerror(errno));
    else if (file->window.count < size)
        fail_as_changed(file);
    return file->window.count < size ? NULL : file->window.items;
}

static const char *foreign_format(const uint8_t *start, size_t size)
{
    static const struct {
        const char *magic;
        const char *name;
    } formats[] = {
        {"\x1f\x8b", "a gzip file; unpack it first"},
        {"{", "JSON"},
        {"[", "JSON"},
        {"\n", "a Perfetto trace"},
        {"tr\xfdP", "a Tracy trace"},
        {"tlZ\x04", "a Tracy trace"},
        {"tZst", "a Tracy trace"},
        {POOL_MAGIC, "a trace's pool; name the trace beside it"},
    };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        size_t length = strlen(formats[i].magic);
        if (size >= length && memcmp(start, formats[i].magic, length) == 0)
            return formats[i].name;
    }
    return NULL;
}

static void check_file_header(struct block_file *file)
{
    struct file_header header = {0};
    size_t size = file->size < sizeof header ? (size_t)file->size : sizeof header;
    const uint8_t *start = fetch(file, 0, size);
    if (!start)
        return;
    memcpy(&header, start, size);
    const char *foreign = foreign_format(start, size);
    if (foreign)
        error_log_fail(file->errors, "not a gpuzone trace: it looks like %s", foreign);
    else if (memcmp(start, FILE_MAGIC, size < FILE_MAGIC_SIZE ? size : FILE_MAGIC_SIZE) != 0)
        error_log_fail(file->errors, "not a gpuzone trace");
    else if (size < sizeof header)
        error_log_fail(file->errors, "the trace is cut short within its header");
    else if (header.version > FORMAT_VERSION)
        error_log_fail(file->errors,
                       "the trace is from a newer version of gpuzone: its format is %u, not %u",
                       header.version, FORMAT_VERSION);
    else if (header.version == 0)
        error_log_fail(file->errors, "the trace's header is damaged");
}

bool block_file_open(struct block_file *file, const char *path, struct error_log *errors)
{
    *file = (struct block_file){errors, .handle = os_open_without_waiting(path)};
    const struct os_status status =
        file->handle ? os_stream_status(file->handle) : (struct os_status){0};
    if (status.kind == OS_MISSING) {
        error_log_fail(errors, "cannot open: %s", strerror(errno));
    } else if (status.kind == OS_FOLDER) {
        error_log_fail(errors, "this is a folder (a directory), not a trace");
    } else if (status.kind != OS_REGULAR_FILE) {
        error_log_fail(errors, "not a regular file: a trace is read more than once");
    } else if (status.size == 0) {
        error_log_fail(errors, "the file is empty");
    } else {
        file->size = status.size;
        check_file_header(file);
    }
    return !errors->failed;
}

void block_file_close(struct block_file *file)
{
    if (file->handle)
        fclose(file->handle);
    free(file->holes.items);
    free(file->added.items);
    free(file->window.items);
}

enum block_candidate { CANDIDATE_WHOLE, CANDIDATE_TRUNCATED, CANDIDATE_FALSE };

/* Reads what should be a block's header, and which has `left` bytes from its start on. */
static enum block_candidate read_header(struct block_file *file, uint64_t offset, uint64_t left,
                                        struct block *block)
{
    size_t size = left < HEADER_SIZE ? (size_t)left : HEADER_SIZE;
    const uint8_t *bytes = fetch(file, offset, size);
    if (!bytes)
        return CANDIDATE_FALSE;
    *block = (struct block){.header.magic = BLOCK_MAGIC, .offset = offset};
    memcpy(&block->header, bytes, size);
    if (block->header.magic != BLOCK_MAGIC || block->header.size > BLOCK_MAX_PAYLOAD)
        return CANDIDATE_FALSE;
    return HEADER_SIZE + block->header.size > left ? CANDIDATE_TRUNCATED : CANDIDATE_WHOLE;
}

static bool read_payload(struct block_file *file, struct block *block)
{
    const uint8_t *bytes = fetch(file, block->offset, HEADER_SIZE + block->header.size);
    if (!bytes)
        return false;
    block->payload = bytes + HEADER_SIZE;
    return block_checksum(&block->header, block->payload) == block->header.checksum;
}

const struct summary *block_file_summary(struct block_file *file, const struct block *block)
{
    const struct block_header *header = &block->header;
    if (header->summary_size == 0 || header->summary_size > header->size)
        return NULL;
    const uint64_t end = block->offset + HEADER_SIZE + header->size;
    const uint8_t *bytes = fetch(file, end - header->summary_size, header->summary_size);
    return bytes && summary_get(bytes, header, &file->summary) ? &file->summary : NULL;
}

static enum block_candidate try_block(struct block_file *file, uint64_t offset, struct block *block)
{
    enum block_candidate candidate = read_header(file, offset, file->size - offset, block);
    if (candidate != CANDIDATE_WHOLE ||
        (file->trusts_summaries && block->header.kind != STREAM_DEFINITIONS &&
         block_file_summary(file, block)) ||
        read_payload(file, block))
        return candidate;
    file->wasted += block->header.size;
    if (file->wasted > WASTE_ALLOWANCE + WASTE_PER_BYTE * offset)
        error_log_fail(file->errors, "the trace is too damaged: it is full of false blocks");
    return CANDIDATE_FALSE;
}

/* The first place from `offset` on that holds the block magic, or else the file's size. */
static uint64_t find_magic(struct block_file *file, uint64_t offset)
{
    while (offset + sizeof block_magic <= file->size) {
        const uint8_t *bytes = fetch(file, offset, sizeof block_magic);
        if (!bytes)
            break;
        uint64_t end = file->window_offset + file->window.count;
        size_t size = (size_t)((end < file->size ? end : file->size) - offset);
        const uint8_t *found = memmem(bytes, size, &block_magic, sizeof block_magic);
        if (found)
            return offset + (uint64_t)(found - bytes);
        offset += size - (sizeof block_magic - 1);
    }
    return file->size;
}

bool block_file_find(struct block_file *file, struct block_cursor *cursor, struct block *block)
{
    uint64_t start = cursor->offset ? cursor->offset : sizeof(struct file_header);
    if (start >= file->size || file->errors->failed)
        return false;
    const enum block_candidate first = try_block(file, start, block);
    uint64_t offset = start;
    if (first != CANDIDATE_WHOLE) {
        do
            offset = find_magic(file, offset + 1);
        while (offset < file->size && !file->errors->failed &&
               try_block(file, offset, block) != CANDIDATE_WHOLE);
        struct file_hole hole = {start, offset};
        check_memory(file->errors, array_push(&file->holes, hole));
        file->is_truncated = first == CANDIDATE_TRUNCATED && offset == file->size;
    }
    if (offset == file->size || file->errors->failed)
        return false;
    cursor->offset = offset + HEADER_SIZE + block->header.size;
    return true;
}

bool block_file_add(struct block_file *file, const uint8_t *bytes, struct block *block)
{
    memcpy(&block->header, bytes, HEADER_SIZE);
    size_t size = HEADER_SIZE + block->header.size;
    if (!check_memory(file->errors, array_reserve(&file->added, size)))
        return false;
    uint8_t *copy = memcpy(file->added.items + file->added.count, bytes, size);
    block->offset = file->size + file->added.count;
    block->payload = copy + HEADER_SIZE;
    file->added.count += size;
    return true;
}

bool block_file_next(struct block_file *file, struct block_cursor *cursor, struct block *block)
{
    if (cursor->offset == 0) {
        cursor->offset = sizeof(struct file_header);
        file->window.count = 0;
    }
    if (cursor->hole < file->holes.count &&
        file->holes.items[cursor->hole].offset == cursor->offset)
        cursor->offset = file->holes.items[cursor->hole++].end;
    uint64_t end = cursor->offset < file->size ? file->size : file->size + file->added.count;
    if (cursor->offset == end || file->errors->failed)
        return false;
    if (read_header(file, cursor->offset, end - cursor->offset, block) != CANDIDATE_WHOLE) {
        fail_as_changed(file);
        return false;
    }
    cursor->offset += HEADER_SIZE + block->header.size;
    return true;
}

bool block_file_load(struct block_file *file, struct block *block)
{
    if (read_payload(file, block))
        return true;
    fail_as_changed(file);
    return false;
}

bool block_file_load_at(struct block_file *file, uint64_t offset, struct block *block)
{
    struct block_cursor cursor = {offset, file->holes.count};
    return block_file_next(file, &cursor, block) && block_file_load(file, block);
}
