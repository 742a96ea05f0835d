/* Under --keep, the part is replaced from time to time by a copy of its recent past. It holds more
 * than any recorder does, since their files turn at times of their own. A snapshot, and the part
 * at its end, get just the time that the recorder has. */
#include "cli/record/samples/part.h"

#include "base/map.h"
#include "cli/common/messages.h"
#include "cli/record/samples/snapshot_queue.h"
#include "cli/record/samples/stretch.h"
#include "format/pool.h"
#include "format/settings.h"
#include "os/clocks.h"
#include "os/command/processes.h"
#include "os/process.h"

enum { MAX_NAMES = 1 << 20 };

#define FLUSH_INTERVAL_NS ((uint64_t)80 * NS_PER_MS)
#define CLOCK_INTERVAL_NS ((uint64_t)NS_PER_S)

/* What may still be written once the limit is seen: both blocks, and one that ends the trace. */
#define CLOSING_SIZE ((uint64_t)3 * SAMPLE_BLOCK_SIZE)

/* A recorder's file also has what was still unwritten when it began. */
#define LEAD_NS (100 * NS_PER_MS)

/* An idle recorder turns its file up to a second late, and a snapshot follows its hitch by one. */
#define SPARE_NS ((uint64_t)2500 * NS_PER_MS)

static struct {
    struct sample_file *file; /* NULL: there is no part */
    char *path;
    struct process_record process;
    struct map names; /* by the hash of their text; an id is the index plus 1 */
    uint64_t losses[LOSS_CAUSE_LIMIT];
    uint64_t max_size; /* UINT64_MAX if there is none */
    uint64_t now_ns, flushed_ns, clock_ns;
    uint64_t paused_ns; /* in all */
    bool is_paused;

    bool forgets; /* under --keep */
    int64_t keep_ns;
    uint64_t least_ns;      /* that a limit of size leaves */
    uint64_t names_size;    /* as of the last turn */
    int64_t parts_start_ns; /* of those that ended before the last turn, and after the one before */
    /* What has come since the last turn, and is all that the next keeps. */
    struct {
        uint64_t start_ns, start_size;
        uint64_t paused_before_ns;
    } young;
} part;

static bool is_full(void)
{
    return !part.forgets && part.file->file.size + CLOSING_SIZE > part.max_size;
}

static uint64_t latest(uint64_t one_ns, int64_t other_ns)
{
    return other_ns > (int64_t)one_ns ? (uint64_t)other_ns : one_ns;
}

/* Appends the part's time between the two to a file, and takes that over. */
static struct sample_file *copy_to(const struct os_file *to, int64_t from_ns, uint64_t to_ns)
{
    sample_file_flush(part.file, part.losses);
    struct sample_file *copy =
        sample_file_begin(to, part.process.pid, latest(part.file->start_ns, from_ns));
    part.names_size = stretch_copy(part.file, copy, to_ns);
    sample_file_describe(copy, &part.process);
    return copy;
}

/* A failure ends the part, which would else grow without limit. */
static void forget_before(int64_t ns)
{
    struct os_file successor;
    int error = part.file->error;
    if (!error)
        error = os_file_create(&successor, PATH_OF("%s" SUCCESSOR_SUFFIX, part.path));
    if (error) {
        part.file->error = error;
        return;
    }
    struct sample_file *copy = copy_to(&successor, ns, UINT64_MAX);
    sample_file_add_clock(copy, copy->last_ns);
    sample_file_flush(copy, part.losses);
    error = copy->error ? copy->error : os_file_rename(&copy->file, part.path);
    if (error) {
        os_remove(successor.path);
        part.file->error = error;
    }
    sample_file_free(error ? copy : part.file);
    part.file = error ? part.file : copy;
}

/* Where the names alone fill most of the limit, the limit gives way, or nothing would be kept. */
static bool is_turn_due(uint64_t ns)
{
    const uint64_t since_ns = part.young.start_ns + part.paused_ns - part.young.paused_before_ns;
    const uint64_t age_ns = ns > since_ns ? ns - since_ns : 0;
    const uint64_t size = part.file->file.size - part.young.start_size;
    return (part.keep_ns && age_ns >= 2 * (uint64_t)part.keep_ns + SPARE_NS) ||
           (size >= part.max_size / 8 && age_ns >= part.least_ns &&
            2 * (size + CLOSING_SIZE / 2) + part.names_size >= part.max_size);
}

