/* Writes the sampler's trace: its ticks are ns of CLOCK_MONOTONIC.
 *
 * Each event tells its own time in a field, so the events' stream stays at the start. Thus it ends
 * before any stream of the program's main thread begins, and the two share a track. */
#include "cli/record/sample/part.h"

#include "cli/record/recorders.h"
#include "cli/record/sample/common.h"
#include "format/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 64 * 1024, MAX_NAMES = 1 << 20, MAX_NUMBERS = 8 };

/* What may still be written once the limit is seen: both blocks, and the one that ends the trace.
 */
#define CLOSING_SIZE ((uint64_t)3 * BLOCK_SIZE)

struct open_block {
    struct block_header header;
    uint64_t ticks;
    uint8_t payload[BLOCK_SIZE];
};

struct name {
    struct map_entry entry; /* by the hash of its text */
    uint32_t id;
};

struct part {
    FILE *file;
    int error; /* the first */
    uint64_t size;
    uint64_t max_size;
    uint64_t start_ns;
    uint64_t instance;
    uint32_t process_name; /* these four are names */
    uint32_t host;
    uint32_t boot_id;
    uint32_t session;
    struct map names;
    uint64_t losses[LOSS_CAUSE_LIMIT];
    struct open_block definitions;
    struct open_block events;
};

static void write_bytes(struct part *part, const void *bytes, size_t size)
{
    if (!part->error && fwrite(bytes, 1, size, part->file) != size)
        part->error = errno;
    part->size += size;
}

static void write_block(struct part *part, struct open_block *block)
{
    if (block->header.size == 0)
        return;
    block->header.checksum = block_checksum(&block->header, block->payload);
    write_bytes(part, &block->header, sizeof block->header);
    write_bytes(part, block->payload, block->header.size);
    block->header.position++;
    block->header.size = 0;
    block->ticks = 0;
}

/* Definitions precede their first use. */
static void flush(struct part *part)
{
    write_block(part, &part->definitions);
    write_block(part, &part->events);
}

static void append(struct part *part, struct open_block *block, enum record_type type,
                   uint64_t ticks, const uint8_t *fields, const uint8_t *end)
{
    const size_t size = (size_t)(end - fields);
    if (block->header.size + 5 * VARINT_MAX + size > BLOCK_SIZE)
        flush(part);
    uint8_t *out = block->payload + block->header.size;
    if (ticks != block->ticks)
        out = put_time(out, ticks);
    block->ticks = ticks;
    out = put_uint(put_uint(put_uint(out, 0), type), size);
    memcpy(out, fields, size);
    block->header.size = (uint32_t)(out + size - block->payload);
}

static bool is_full(const struct part *part)
{
    return part->size + CLOSING_SIZE > part->max_size;
}

void part_add(struct part *part, enum record_type type, const uint8_t *fields, const uint8_t *end)
{
    const bool is_event = type >= RECORD_SAMPLE;
    if (is_full(part))
        part->losses[LOSS_MAX_SIZE] += is_event;
    else
        append(part, is_event ? &part->events : &part->definitions, type, part->start_ns, fields,
               end);
}

void part_add_numbers(struct part *part, enum record_type type, const uint64_t *numbers,
                      size_t count)
{
    uint8_t fields[MAX_NUMBERS * VARINT_MAX];
    uint8_t *end = fields;
    for (size_t i = 0; i < count; i++)
        end = put_uint(end, numbers[i]);
    part_add(part, type, fields, end);
}

uint32_t part_name(struct part *part, const char *text)
{
    if (!text)
        return 0;
    size_t size = strlen(text);
    const uint64_t hash = hash_bytes(0, text, size);
    struct name *name = map_find(&part->names, NULL, hash);
    if (name)
        return name->id;
    if (map_count(&part->names) == MAX_NAMES) {
        part->losses[LOSS_TOO_MANY_NAMES]++;
        return 0;
    }
    if (size > NAME_MAX_SIZE) {
        part->losses[LOSS_NAME_TRUNCATED]++;
        size = NAME_MAX_SIZE;
    }
    name = map_at(&part->names, hash, sizeof *name);
    name->id = (uint32_t)map_count(&part->names);
    uint8_t fields[2 * VARINT_MAX + NAME_MAX_SIZE];
    part_add(part, RECORD_NAME, fields,
             mempcpy(put_uint(put_uint(fields, name->id), size), text, size));
    return name->id;
}

