/* Makes the event of a RECORD_GPU_STATE, whose texts lie in the record itself. */
#include "trace/cpu/gpu_state.h"

#include "trace/catalog/names.h"

#include <stdio.h>

static const char *keep_bytes(struct sink *sink, struct fields bytes)
{
    char *text = text_copy(bytes, &(bool){false});
    const char *kept = check_memory(sink->errors, text) ? sink_keep_text(sink, text) : "";
    free(text);
    return kept;
}

static const char *throttling_text(struct sink *sink, uint64_t bits)
{
    static const char *const reasons[] = {TRACE_THROTTLE_REASONS};
    char text[64] = "";
    for (size_t i = 0, size = 0; i < TRACE_THROTTLE_REASON_COUNT; i++) {
        /* The last reason also stands for those of a newer recorder. */
        const uint64_t from_here = bits >> (i + 1);
        if (i + 1 < TRACE_THROTTLE_REASON_COUNT ? from_here & 1 : from_here)
            size += (size_t)snprintf(text + size, sizeof text - size, "%s%s", size ? "," : "",
                                     reasons[i]);
    }
    return text[0] ? sink_keep_text(sink, text) : bits ? "none" : "";
}

static double share_or_unknown(double share)
{
    return share >= 0 && share <= 1 ? share : (double)NAN;
}

void gpu_state_read(struct sink *sink, const struct record_context *context)
{
    struct gpu_state_record record;
    if (!gpu_state_record_get(context->in, &record))
        return;
    context->in->overrun =
        record.length_ns > record.when ||
        fields_left(&record.pci) + fields_left(&record.name) + fields_left(&record.other_process) >
            NAME_MAX_SIZE;
    if (context->in->overrun)
        return;
#define FINITE(member, ...) .member = isfinite(record.member) ? record.member : (double)NAN,
    struct trace_gpu_state state = {
        .process = context->source->process,
        .name = keep_bytes(sink, record.name),
        .pci = keep_bytes(sink, record.pci),
        .start_ns = time_of_field(context->source, record.when - record.length_ns),
        .end_ns = time_of_field(context->source, record.when),
        .throttling = throttling_text(sink, record.throttling),
        .other_process = keep_bytes(sink, record.other_process),
        TRACE_GPU_QUANTITIES(FINITE, FINITE)};
    state.busy_share = share_or_unknown(state.busy_share);
    state.own_share = share_or_unknown(state.own_share);
    state.others_share = share_or_unknown(state.others_share);
    DELIVER(sink, gpu_state, &state);
}
