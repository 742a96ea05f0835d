/* Adding to a short text. */
#include "gpu/short_text.h"

#include <stdarg.h>
#include <stdio.h>

#define ROOM_FOR_CUT 16 /* a separator, and the dots */

void short_text_add(struct short_text *text, const char *separator, const char *format, ...)
{
    if (text->is_cut)
        return;
    if (text->size)
        text->size +=
            (size_t)snprintf(text->bytes + text->size, ROOM_FOR_CUT / 2, "%.4s", separator);
    const size_t room = sizeof text->bytes - text->size;
    va_list arguments;
    va_start(arguments, format);
    const int size = vsnprintf(text->bytes + text->size, room, format, arguments);
    va_end(arguments);
    text->is_cut = size < 0 || (size_t)size + ROOM_FOR_CUT > room;
    text->size += (size_t)(text->is_cut ? snprintf(text->bytes + text->size, room, "...") : size);
}
