/* Decodes attributes, and follows the program's flows from one event to the next. */
#include "trace/attributes.h"

#include "trace/losses.h"
#include "trace/names.h"
#include "trace/stacks.h"

const struct trace_attributes no_attributes = {"", "", TRACE_NO_COLOR, TRACE_NO_CORE, TRACE_NO_CORE,
                                               {0}};

struct extras {
    struct trace_attributes attributes;
    const struct trace_site *site; /* before any renaming */
    ARRAY(struct trace_argument) arguments;
    ARRAY(char *) argument_texts; /* by argument; NULL where the value owns none */
    ARRAY(const struct trace_stack_frame *) frames;
    struct flow_lists flows;
    char *name;
    char *text;
};

/* One that has not been ended. */
struct open_flow {
    struct map_entry entry; /* by source and the program's id */
    uint64_t arrow;
};

/* One call of extras_add(). */
struct adding {
    struct reading *reading;
    const struct source *source;
    struct extras *extras;
    uint64_t ticks;
};

static bool next_attribute(struct fields *in, uint64_t *type, struct fields *fields)
{
    if (in->overrun || fields_left(in) == 0)
        return false;
    *type = get_uint(in);
    *fields = get_bytes(in, get_uint(in));
    return !in->overrun;
}

struct placement placement_of(const struct reading *reading, const struct source *source,
                              struct fields attributes)
{
    struct placement placement = {.category = ""};
    struct fields in;
    for (uint64_t type; next_attribute(&attributes, &type, &in);) {
        if (type == ATTRIBUTE_TRACK) {
            placement.track = get_uint(&in);
        } else if (type == ATTRIBUTE_CATEGORY) {
            placement.category = name_text(reading->trace, source, get_uint(&in), "");
        } else if (type == ATTRIBUTE_TIME) {
            placement.time_ns = get_time(source, &in);
            placement.has_time = !in.overrun;
        }
    }
    return placement;
}

/* Replaces *text, unless that fails. */
static void take_text(const struct adding *adding, struct fields *in, size_t max_size, char **text)
{
    in->overrun |= fields_left(in) > max_size;
    if (in->overrun)
        return;
    bool was_repaired = false;
    char *copy = text_copy(*in, &was_repaired);
    if (!check_memory(adding->reading->report, copy))
        return;
    if (was_repaired)
        loss_count(adding->reading, adding->source, LOSS_INVALID_TEXT);
    free(*text);
    *text = copy;
}

/* False for a type from a newer recorder. */
static bool get_value(const struct adding *adding, struct fields *in,
                      struct trace_argument *argument, char **text)
{
    const uint64_t type = get_uint(in);
    switch (type) {
    case VALUE_UINT:
    case VALUE_POINTER:
        argument->type = type == VALUE_UINT ? TRACE_UINT : TRACE_POINTER;
        argument->unsigned_value = get_uint(in);
        return true;
    case VALUE_BOOL:
        argument->type = TRACE_BOOL;
        argument->unsigned_value = get_uint(in) != 0;
        return true;
    case VALUE_INT:
        argument->type = TRACE_INT;
        argument->signed_value = get_int(in);
        return true;
    case VALUE_DOUBLE:
        argument->type = TRACE_DOUBLE;
        argument->double_value = get_double(in);
        return true;
    case VALUE_NAME:
        argument->type = TRACE_STRING;
        argument->string_value =
            name_text(adding->reading->trace, adding->source, get_uint(in), UNNAMED);
        return true;
    case VALUE_TEXT:
        take_text(adding, in, TEXT_MAX_SIZE, text);
        argument->type = TRACE_STRING;
        argument->string_value = *text;
        return *text;
    default:
        return false;
    }
}

/* Where the argument with that key goes, which is added if it is new. False if there is no room. */
static bool find_argument(const struct adding *adding, const char *key, size_t *index)
{
    struct extras *extras = adding->extras;
    for (*index = 0; *index < extras->arguments.count; ++*index) {
        if (strcmp(extras->arguments.items[*index].key, key) == 0)
            return true;
    }
    if (*index == MAX_CPU_ARGUMENTS) {
        loss_count(adding->reading, adding->source, LOSS_BAD_ARGUMENT);
        return false;
    }
    if (!check_memory(adding->reading->report, array_fit(&extras->arguments, *index + 1) &&
                                                   array_push(&extras->argument_texts, NULL)))
        return false;
    extras->arguments.count++;
    return true;
}

static void add_argument(const struct adding *adding, struct fields *in)
{
    struct extras *extras = adding->extras;
    struct trace_argument argument = {
        .key = name_text(adding->reading->trace, adding->source, get_uint(in), UNNAMED)};
    char *text = NULL;
    size_t index;
    if (!get_value(adding, in, &argument, &text) || in->overrun ||
        !find_argument(adding, argument.key, &index)) {
        free(text);
        return;
    }
    free(extras->argument_texts.items[index]);
    extras->argument_texts.items[index] = text;
    extras->arguments.items[index] = argument;
}

/* A program need not end its flows, so the one that has rested longest makes room. */
static void forget_oldest_flow(struct reading *reading)
{
    if (!reading->trace->warned_of_flows)
        report_warning(reading->report,
                       "over %u flows are never ended: the oldest get no further arrows",
                       MAX_OPEN_FLOWS);
    reading->trace->warned_of_flows = true;
    map_remove(&reading->flows, reading->flows.head);
}