static void turn_if_due(void)
{
    const uint64_t ns = part.file->last_ns;
    if (!part.forgets || !is_turn_due(ns))
        return;
    if (part.young.start_ns > part.file->start_ns)
        forget_before((int64_t)part.young.start_ns);
    part.parts_start_ns = snapshot_queue_take_parts_start();
    part.young.start_ns = ns;
    part.young.start_size = part.file->file.size;
    part.young.paused_before_ns = part.paused_ns;
}

void part_add(enum record_type type, uint64_t ns, const uint8_t *fields, const uint8_t *end)
{
    if (is_full())
        part.losses[LOSS_MAX_SIZE] += record_has_trait(type, TRAIT_OBSERVED);
    else
        sample_file_add(part.file, type, ns, fields, end);
    turn_if_due();
}

void part_count_loss(enum loss_cause cause, uint64_t count)
{
    part.losses[cause] += count;
}

uint32_t part_name_id(const char *text)
{
    if (!text)
        return 0;
    size_t size = strlen(text);
    const uint64_t hash = hash_bytes(0, text, size);
    struct map_entry *name = map_find(&part.names, NULL, hash);
    if (name)
        return name->index + 1;
    if (map_count(&part.names) == MAX_NAMES) {
        part.losses[LOSS_TOO_MANY_NAMES]++;
        return 0;
    }
    if (size > NAME_MAX_SIZE) {
        part.losses[LOSS_NAME_TRUNCATED]++;
        size = NAME_MAX_SIZE;
    }
    name = allocated(map_get(&part.names, NULL, hash, sizeof *name));
    uint8_t fields[name_record_max_size + NAME_MAX_SIZE];
    part_add(
        RECORD_NAME, 0, fields,
        name_record_put(fields, &(struct name_record){name->index + 1, fields_of(text, size)}));
    return name->index + 1;
}

void part_name_task(uint32_t pid, uint32_t tid, uint32_t name)
{
    if (!name)
        return;
    FIELDS_ENCODE(naming, task_name_record, (uint64_t)pid << 32 | tid, name);
    part_add(RECORD_TASK_NAME, 0, naming.bytes, naming.bytes + naming.size);
    if (pid != part.process.pid || tid || is_full())
        return;
    part.process.name = name;
    sample_file_describe(part.file, &part.process);
}

/* `record` has checked the variables. */
static void read_limits(void)
{
    const char *keep_text = getenv("GPUZONE_KEEP"), *size_text = getenv("GPUZONE_MAX_SIZE");
    const char *hitch_text = getenv("GPUZONE_ON_HITCH");
    const bool seeks_hitches = hitch_text && *hitch_text;
    struct keep keep = {.ns = seeks_hitches ? KEEP_FOR_HITCHES_NS : 0};
    part.max_size = UINT64_MAX;
    if (keep_text)
        keep_parse(keep_text, &keep);
    if (size_text)
        size_parse(size_text, &part.max_size);
    part.max_size = keep.bytes && keep.bytes < part.max_size ? keep.bytes : part.max_size;
    part.keep_ns = keep.ns;
    part.forgets = keep.ns || keep.bytes;
    part.least_ns = seeks_hitches ? SPARE_NS : 0;
}

bool part_open(const char *folder, int program, const char *name, uint64_t start_ns)
{
    struct os_file file;
    part.path = text_format("%s/samples.gpuz", folder);
    const int error = os_file_create(&file, part.path);
    if (error) {
        say("warning: no samples: cannot write %s: %s", part.path, strerror(error));
        return false;
    }
    read_limits();
    part.file = sample_file_begin(&file, (uint32_t)program, start_ns);
    part.now_ns = part.young.start_ns = start_ns;
    part.parts_start_ns = INT64_MAX;

    char text[256];
    part.process.pid = (uint32_t)program;
    os_host_name(text, sizeof text);
    part.process.host = part_name_id(text);
    os_boot_id(text, sizeof text);
    part.process.boot_id = part_name_id(text);
    part.process.session = part_name_id(getenv("GPUZONE_NAME"));
    part.process.name = is_full() ? 0 : part_name_id(name);
    part.process.instance = os_child_instance(program);
    part.process.realtime_offset_ns = os_realtime_ns() - os_monotonic_ns();
    part.process.boottime_offset_ns = os_boottime_ns() - os_monotonic_ns();
    sample_file_describe(part.file, &part.process);
    sample_file_flush(part.file, part.losses);
    return true;
}

