/* The reader aligns hosts by itself. This writes the notes that correct it. */
#include "cli/merge/alignment.h"

#include "cli/common/table.h"
#include "cli/input/trace_files.h"
#include "format/hash.h"
#include "format/settings.h"
#include "trace/catalog/names.h"
#include "trace/reader.h"
#include "trace/trace.h"

struct offset {
    const char *value;
    char *target; /* an input or a host; NULL: all hosts but the first */
    int64_t ns;
    bool is_used;
};

struct boot {
    char *id;
    char *host;
    struct trace_shift shift; /* of its first recording */
};

struct merged_source {
    struct map_entry entry; /* by its id */
    const char *input;
    uint64_t extent; /* a hash of where its streams begin and end */
};

bool alignment_add_offset(struct alignment *alignment, const char *value)
{
    const char *equals = strrchr(value, '=');
    const char *time = equals ? equals + 1 : value;
    int64_t ns = 0;
    if (!time_parse(time + (*time == '-' || *time == '+'), &ns) || ns > MAX_NS) {
        say("--offset is '%s', but must be TIME, HOST=TIME or IN=TIME, as in node2=-1.5ms", value);
        return false;
    }
    const struct offset offset = {
        .value = value,
        .target = equals ? text_format("%.*s", (int)(equals - value), value) : NULL,
        .ns = *time == '-' ? -ns : ns};
    ARRAY_APPEND(alignment->offsets, offset);
    return true;
}

static size_t boot_index(struct alignment *alignment, const char *id, const char *host)
{
    for (size_t i = 0; i < alignment->boots.count; i++)
        if (strcmp(alignment->boots.items[i].id, id) == 0)
            return i;
    const struct boot boot = {.id = text_format("%s", id), .host = text_format("%s", host)};
    ARRAY_APPEND(alignment->boots, boot);
    return alignment->boots.count - 1;
}

/* The last offset that applies holds. */
static int64_t correction_ns(struct alignment *alignment, const char *path, const char *host,
                             bool is_of_other_boot)
{
    int64_t ns = 0;
    for (size_t i = 0; i < alignment->offsets.count; i++) {
        struct offset *offset = &alignment->offsets.items[i];
        if (offset->target
                ? strcmp(offset->target, host) == 0 || output_is_same_file(offset->target, path)
                : is_of_other_boot) {
            offset->is_used = true;
            ns = offset->ns;
        }
    }
    return ns;
}

static void add_source(struct alignment *alignment, const char *path, const struct trace *trace,
                       const struct source *source)
{
    const char *host = name_text(source, source->host, "");
    const char *id = name_text(source, source->boot_id, "");
    size_t known_boots = alignment->boots.count;
    size_t boot = boot_index(alignment, id[0] ? id : host, host);

    /* What an earlier merge said of its uncertainty stands. */
    const struct trace_shift shift = {
        correction_ns(alignment, path, host, boot > 0),
        boot > 0 && !source->uncertainty_ns ? alignment->uncertainty_ns : 0};
    if (boot == known_boots)
        alignment->boots.items[boot].shift = (struct trace_shift){
            shift.correction_ns, shift.uncertainty_ns + source->uncertainty_ns};
    if (shift.correction_ns || shift.uncertainty_ns)
        ARRAY_APPEND(alignment->shifts, shift_added(&trace->shifts, source, shift));
}

static struct merged_source *merged_source_of(struct map *sources, uint64_t id)
{
    return allocated(map_get(sources, NULL, id, sizeof(struct merged_source)));
}

/* A reader would take a second cut or snapshot of one recording for a repeat, and skip it. */
static bool has_no_other_cut(struct alignment *alignment, const char *input, struct trace *trace)
{
    struct map own = {0};
    for (MAP_EACH(stream, stream, &trace->streams))
        merged_source_of(&own, stream->source->id)->extent +=
            hash_word(hash_word(stream->position, stream->first_ticks), stream->last_ticks);
    const char *other = NULL;
    for (MAP_EACH(merged_source, source, &own)) {
        struct merged_source *known = merged_source_of(&alignment->sources, source->entry.number);
        if (known->input && known->extent != source->extent)
            other = known->input;
        known->input = input;
        known->extent = source->extent;
    }
    map_clear(&own);
    if (other)
        say("%s and %s are different parts of one recording, such as snapshots or cuts, and one "
            "trace can hold only one of them",
            other, input);
    return !other;
}

bool alignment_add_input(struct alignment *alignment, const char *path)
{
    struct trace_error error;
    struct trace_files *files = trace_files_of(path, false);
    if (!files)
        return false;
    struct trace *trace = trace_open_parts(&files->parts, NULL, NULL, NULL, &error);
    if (!trace) {
        say("%s: %s", files->name, error.message);
        trace_files_close(files);
        return false;
    }
    for (MAP_EACH(source, source, &trace->sources))
        if (source->described)
            add_source(alignment, path, trace, source);
    const bool fits = has_no_other_cut(alignment, path, trace);
    trace_close(trace);
    trace_files_close(files);
    return fits;
}

bool alignment_used_every_offset(const struct alignment *alignment)
{
    for (size_t i = 0; i < alignment->offsets.count; i++) {
        const struct offset *offset = &alignment->offsets.items[i];
        if (!offset->is_used) {
            say("--offset is '%s', but %s", offset->value,
                offset->target ? "that is no input and no host"
                               : "all inputs are of one host; IN=TIME moves one of them");
            return false;
        }
    }
    return true;
}

void alignment_explain(const struct alignment *alignment)
{
    for (size_t i = 1; i < alignment->boots.count; i++) {
        const struct boot *boot = &alignment->boots.items[i];
        bool is_reboot = strcmp(boot->host, alignment->boots.items[0].host) == 0;
        say("%s '%s' is placed by its wall clock, with an offset of %s; the uncertainty is taken "
            "to be %s (--offset and --uncertainty set these)",
            is_reboot ? "another boot of host" : "host", boot->host,
            time_text(boot->shift.correction_ns).text, time_text(boot->shift.uncertainty_ns).text);
    }
}

void alignment_free(struct alignment *alignment)
{
    map_clear(&alignment->sources);
    for (size_t i = 0; i < alignment->offsets.count; i++)
        free(alignment->offsets.items[i].target);
    for (size_t i = 0; i < alignment->boots.count; i++) {
        free(alignment->boots.items[i].id);
        free(alignment->boots.items[i].host);
    }
    free(alignment->offsets.items);
    free(alignment->boots.items);
    free(alignment->shifts.items);
}