static void add_flow(const struct adding *adding, struct fields *in, bool ends)
{
    struct reading *reading = adding->reading;
    struct flow_lists *lists = &adding->extras->flows;
    const uint64_t id = get_uint(in);
    if (in->overrun)
        return;
    struct open_flow *flow = map_find(&reading->flows, adding->source, id);
    if (flow) {
        check_memory(reading->report, array_push(&lists->incoming, flow->arrow));
        map_remove(&reading->flows, flow);
    }
    if (ends)
        return;
    if (map_count(&reading->flows) == MAX_OPEN_FLOWS)
        forget_oldest_flow(reading);
    flow = map_get(&reading->flows, adding->source, id, sizeof *flow, reading->report);
    if (!flow)
        return;
    flow->arrow = flow_id_of(adding->source, ++reading->arrows);
    check_memory(reading->report, array_push(&lists->outgoing, flow->arrow));
}

static void add_stack(const struct adding *adding, struct fields *in)
{
    struct extras *extras = adding->extras;
    extras->frames.count = 0;
    while (fields_left(in) && extras->frames.count < STACK_MAX_DEPTH) {
        const uint64_t address = get_uint(in);
        const struct trace_stack_frame *frame =
            in->overrun
                ? NULL
                : frame_at(adding->reading->trace, adding->source, adding->ticks, address, true);
        if (!frame || !check_memory(adding->reading->report, array_push(&extras->frames, frame)))
            break;
    }
    extras->attributes.stack = (struct trace_stack){extras->frames.items, extras->frames.count};
}

static int32_t get_unsigned_core(struct fields *in)
{
    const uint64_t core = get_uint(in);
    return core <= INT32_MAX && !in->overrun ? (int32_t)core : TRACE_NO_CORE;
}

static void add_attribute(const struct adding *adding, uint64_t type, struct fields *in,
                          struct trace_zone *zone)
{
    struct trace *trace = adding->reading->trace;
    struct extras *extras = adding->extras;
    switch (type) {
    case ATTRIBUTE_ARGUMENT:
        add_argument(adding, in);
        break;
    case ATTRIBUTE_NAME:
        take_text(adding, in, NAME_MAX_SIZE, &extras->name);
        if (extras->name) {
            zone->name = extras->name;
            zone->site = site_renamed(trace, extras->site, extras->name);
        }
        break;
    case ATTRIBUTE_TEXT:
        take_text(adding, in, TEXT_MAX_SIZE, &extras->text);
        extras->attributes.text = extras->text ? extras->text : "";
        break;
    case ATTRIBUTE_COLOR:
        extras->attributes.color = color_of(get_uint(in));
        break;
    case ATTRIBUTE_CATEGORY:
        extras->attributes.category = name_text(trace, adding->source, get_uint(in), "");
        break;
    case ATTRIBUTE_FLOW:
    case ATTRIBUTE_FLOW_END:
        add_flow(adding, in, type == ATTRIBUTE_FLOW_END);
        break;
    case ATTRIBUTE_CORE:
        extras->attributes.core = get_unsigned_core(in);
        break;
    case ATTRIBUTE_END_CORE:
        extras->attributes.end_core = get_unsigned_core(in);
        break;
    case ATTRIBUTE_STACK:
        add_stack(adding, in);
        break;
    default:
        break;
    }
}

static void add_gpu_flow(const struct adding *adding, struct record *record)
{
    struct submit_name work = get_submit_name(adding->source, &record->fields);
    if (record->fields.overrun)
        return;
    if (record->type == RECORD_ZONE_SUBMITTED)
        flows_add_submitter(adding->reading->trace, &adding->extras->flows, work);
    else
        flows_add_waiter(adding->reading->trace, &adding->extras->flows, work, NULL);
}

/* A malformed attribute costs no other. */
static void add_attributes(const struct adding *adding, struct fields *all, struct trace_zone *zone)
{
    bool malformed = false;
    struct fields in;
    for (uint64_t type; next_attribute(all, &type, &in); malformed |= in.overrun)
        add_attribute(adding, type, &in, zone);
    all->overrun |= malformed;
}

void extras_add(struct reading *reading, const struct source *source, struct record *record,
                struct trace_zone *zone, struct extras **extras)
{
    if (record->type >= RECORD_ZONE_ATTRIBUTES && fields_left(&record->fields) == 0)
        return;
    if (!*extras) {
        *extras = malloc(sizeof **extras);
        if (!check_memory(reading->report, *extras))
            return;
        **extras = (struct extras){no_attributes, .site = zone->site};
    }
    const struct adding adding = {reading, source, *extras, record->ticks};
    if (record->type == RECORD_ZONE_ARGUMENT)
        add_argument(&adding, &record->fields);
    else if (record->type == RECORD_ZONE_SUBMITTED || record->type == RECORD_ZONE_WAITED_FOR)
        add_gpu_flow(&adding, record);
    else
        add_attributes(&adding, &record->fields, zone);
    zone->arguments = adding.extras->arguments.items;
    zone->argument_count = adding.extras->arguments.count;
    zone->flows = flow_lists_view(&adding.extras->flows);
    zone->attributes = &adding.extras->attributes;
}

void extras_drop(struct trace_zone *zone, struct extras **extras)
{
    struct extras *dropped = *extras;
    *extras = NULL;
    *zone = (struct trace_zone){.attributes = &no_attributes};
    if (!dropped)
        return;
    for (size_t i = 0; i < dropped->argument_texts.count; i++)
        free(dropped->argument_texts.items[i]);
    free(dropped->argument_texts.items);
    free(dropped->arguments.items);
    free(dropped->frames.items);
    flow_lists_free(&dropped->flows);
    free(dropped->name);
    free(dropped->text);
    free(dropped);
}
