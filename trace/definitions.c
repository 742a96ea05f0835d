/* What a source says of itself: its process, names, clock samples and loss totals. */
#include "trace/definitions.h"

#include "trace/losses.h"
#include "trace/names.h"
#include "trace/stacks.h"

static void describe_process(struct source *source, struct record *record)
{
    struct fields *in = &record->fields;
    uint32_t pid = (uint32_t)get_uint(in);
    uint64_t name = get_uint(in);
    uint64_t host = get_uint(in);
    uint64_t boot_id = get_uint(in);
    if (in->overrun)
        return;
    struct fields optional = *in; /* each reads as 0 where the recorder is older */
    const int64_t realtime_offset_ns = get_int(&optional);
    source->session = get_uint(&optional);
    if (source->described)
        return;
    source->described = true;
    source->pid = pid;
    source->name = name;
    source->host = host;
    source->boot_id = boot_id;
    source->first_ticks = record->ticks;
    source->realtime_offset_ns = realtime_offset_ns;
    source->boottime_offset_ns = get_int(&optional);
    source->instance = get_uint(&optional);
}

static void note_fact(struct trace *trace, const struct source *source, enum fact_kind kind,
                      size_t count, struct fields *in)
{
    uint64_t key = get_uint(in);
    uint64_t values[3] = {0};
    for (size_t i = 0; i < count; i++)
        values[i] = kind == FACT_QUEUE_INFO ? get_fixed(in) : get_uint(in);
    struct fact *fact =
        in->overrun ? NULL
                    : map_get(&trace->facts[kind], source, key, sizeof *fact, &trace->report);
    if (fact)
        memcpy(fact->values, values, sizeof values);
}

static void sample_clock(struct trace *trace, const struct source *source, struct record *record)
{
    struct clock_sample sample = {record->ticks, get_window(source, &record->fields)};
    if (!record->fields.overrun)
        check_memory(&trace->report, tick_map_add(source->clock, sample));
}

/* False if the record is malformed. */
static bool take_definition(struct trace *trace, struct source *source, struct record *record)
{
    switch (record->type) {
    case RECORD_NAME:
        name_define(trace, source, &record->fields);
        break;
    case RECORD_SITE:
        site_define(trace, source, &record->fields);
        break;
    case RECORD_PROCESS:
        describe_process(source, record);
        break;
    case RECORD_THREAD_NAME:
        note_fact(trace, source, FACT_THREAD_NAME, 1, &record->fields);
        break;
    case RECORD_TRACK:
        note_fact(trace, source, FACT_TRACK, 2, &record->fields);
        break;
    case RECORD_COUNTER_STYLE:
        note_fact(trace, source, FACT_COUNTER_STYLE, 3, &record->fields);
        break;
    case RECORD_INFO:
        note_fact(trace, source, FACT_INFO, 1, &record->fields);
        break;
    case RECORD_TASK_NAME:
        note_fact(trace, source, FACT_TASK_NAME, 1, &record->fields);
        break;
    case RECORD_CORE:
        note_fact(trace, source, FACT_CORE, 3, &record->fields);
        break;
    case RECORD_QUEUE_INFO:
        note_fact(trace, source, FACT_QUEUE_INFO, 1, &record->fields);
        break;
    case RECORD_MODULE:
        module_define(trace, source, record);
        break;
    case RECORD_HOST_CLOCK:
        sample_clock(trace, source, record);
        break;
    case RECORD_LOSS:
        loss_total_define(trace, source, &record->fields);
        break;
    case RECORD_STREAM_START:
        source->snapshot_ticks = record->ticks;
        if (fields_left(&record->fields))
            source->unpaired_ticks = get_fixed(&record->fields);
        break;
    case RECORD_STREAM_END:
        source->stopped_cleanly = true;
        if (fields_left(&record->fields))
            source->drained_ticks = get_fixed(&record->fields);
        break;
    case RECORD_RECOVERED:
        source->recovered = true;
        break;
    default:
        return true;
    }
    return !record->fields.overrun;
}

bool definitions_scan(struct trace *trace, struct stream *stream, const struct block *block)
{
    struct source *source = stream->source;
    struct records records = records_of(trace, stream, block);
    bool sound = true;
    for (struct record record; records_next(&records, &record);) {
        sound &= take_definition(trace, source, &record);
        if (record.ticks > source->last_ticks)
            source->last_ticks = record.ticks;
    }
    if (records.in.overrun)
        stream_break(stream);
    return sound && !records.in.overrun;
}