void part_name_process(struct part *part, const char *name)
{
    if (!is_full(part))
        part->process_name = part_name(part, name);
}

static void name_host(struct part *part)
{
    char text[256] = "";
    gethostname(text, sizeof text - 1);
    part->host = part_name(part, text);
    kernel_text(text, sizeof text, "/proc/sys/kernel/random/boot_id");
    part->boot_id = part_name(part, text);
    part->session = part_name(part, getenv("GPUZONE_NAME"));
}

/* Only at the end is it known which program the process became. */
static void describe_process(struct part *part)
{
    uint8_t fields[8 * VARINT_MAX];
    uint8_t *end = put_uint(put_uint(fields, part->events.header.tid), part->process_name);
    end = put_uint(put_uint(end, part->host), part->boot_id);
    end = put_int(end, (int64_t)(clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC)));
    end = put_uint(end, part->session);
    end = put_int(end, (int64_t)(clock_ns(CLOCK_BOOTTIME) - clock_ns(CLOCK_MONOTONIC)));
    append(part, &part->definitions, RECORD_PROCESS, part->start_ns, fields,
           put_uint(end, part->instance));
}

/* The number that a recorder in that process gives it: see RECORD_PROCESS. */
static uint64_t instance_of(uint32_t pid)
{
    struct process_status status;
    struct stat space;
    return process_status_read((long)pid, &status) && stat("/proc/self/ns/pid", &space) == 0
               ? (uint64_t)space.st_ino << 32 ^ status.start_ticks
               : 0;
}

static void define_pair(struct part *part, enum record_type type, uint64_t ticks, uint64_t first,
                        uint64_t second)
{
    uint8_t fields[2 * VARINT_MAX];
    append(part, &part->definitions, type, ticks, fields,
           put_uint(put_uint(fields, first), second));
}

struct part *part_open(const char *folder, uint32_t pid, uint64_t start_ns, uint64_t max_size)
{
    char *path = text_format("%s/samples.gpuz", folder);
    FILE *file = fopen(path, "wxe");
    if (!file)
        say("warning: no samples: cannot write %s: %s", path, strerror(errno));
    free(path);
    if (!file)
        return NULL;

    struct part *part = allocated(calloc(1, sizeof *part));
    struct block_header header = {.magic = BLOCK_MAGIC, .source = start_ns, .span = 1};
    if (getrandom(&header.source, sizeof header.source, 0) < 0)
        part->error = errno;
    part->file = file;
    part->max_size = max_size;
    part->start_ns = start_ns;
    part->instance = instance_of(pid);
    part->definitions.header = part->events.header = header;
    part->events.header.kind = STREAM_THREAD;
    part->events.header.stream = 1;
    part->events.header.tid = pid;

    write_bytes(part, &(struct file_header)FILE_HEADER_INIT, sizeof(struct file_header));
    const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    define_pair(part, RECORD_HOST_CLOCK, start_ns, start_ns, 0);
    define_pair(part, RECORD_HOST_CLOCK, now_ns, now_ns, 0);
    name_host(part);
    return part;
}

void part_lose(struct part *part, enum loss_cause cause, uint64_t count)
{
    part->losses[cause] += count;
}

bool part_close(struct part *part, uint64_t end_ns)
{
    static const uint8_t none[1];
    append(part, &part->events, RECORD_STREAM_END, part->start_ns, none, none);
    flush(part);
    describe_process(part);
    define_pair(part, RECORD_HOST_CLOCK, end_ns, end_ns, 0);
    for (size_t cause = 0; cause < COUNT_OF(part->losses); cause++) {
        if (part->losses[cause])
            define_pair(part, RECORD_LOSS, end_ns, cause, part->losses[cause]);
    }
    append(part, &part->definitions, RECORD_STREAM_END, end_ns, none, none);
    flush(part);

    const int error = fclose(part->file) != 0 && !part->error ? errno : part->error;
    if (error)
        say("warning: the samples end early, as they could not be written: %s", strerror(error));
    map_clear(&part->names);
    free(part);
    return !error;
}
