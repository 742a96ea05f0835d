/* Prints messages so that no name from a trace or a path can steer the terminal. */
#include "cli/common/messages.h"

#include "os/command/self.h"

#include <wchar.h>
#include <wctype.h>

static bool is_harmless(wchar_t character)
{
    bool reorders_text = (character >= 0x202a && character <= 0x202e) ||
                         (character >= 0x2066 && character <= 0x2069);
    return iswprint((wint_t)character) && !reorders_text;
}

char *plain_text(const char *text)
{
    const char *end = text + strlen(text);
    char *harmless = allocated(calloc((size_t)(end - text) + 1, sizeof "\\xNN"));
    for (char *cursor = harmless; text < end;) {
        wchar_t character = 0;
        size_t size = mbrtowc(&character, text, (size_t)(end - text), &(mbstate_t){0});
        if (size <= (size_t)(end - text) && is_harmless(character)) {
            cursor = mempcpy(cursor, text, size);
            text += size;
        } else {
            cursor += sprintf(cursor, "\\x%02x", (unsigned char)*text++);
        }
    }
    return harmless;
}

char *wrapped_text(const char *text, size_t width, int indent)
{
    char *lines = NULL, *line_break = text_format("\n%*s", indent, "");
    while (strlen(text) > width) {
        const char *space = memrchr(text, ' ', width);
        if (!space && !(space = strchr(text, ' ')))
            break;
        text_append(&lines, line_break, "%.*s", (int)(space - text), text);
        text = space + 1;
    }
    text_append(&lines, line_break, "%s", text);
    free(line_break);
    return lines;
}

struct paint paint_on(FILE *stream, enum color color)
{
    static const char *const codes[] = {
        [COLOR_RED] = "\033[1;31m", [COLOR_YELLOW] = "\033[33m", [COLOR_GREEN] = "\033[32m"};
    if (os_variable_or("NO_COLOR", NULL) || !os_is_smart_terminal(stream))
        return (struct paint){"", ""};
    return (struct paint){codes[color], "\033[0m"};
}

static _Thread_local char **kept_message;

void say_into(char **text)
{
    kept_message = text;
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    char *harmless = plain_text(text);
    static const char warning[] = "warning:";
    const bool is_warning = strncmp(harmless, warning, strlen(warning)) == 0;
    const struct paint paint = paint_on(stderr, COLOR_YELLOW);
    if (kept_message) {
        /* What a failure leaves to be warned of must not hide its cause. */
        if (!is_warning || !*kept_message) {
            free(*kept_message);
            *kept_message = text_format("%s", harmless);
        }
    } else if (is_warning)
        fprintf(stderr, "gpuzone: %s%s%s%s\n", paint.on, warning, paint.off,
                harmless + strlen(warning));
    else
        fprintf(stderr, "gpuzone: %s\n", harmless);
    free(harmless);
    free(text);
}

char *shell_word(const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
    const char *quote = path[strspn(path, plain)] ? "'" : "";
    char *word = allocated(calloc(strlen(path) + 2, sizeof "'\\''"));
    char *cursor = stpcpy(stpcpy(word, quote), path[0] == '-' ? "./" : "");
    for (; *path; path++)
        cursor = *path == '\'' ? stpcpy(cursor, "'\\''") : mempcpy(cursor, path, 1);
    stpcpy(cursor, quote);
    return word;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

struct number_text double_text(double value)
{
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%.15g", value);
    if (strtod(result.text, NULL) != value)
        snprintf(result.text, sizeof result.text, "%.17g", value);
    return result;
}
