/* What a source says of itself: its process, names, modules, clock samples and loss totals. */
#include "trace/catalog/definitions.h"

#include "trace/catalog/names.h"
#include "trace/catalog/pauses.h"

static void describe_process(struct source *source, struct record *record)
{
    struct process_record process;
    if (!process_record_get(&record->fields, &process))
        return;
    source->session = process.session;
    source->name = process.name;
    if (source->described)
        return;
    source->described = true;
    source->pid = process.pid;
    source->host = process.host;
    source->boot_id = process.boot_id;
    source->instance = process.instance;
    source->realtime_offset_ns = process.realtime_offset_ns;
    source->boottime_offset_ns = process.boottime_offset_ns;
    source->first_ticks = record->ticks;
}

static void add_module(struct source *source, struct record *record, struct error_log *errors)
{
    struct loaded_module module = {.ticks = record->ticks};
    if (module_record_get(&record->fields, &module.record) &&
        check_limit(errors, source->modules.count, MAX_MODULES, "modules in a process"))
        check_memory(errors, array_push(&source->modules, module));
}

static void add_clock_sample(struct source *source, struct record *record, struct error_log *errors)
{
    struct host_clock_record clock;
    if (!host_clock_record_get(&record->fields, &clock))
        return;
    const struct clock_sample sample = {
        record->ticks, window_of_fields(source, clock.earliest_ns, clock.width_ns)};
    check_memory(errors, tick_map_add(source->clock, sample));
}

static void add_loss_total(struct source *source, struct fields *in, struct error_log *errors)
{
    struct loss_record loss;
    loss_record_get(in, &loss);
    in->overrun |= loss_cause_of_field(loss.cause) != loss.cause;
    struct recorded_loss *total = in->overrun ? NULL
                                              : map_get_or_fail(&source->loss_totals, NULL,
                                                                loss.cause, sizeof *total, errors);
    if (total && loss.total > total->count)
        total->count = loss.total;
}

static void take_into_source(struct source *source, struct record *record, struct error_log *errors)
{
    struct stream_start_record start;
    struct stream_end_record end;
    switch (record->type) {
    case RECORD_NAME:
        name_define(source, &record->fields, errors);
        break;
    case RECORD_SITE:
        site_define(source, &record->fields, errors);
        break;
    case RECORD_PROCESS:
        describe_process(source, record);
        break;
    case RECORD_MODULE:
        add_module(source, record, errors);
        break;
    case RECORD_HOST_CLOCK:
        add_clock_sample(source, record, errors);
        break;
    case RECORD_LOSS:
        add_loss_total(source, &record->fields, errors);
        break;
    case RECORD_STREAM_START:
        source->snapshot_ticks = record->ticks;
        if (stream_start_record_get(&record->fields, &start) && start.unpaired_ticks)
            source->unpaired_ticks = start.unpaired_ticks;
        break;
    case RECORD_STREAM_END:
        source->stopped_cleanly = true;
        if (stream_end_record_get(&record->fields, &end) && end.drained_ticks)
            source->drained_ticks = end.drained_ticks;
        break;
    case RECORD_RECOVERED:
        source->recovered = true;
        break;
    default:
        break;
    }
}

/* Decodes a TRAIT_KEYED record, and returns the map for its type. NULL if it is malformed. */
static struct map *decode_keyed(struct definitions *all, struct record *record,
                                struct definition *to)
{
    struct fields *in = &record->fields;
    switch (record->type) {
    case RECORD_THREAD_NAME:
        return thread_name_record_get(in, &to->thread_name) ? &all->thread_names : NULL;
    case RECORD_TRACK:
        return track_record_get(in, &to->track) ? &all->tracks : NULL;
    case RECORD_COUNTER_STYLE:
        return counter_style_record_get(in, &to->counter_style) ? &all->counter_styles : NULL;
    case RECORD_INFO:
        return info_record_get(in, &to->info) ? &all->infos : NULL;
    case RECORD_TASK_NAME:
        return task_name_record_get(in, &to->task_name) ? &all->task_names : NULL;
    case RECORD_CORE:
        return core_record_get(in, &to->core) ? &all->cores : NULL;
    case RECORD_QUEUE_INFO:
        return queue_info_record_get(in, &to->queue_info) ? &all->queue_infos : NULL;
    default:
        return NULL;
    }
}

static void take_keyed(struct definitions *definitions, const struct source *source,
                       struct record *record, struct error_log *errors)
{
    const uint64_t key = record_first_field(record->fields);
    struct definition decoded = {0};
    struct map *map = decode_keyed(definitions, record, &decoded);
    struct definition *kept = map ? map_get_or_fail(map, source, key, sizeof *kept, errors) : NULL;
    if (kept) {
        decoded.entry = kept->entry;
        *kept = decoded;
    }
}

bool definitions_scan(struct definitions *definitions, struct block_records records)
{
    struct source *source = records.stream->source;
    bool is_sound = true;
    for (struct record record; records_next(&records, &record);) {
        if (record.type >= RECORD_SHADER && record.type <= RECORD_CODE)
            shader_definitions_take(&definitions->shaders, source, &record, records.errors);
        else if (record.type == RECORD_PAUSE)
            pause_define(source, &record.fields, records.errors);
        else if (record_has_trait(record.type, TRAIT_KEYED))
            take_keyed(definitions, source, &record, records.errors);
        else
            take_into_source(source, &record, records.errors);
        is_sound &= record_is_zone_edge(&record) || !record.fields.overrun;
        if (record.ticks > source->last_ticks)
            source->last_ticks = record.ticks;
    }
    if (records.in.overrun)
        stream_break(records.stream);
    return is_sound && !records.in.overrun;
}

void definitions_free(struct definitions *definitions)
{
    map_clear(&definitions->thread_names);
    map_clear(&definitions->tracks);
    map_clear(&definitions->counter_styles);
    map_clear(&definitions->infos);
    map_clear(&definitions->task_names);
    map_clear(&definitions->cores);
    map_clear(&definitions->queue_infos);
    shader_definitions_free(&definitions->shaders);
}
