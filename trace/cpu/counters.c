/* Reads the records that give a series a value. */
#include "trace/cpu/counters.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static struct trace_counter counter_of(const struct source *source, enum trace_counter_kind kind,
                                       int64_t ns)
{
    return (struct trace_counter){.process = source->process,
                                  .unit = "",
                                  .time_ns = ns,
                                  .color = TRACE_NO_COLOR,
                                  .category = "",
                                  .kind = kind,
                                  .is_double = kind != TRACE_COUNTER,
                                  .core = TRACE_NO_CORE};
}

static void deliver(struct counters *counters, const struct source *source,
                    struct trace_counter *counter)
{
    if (!counter->is_double)
        counter->double_value = (double)counter->value;
    if (!isfinite(counter->double_value)) {
        loss_count(counters->sink, source, LOSS_NOT_FINITE);
        return;
    }
    const struct event_series *series =
        series_get(counters->sink, &counters->series, source, counter->name, counter->kind);
    if (!series)
        return;
    counter->series = series->entry.index;
    DELIVER(counters->sink, counter, counter);
}

/* Gives a counter of the program's its name, and the style that was defined for that. */
static void style_counter(const struct counters *counters, const struct source *source,
                          uint64_t name, struct trace_counter *counter)
{
    const struct definition *style = map_find(counters->styles, source, name);
    counter->name = name_text(source, name, UNNAMED);
    if (style) {
        counter->unit = name_text(source, style->counter_style.unit, "");
        counter->color = color_of_field(style->counter_style.color);
        counter->is_line = style->counter_style.is_line != 0;
    }
}

void counters_read_shared(struct counters *counters, const struct source *source,
                          struct record *record)
{
    struct counter_record fields;
    if (!counter_record_get(&record->fields, &fields))
        return;
    struct trace_counter counter =
        counter_of(source, TRACE_COUNTER, source_ns(source, record->ticks));
    style_counter(counters, source, fields.name, &counter);
    counter.unit = name_text(source, fields.unit, counter.unit);
    counter.value = fields.value;
    deliver(counters, source, &counter);
}

void counters_read_value(struct counters *counters, const struct record_context *context)
{
    struct counter_value_record record;
    if (!counter_value_record_get(context->in, &record))
        return;
    const struct event_placement placement = attributes_placement(context->source, *context->in);
    struct trace_counter counter = counter_of(context->source, TRACE_COUNTER,
                                              placement.has_time ? placement.time_ns : context->ns);
    style_counter(counters, context->source, record.counter, &counter);
    counter.category = placement.category;
    counter.is_double = record.value.type == VALUE_DOUBLE;
    if (counter.is_double)
        counter.double_value = record.value.real;
    else if (record.value.type == VALUE_INT)
        counter.value = record.value.integer;
    else
        return;
    deliver(counters, context->source, &counter);
}

void counters_read_load(struct counters *counters, const struct record_context *context)
{
    struct load_record load;
    if (!load_record_get(context->in, &load))
        return;
    struct trace_counter counter =
        counter_of(context->source, TRACE_LOAD, time_of_field(context->source, load.when));
    char name[sizeof "CPU -2147483648 load"] = "CPU load";
    counter.core = core_of_field(load.core);
    if (counter.core != TRACE_NO_CORE)
        snprintf(name, sizeof name, "CPU %" PRId32 " load", counter.core);
    counter.name = sink_keep_text(counters->sink, name);
    counter.double_value = load.busy;
    deliver(counters, context->source, &counter);
}

void counters_read_power(struct counters *counters, const struct record_context *context)
{
    const struct source *source = context->source;
    struct power_record power;
    if (!power_record_get(context->in, &power))
        return;
    struct trace_counter counter =
        counter_of(source, TRACE_POWER, time_of_field(source, power.when));
    counter.name = name_text(source, power.domain, UNNAMED);
    counter.unit = "W";
    counter.double_value = power.watts;
    deliver(counters, source, &counter);
}
