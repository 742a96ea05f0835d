/* Decodes attributes, and follows the program's flows from one event to the next. */
#include "trace/cpu/attributes.h"

#include "trace/catalog/pauses.h"

struct zone_details {
    struct trace_attributes attributes;
    const struct trace_site *site; /* before any renaming */
    ARRAY(struct trace_argument) arguments;
    ARRAY(char *) argument_texts; /* by argument; NULL where the value owns none */
    ARRAY(const struct trace_stack_frame *) frames;
    struct flow_lists flows;
    char *name;
    char *text;
};

/* A flow of the program's that has not been ended. */
struct open_flow {
    struct map_entry entry; /* by source and the program's id */
    uint64_t arrow;
    uint64_t to_ticks; /* of its capture. In a pause the flow may have ended, or moved on */
};

/* What one call of zone_details_add() works on. */
struct annotation {
    struct attribute_reader *reader;
    struct sink *sink;
    const struct source *source;
    struct zone_details *details;
    uint64_t ticks;
};

struct event_placement attributes_placement(const struct source *source, struct fields attributes)
{
    struct event_placement placement = {.category = ""};
    for (struct record_attribute attribute; attribute_get(&attributes, &attribute);) {
        if (attribute.type == ATTRIBUTE_TRACK) {
            placement.track = attribute.number;
        } else if (attribute.type == ATTRIBUTE_CATEGORY) {
            placement.category = name_text(source, attribute.number, "");
        } else if (attribute.type == ATTRIBUTE_TIME) {
            placement.time_ns = time_of_field(source, attribute.number);
            placement.has_time = !attribute.bytes.overrun;
        }
    }
    return placement;
}

/* Replaces *text with a copy of the bytes, unless they are malformed or memory is out. */
static void take_text(const struct annotation *to, struct fields *in, size_t max_size, char **text)
{
    in->overrun |= fields_left(in) > max_size;
    if (in->overrun)
        return;
    bool was_repaired = false;
    char *copy = text_copy(*in, &was_repaired);
    if (!check_memory(to->sink->errors, copy))
        return;
    if (was_repaired)
        loss_count(to->sink, to->source, LOSS_INVALID_TEXT);
    free(*text);
    *text = copy;
}

/* Where the argument with that key goes, which is added if it is new. False if there is no room. */
static bool find_argument(const struct annotation *to, const char *key, size_t *index)
{
    struct zone_details *details = to->details;
    for (*index = 0; *index < details->arguments.count; ++*index) {
        if (strcmp(details->arguments.items[*index].key, key) == 0)
            return true;
    }
    if (*index == MAX_CPU_ARGUMENTS) {
        loss_count(to->sink, to->source, LOSS_BAD_ARGUMENT);
        return false;
    }
    if (!check_memory(to->sink->errors, array_fit(&details->arguments, *index + 1) &&
                                            array_push(&details->argument_texts, NULL)))
        return false;
    details->arguments.count++;
    return true;
}

/* `rest` is what follows the record's struct: the bytes of a VALUE_TEXT. */
static void add_argument(const struct annotation *to, const struct argument_record *record,
                         struct fields *rest)
{
    struct zone_details *details = to->details;
    struct trace_argument argument;
    char *text = NULL;
    bool is_known = argument_of_record(to->source, record, &argument);
    if (record->value.type == VALUE_TEXT) {
        take_text(to, rest, TEXT_MAX_SIZE, &text);
        argument.type = TRACE_STRING;
        argument.string_value = text;
        is_known = text != NULL;
    }
    size_t index;
    if (!is_known || rest->overrun || !find_argument(to, argument.key, &index)) {
        free(text);
        return;
    }
    free(details->argument_texts.items[index]);
    details->argument_texts.items[index] = text;
    details->arguments.items[index] = argument;
}

/* A program need not end its flows, so the one that has been unused longest makes room. */
static void forget_oldest_flow(struct attribute_reader *reader)
{
    if (!reader->flows->warned_of_unended)
        error_log_warn(reader->sink->errors,
                       "over %u flows are never ended: the oldest get no further arrows",
                       MAX_OPEN_FLOWS);
    reader->flows->warned_of_unended = true;
    map_remove(&reader->open_flows, map_first(&reader->open_flows));
}

/* Ends the arrow from the last event with this id and, unless the flow `ends`, starts the next. */
static void add_flow(const struct annotation *to, uint64_t id, bool ends)
{
    struct map *open_flows = &to->reader->open_flows;
    struct flow_lists *lists = &to->details->flows;

    struct open_flow *flow = map_find(open_flows, to->source, id);
    if (flow && to->ticks < flow->to_ticks)
        check_memory(to->sink->errors, array_push(&lists->incoming, flow->arrow));
    if (flow)
        map_remove(open_flows, flow);
    if (ends)
        return;
    if (map_count(open_flows) == MAX_OPEN_FLOWS)
        forget_oldest_flow(to->reader);
    flow = map_get_or_fail(open_flows, to->source, id, sizeof *flow, to->sink->errors);
    if (!flow)
        return;
    flow->to_ticks = capture_at(to->source, to->ticks).to_ticks;
    flow->arrow = flow_id_of(to->source, ++to->sink->arrows);
    check_memory(to->sink->errors, array_push(&lists->outgoing, flow->arrow));
}

