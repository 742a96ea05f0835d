/* Opens a trace's files, and tells whether they are still being written. */
#include "trace/file/parts.h"

#include "base/text.h"
#include "format/pool.h"
#include "os/command/files.h"
#include "trace/error_log.h"
#include "trace/limits.h"

#include <errno.h>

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

static void check_header(FILE *file, struct error_log *errors)
{
    struct file_header header = {0};
    const int64_t count = os_read_at(file, 0, &header, sizeof header);
    const size_t size = count < 0 ? 0 : (size_t)count;
    const char *foreign = foreign_format((const uint8_t *)&header, size);
    if (count < 0)
        error_log_fail(errors, "cannot read: %s", strerror(errno));
    else if (size == 0)
        error_log_fail(errors, "the file is empty");
    else if (foreign)
        error_log_fail(errors, "not a gpuzone trace: it looks like %s", foreign);
    else if (memcmp(&header, FILE_MAGIC, size < FILE_MAGIC_SIZE ? size : FILE_MAGIC_SIZE) != 0)
        error_log_fail(errors, "not a gpuzone trace");
    else if (size < sizeof header)
        error_log_fail(errors, "the trace is cut short within its header");
    else if (header.version > FORMAT_VERSION)
        error_log_fail(errors,
                       "the trace is from a newer version of gpuzone: its format is %u, not %u",
                       header.version, FORMAT_VERSION);
    else if (header.version == 0)
        error_log_fail(errors, "the trace's header is damaged");
}

/* NULL on failure. */
static FILE *open_trace(const char *path, struct error_log *errors)
{
    FILE *file = os_open_without_waiting(path);
    const struct os_status status = file ? os_stream_status(file) : (struct os_status){0};
    if (status.kind == OS_MISSING)
        error_log_fail(errors, "cannot open: %s", strerror(errno));
    else if (status.kind == OS_FOLDER)
        error_log_fail(errors, "this is a folder (a directory), not a trace");
    else if (status.kind != OS_REGULAR_FILE)
        error_log_fail(errors, "not a regular file: a trace is read more than once");
    else if (status.size > MAX_PART_SIZE)
        error_log_fail(errors, "the file is past the limit of 128 TiB");
    else
        check_header(file, errors);
    if (file && errors->failed)
        fclose(file);
    return errors->failed ? NULL : file;
}

static bool is_being_written(const char *path, bool has_writer)
{
    FILE *pool = os_open_without_waiting(PATH_OF("%s" POOL_SUFFIX, path));
    if (!pool)
        return has_writer;
    const bool is_in_use = os_is_in_use(pool);
    fclose(pool);
    return is_in_use;
}

bool trace_part_look(struct trace_part *part, bool has_writer)
{
    /* The writer is looked for first: if it is gone by then, the file has its final size. */
    part->is_growing = is_being_written(part->path, has_writer);
    const struct os_status named = os_path_status(part->path), own = os_stream_status(part->handle);
    part->size = own.size < MAX_PART_SIZE ? own.size : MAX_PART_SIZE;
    return named.kind && !os_is_same_file(named, own);
}

bool trace_parts_add(struct trace_parts *parts, const char *path, bool has_writer,
                     struct trace_error *error)
{
    struct error_log errors = {0};
    struct trace_part part = {.path = strdup(path)};
    if (check_memory(&errors, part.path && array_reserve(&parts->all, 1)) &&
        check_limit(&errors, parts->all.count, MAX_SOURCES, "recordings"))
        part.handle = open_trace(path, &errors);
    *error = errors.error;
    if (!part.handle) {
        free(part.path);
        return false;
    }
    trace_part_look(&part, has_writer);
    return array_push(&parts->all, part);
}

bool trace_parts_borrow(struct trace_parts *copy, const struct trace_parts *original)
{
    *copy = (struct trace_parts){.is_borrowed = true, .is_followed = original->is_followed};
    for (size_t i = 0; i < original->all.count; i++)
        if (!array_push(&copy->all, original->all.items[i]))
            return false;
    return true;
}

void trace_parts_close(struct trace_parts *parts)
{
    for (size_t i = 0; i < parts->all.count && !parts->is_borrowed; i++) {
        fclose(parts->all.items[i].handle);
        free(parts->all.items[i].path);
    }
    free(parts->all.items);
    memset(&parts->all, 0, sizeof parts->all);
}

uint64_t trace_parts_size(const struct trace_parts *parts)
{
    uint64_t size = 0;
    for (size_t i = 0; i < parts->all.count; i++)
        size += parts->all.items[i].size;
    return size;
}
