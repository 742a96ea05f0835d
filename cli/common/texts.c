/* What every format shows as the same text. */
#include "cli/common/texts.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

struct color_text color_text(int32_t color)
{
    struct color_text text;
    snprintf(text.text, sizeof text.text, "#%06" PRIx32, (uint32_t)color & 0xffffffu);
    return text;
}

char *stack_text(const struct trace_stack *stack)
{
    ARRAY(char) text = {0};
    for (size_t i = 0; i < stack->count; i++) {
        const struct trace_stack_frame *frame = stack->frames[i];
        const char *where = frame->file[0] ? frame->file : frame->module;
        const size_t room = strlen(frame->function) + strlen(where) + sizeof "\n (:4294967295)";
        if (!array_reserve(&text, room))
            out_of_memory();
        text.count += (size_t)snprintf(text.items + text.count, room,
                                       frame->file[0] ? "%s%s (%s:%" PRIu32 ")"
                                       : where[0]     ? "%s%s (%s)"
                                                      : "%s%s",
                                       i ? "\n" : "", frame->function, where, frame->line);
    }
    return text.items ? text.items : text_format("%s", "");
}

char *thread_label(const struct trace_thread *thread)
{
    if (thread->name[0])
        return text_format("%s", thread->name);
    return thread->fiber ? text_format("fiber %" PRIu64, thread->fiber)
                         : text_format("thread %" PRIu32, thread->tid);
}
