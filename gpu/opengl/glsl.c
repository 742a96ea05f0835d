/* GLSL has no name for a shader, but the engines that assemble sources leave one in them. */
#include "gpu/opengl/glsl.h"

#include <string.h>

#define BLANKS " \t"
#define LINE_ENDS "\r\n"

static const char *skip(const char *text, const char *characters)
{
    return text + strspn(text, characters);
}

/* What follows the word and any blanks. NULL if the text is NULL, or starts otherwise. */
static const char *after(const char *text, const char *word)
{
    const size_t size = strlen(word);
    return text && strncmp(text, word, size) == 0 ? skip(text + size, BLANKS) : NULL;
}

static bool has_shader_ending(const char *path, size_t size)
{
    static const char *const endings[] = {".vert", ".tesc", ".tese", ".geom", ".frag",
                                          ".comp", ".task", ".mesh", ".glsl", ".vs",
                                          ".fs",   ".vsh",  ".fsh"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        const size_t length = strlen(endings[i]);
        if (size > length && memcmp(path + size - length, endings[i], length) == 0)
            return true;
    }
    return false;
}

/* Returns the size of the path that the line gives, or 0. */
static size_t line_find_path(const char *line, const char **path)
{
    const char *directive = after(line, "#"), *number = after(directive, "line");
    const char *value = after(after(directive, "define"), "SHADER_NAME");
    if (value && strchr(BLANKS, value[-1]))
        return strcspn(*path = skip(value, "\""), "\"" BLANKS LINE_ENDS);
    if (number && (*path = after(skip(number, "0123456789" BLANKS), "\"")))
        return strcspn(*path, "\"" LINE_ENDS);
    if (!(*path = after(line, "//")))
        return 0;
    const size_t size = strcspn(*path, BLANKS LINE_ENDS);
    const bool is_alone = strchr(LINE_ENDS, *skip(*path + size, BLANKS)) != NULL;
    return is_alone && has_shader_ending(*path, size) ? size : 0;
}

bool glsl_find_name(const char *source, char name[GLSL_NAME_SIZE])
{
    for (const char *line = source; *(line = skip(line, BLANKS LINE_ENDS));
         line += strcspn(line, LINE_ENDS)) {
        const char *path = NULL;
        const size_t end = line_find_path(line, &path);
        size_t start = end;
        while (start && path[start - 1] != '/' && path[start - 1] != '\\')
            start--;
        if (start < end && end - start < GLSL_NAME_SIZE) {
            memcpy(name, path + start, end - start);
            name[end - start] = '\0';
            return true;
        }
    }
    return false;
}
