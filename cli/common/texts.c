/* What every format shows as the same text. */
#include "cli/common/texts.h"

#include "cli/common/base.h"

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
    char *text = NULL;
    size_t size = 0;
    FILE *lines = allocated(open_memstream(&text, &size));
    for (size_t i = 0; i < stack->count; i++) {
        const struct trace_stack_frame *frame = stack->frames[i];
        fprintf(lines, "%s%s", i ? "\n" : "", frame->function);
        if (frame->file[0])
            fprintf(lines, " (%s:%" PRIu32 ")", frame->file, frame->line);
        else if (frame->module[0])
            fprintf(lines, " (%s)", frame->module);
    }
    if (fclose(lines) != 0)
        out_of_memory();
    return allocated(text);
}

char *thread_label(const struct trace_thread *thread)
{
    if (thread->name[0])
        return text_format("%s", thread->name);
    return thread->fiber ? text_format("fiber %" PRIu64, thread->fiber)
                         : text_format("thread %" PRIu32, thread->tid);
}