/* Returns 0 or an error number. */
static int snapshot_complete(const struct queued_snapshot *snapshot)
{
    if (!part.file || (uint64_t)snapshot->to_ns <= part.file->start_ns)
        return queued_snapshot_save_plain(snapshot);
    struct os_file draft;
    int error = queued_snapshot_open(snapshot, &draft);
    if (error)
        return error;
    /* Where the part has ended early, so must the threads' states. */
    const uint64_t to_ns = (uint64_t)snapshot->to_ns, written_ns = part.file->written_ns;
    const bool ends_early = (is_full() || part.file->error) && written_ns < to_ns;
    part.losses[LOSS_WRITE_FAILED] = part.file->error != 0;
    struct sample_file *copy =
        copy_to(&draft, snapshot->from_ns - LEAD_NS, ends_early ? written_ns : to_ns);
    sample_file_end(copy, part.losses, to_ns);
    error = copy->error ? copy->error : os_file_rename(&copy->file, snapshot->path);
    sample_file_free(copy);
    return error;
}

static bool has_snapshot_due(uint64_t ns)
{
    const struct queued_snapshot *snapshot = snapshot_queue_first();
    return snapshot && (uint64_t)snapshot->to_ns <= ns;
}

static void complete_snapshots(uint64_t ns)
{
    for (; has_snapshot_due(ns); snapshot_queue_remove_first()) {
        const struct queued_snapshot *snapshot = snapshot_queue_first();
        const int error = snapshot_complete(snapshot);
        if (error && queued_snapshot_save_plain(snapshot) == 0)
            say("warning: %s has no samples: cannot add them: %s", snapshot->path, strerror(error));
        else if (error)
            say("no snapshot: cannot make %s of %s: %s", snapshot->path, snapshot->draft_path,
                strerror(error));
    }
}

void part_advance(uint64_t ns, bool is_paused, void (*add_waits)(uint64_t ns))
{
    if (has_snapshot_due(ns)) {
        add_waits(ns);
        complete_snapshots(ns);
    }
    if (is_paused && ns > part.now_ns)
        part.paused_ns += ns - part.now_ns;
    part.now_ns = ns;
    if (is_paused ? !part.is_paused : ns >= part.flushed_ns + FLUSH_INTERVAL_NS) {
        if (!is_paused && ns >= part.clock_ns + CLOCK_INTERVAL_NS && !is_full())
            sample_file_add_clock(part.file, part.clock_ns = part.file->last_ns);
        if (!is_full())
            sample_file_flush(part.file, part.losses);
        part.flushed_ns = ns;
    }
    part.is_paused = is_paused;
}

/* What no recorder has goes, but for the time that --keep asks for. */
static void keep_what_recorders_have(void)
{
    const int64_t last_start_ns = snapshot_queue_take_parts_start();
    int64_t from_ns = (int64_t)(part.file->last_ns - part.paused_ns) - part.keep_ns;
    from_ns = last_start_ns < from_ns ? last_start_ns : from_ns;
    from_ns = (part.parts_start_ns < from_ns ? part.parts_start_ns : from_ns) - LEAD_NS;
    if (from_ns > (int64_t)part.file->start_ns)
        forget_before(from_ns);
}

bool part_close(uint64_t end_ns)
{
    complete_snapshots(UINT64_MAX);
    const bool has_file = part.file;
    int error = 0;
    if (has_file) {
        if (part.keep_ns)
            keep_what_recorders_have();
        sample_file_end(part.file, part.losses, end_ns);
        error = part.file->error;
        sample_file_free(part.file);
    }
    if (error)
        say("warning: the samples end early, as they could not be written: %s", strerror(error));
    map_clear(&part.names);
    free(part.path);
    return has_file && !error;
}
