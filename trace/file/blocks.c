/* Reads blocks. A file is read, not mapped: it may shrink under us. */
#include "trace/file/blocks.h"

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

static uint64_t part_end(const struct block_file *file, uint64_t offset)
{
    const size_t part = part_of_offset(offset);
    return part_offset(part) +
           (offset >= ADDED_OFFSET ? file->added.count : file->parts->all.items[part].size);
}

/* The range lies within a part, or within the added blocks. NULL on failure. */
static const uint8_t *fetch(struct block_file *file, uint64_t offset, size_t size)
{
    if (!check_not_cancelled(file->errors))
        return NULL;
    if (offset >= ADDED_OFFSET)
        return file->added.items + (offset - ADDED_OFFSET);
    if (offset >= file->window_offset && offset + size <= file->window_offset + file->window.count)
        return file->window.items + (offset - file->window_offset);

    if (!check_memory(file->errors, array_fit(&file->window, size + READ_AHEAD)))
        return NULL;
    file->window_offset = offset;
    const int64_t count = os_read_at(file->parts->all.items[part_of_offset(offset)].handle,
                                     offset & MAX_PART_SIZE, file->window.items, size + READ_AHEAD);
    file->window.count = count < 0 ? 0 : (size_t)count;
    if (count < 0)
        error_log_fail(file->errors, "cannot read: %s", strerror(errno));
    else if (file->window.count < size)
        fail_as_changed(file);
    return file->window.count < size ? NULL : file->window.items;
}

void block_file_close(struct block_file *file)
{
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
    enum block_candidate candidate =
        read_header(file, offset, part_end(file, offset) - offset, block);
    if (candidate != CANDIDATE_WHOLE ||
        (file->trusts_summaries && block->header.kind != STREAM_DEFINITIONS &&
         block_file_summary(file, block)) ||
        read_payload(file, block))
        return candidate;
    file->wasted += block->header.size;
    if (file->wasted > WASTE_ALLOWANCE + WASTE_PER_BYTE * (offset & MAX_PART_SIZE))
        error_log_fail(file->errors, "the trace is too damaged: it is full of false blocks");
    return CANDIDATE_FALSE;
}

/* The first place from `offset` on that holds the block magic, or else `end`. */
static uint64_t find_magic(struct block_file *file, uint64_t offset, uint64_t end)
{
    while (offset + sizeof block_magic <= end) {
        const uint8_t *bytes = fetch(file, offset, sizeof block_magic);
        if (!bytes)
            break;
        uint64_t window_end = file->window_offset + file->window.count;
        size_t size = (size_t)((window_end < end ? window_end : end) - offset);
        const uint8_t *found = memmem(bytes, size, &block_magic, sizeof block_magic);
        if (found)
            return offset + (uint64_t)(found - bytes);
        offset += size - (sizeof block_magic - 1);
    }
    return end;
}

bool block_file_find(struct block_file *file, struct block_cursor *cursor, struct block *block)
{
    const uint64_t start = cursor->offset, end = part_end(file, start);
    if (start >= end || file->errors->failed)
        return false;
    const enum block_candidate first = try_block(file, start, block);
    uint64_t offset = start;
    if (first != CANDIDATE_WHOLE) {
        do
            offset = find_magic(file, offset + 1, end);
        while (offset < end && !file->errors->failed &&
               try_block(file, offset, block) != CANDIDATE_WHOLE);
        struct file_hole hole = {start, offset, first == CANDIDATE_TRUNCATED && offset == end};
        check_memory(file->errors, array_push(&file->holes, hole));
        cursor->offset = hole.is_truncated ? start : offset;
    }
    if (offset == end || file->errors->failed)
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
    block->offset = ADDED_OFFSET + file->added.count;
    block->payload = copy + HEADER_SIZE;
    file->added.count += size;
    return true;
}

static bool read_known_header(struct block_file *file, uint64_t offset, struct block *block)
{
    const uint64_t end = part_end(file, offset);
    if (file->errors->failed || offset >= end ||
        read_header(file, offset, end - offset, block) != CANDIDATE_WHOLE)
        fail_as_changed(file);
    return !file->errors->failed;
}

bool block_file_next_in_part(struct block_file *file, struct block_cursor *cursor,
                             struct block *block)
{
    if (cursor->hole < file->holes.count &&
        file->holes.items[cursor->hole].offset == cursor->offset)
        cursor->offset = file->holes.items[cursor->hole++].end;
    if (cursor->offset >= part_end(file, cursor->offset) ||
        !read_known_header(file, cursor->offset, block))
        return false;
    cursor->offset += HEADER_SIZE + block->header.size;
    return true;
}

bool block_file_next(struct block_file *file, struct block_cursor *cursor, struct block *block)
{
    const size_t count = file->parts->all.count;
    if (cursor->offset == 0) {
        cursor->offset = count ? part_first_offset(0) : ADDED_OFFSET;
        file->window.count = 0;
    }
    while (!block_file_next_in_part(file, cursor, block)) {
        if (cursor->offset >= ADDED_OFFSET || file->errors->failed)
            return false;
        const size_t next = part_of_offset(cursor->offset) + 1;
        cursor->offset = next < count ? part_first_offset(next) : ADDED_OFFSET;
    }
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
    return read_known_header(file, offset, block) && block_file_load(file, block);
}
