/* Texts on the heap. */
#include "base/text.h"

#include <stdio.h>

char *text_format_list(const char *format, va_list arguments)
{
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void text_append(char **text, const char *separator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *item = text_format_list(format, arguments);
    va_end(arguments);
    char *longer = text_format("%s%s%s", *text ? *text : "", *text ? separator : "", item);
    free(item);
    free(*text);
    *text = longer;
}

bool ends_with(const char *text, const char *ending)
{
    const size_t text_size = strlen(text), ending_size = strlen(ending);
    return text_size >= ending_size && strcmp(text + text_size - ending_size, ending) == 0;
}

char *path_format(char *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, PATH_TEXT_SIZE, format, arguments);
    va_end(arguments);
    return buffer;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *text_list_add(struct text_list *list, char *text)
{
    ARRAY_APPEND(*list, text);
    return text;
}

struct text_list text_split(const char *text, const char *separators)
{
    struct text_list pieces = {0};
    for (size_t size; *(text += strspn(text, separators)); text += size) {
        size = strcspn(text, separators);
        text_list_format(&pieces, "%.*s", (int)size, text);
    }
    return pieces;
}

void text_list_free(struct text_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}