static void add_stack(const struct annotation *to, struct fields *in)
{
    struct zone_details *details = to->details;
    details->frames.count = 0;
    while (fields_left(in) && details->frames.count < STACK_MAX_DEPTH) {
        struct stack_address caller;
        if (!stack_address_get(in, &caller))
            break;
        const struct trace_stack_frame *frame =
            stack_frame_at(to->reader->stacks, to->source, to->ticks, caller.address, true);
        if (!frame || !check_memory(to->sink->errors, array_push(&details->frames, frame)))
            break;
    }
    details->attributes.stack = (struct trace_stack){details->frames.items, details->frames.count};
}

static int32_t core_of(const struct record_attribute *attribute)
{
    return attribute->bytes.overrun ? TRACE_NO_CORE : core_of_field((int64_t)attribute->number);
}

static void add_attribute(const struct annotation *to, struct record_attribute *attribute,
                          struct trace_zone *zone)
{
    struct zone_details *details = to->details;
    struct fields *bytes = &attribute->bytes;
    switch (attribute->type) {
    case ATTRIBUTE_ARGUMENT:
        add_argument(to, &attribute->argument, bytes);
        break;
    case ATTRIBUTE_NAME:
        take_text(to, bytes, NAME_MAX_SIZE, &details->name);
        if (details->name) {
            zone->name = details->name;
            zone->site = site_renamed(to->reader->sites, details->site, details->name);
        }
        break;
    case ATTRIBUTE_TEXT:
        take_text(to, bytes, TEXT_MAX_SIZE, &details->text);
        details->attributes.text = details->text ? details->text : "";
        break;
    case ATTRIBUTE_COLOR:
        details->attributes.color = color_of_field(attribute->number);
        break;
    case ATTRIBUTE_CATEGORY:
        details->attributes.category = name_text(to->source, attribute->number, "");
        break;
    case ATTRIBUTE_FLOW:
    case ATTRIBUTE_FLOW_END:
        if (!bytes->overrun)
            add_flow(to, attribute->number, attribute->type == ATTRIBUTE_FLOW_END);
        break;
    case ATTRIBUTE_CORE:
        details->attributes.core = core_of(attribute);
        break;
    case ATTRIBUTE_END_CORE:
        details->attributes.end_core = core_of(attribute);
        break;
    case ATTRIBUTE_STACK:
        add_stack(to, bytes);
        break;
    default:
        break;
    }
}

static void add_gpu_flow(const struct annotation *to, struct record *record)
{
    struct zone_link_record link;
    if (!zone_link_record_get(&record->fields, &link))
        return;
    const struct submit_key work = {to->source, link.queue, link.submit};
    if (record->type == RECORD_ZONE_SUBMITTED)
        flows_add_submitter(to->reader->flows, &to->details->flows, work);
    else
        flows_add_waiter(to->reader->flows, &to->details->flows, work, NULL);
}

/* The attributes after a malformed one are still added. */
static void add_attributes(const struct annotation *to, struct fields *all, struct trace_zone *zone)
{
    bool malformed = false;
    for (struct record_attribute each; attribute_get(all, &each); malformed |= each.bytes.overrun)
        add_attribute(to, &each, zone);
    all->overrun |= malformed;
}

void zone_details_add(struct attribute_reader *reader, const struct source *source,
                      struct record *record, struct trace_zone *zone, struct zone_details **details)
{
    if (record->type >= RECORD_ZONE_ATTRIBUTES && fields_left(&record->fields) == 0)
        return;
    if (!*details) {
        *details = malloc(sizeof **details);
        if (!check_memory(reader->sink->errors, *details))
            return;
        **details = (struct zone_details){no_attributes, .site = zone->site};
    }
    const struct annotation to = {reader, reader->sink, source, *details, record->ticks};
    if (record->type == RECORD_ZONE_ARGUMENT) {
        struct argument_record argument;
        argument_record_get(&record->fields, &argument);
        add_argument(&to, &argument, &record->fields);
    } else if (record->type == RECORD_ZONE_SUBMITTED || record->type == RECORD_ZONE_WAITED_FOR) {
        add_gpu_flow(&to, record);
    } else {
        add_attributes(&to, &record->fields, zone);
    }
    zone->arguments = to.details->arguments.items;
    zone->argument_count = to.details->arguments.count;
    zone->flows = flow_lists_view(&to.details->flows);
    zone->attributes = &to.details->attributes;
}

void zone_details_drop(struct trace_zone *zone, struct zone_details **details)
{
    struct zone_details *dropped = *details;
    *details = NULL;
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
