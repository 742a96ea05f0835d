/* Reads our JSON Lines as a trace: the file and its lines. json_events.c makes the events. */
#include "cli/lines/json_lines.h"

#include "cli/base.h"
#include "cli/lines/json_events.h"
#include "format/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_LINE_MIB = 16, MAX_LINE_SIZE = MAX_LINE_MIB << 20, MAX_NESTING = 64 };

struct json_lines {
    FILE *file;
    char *line;
    uint64_t line_count; /* as of the opening, less a last line that is cut off */
    struct json_events events;
};

#define FAIL(error, ...) (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), false)

/* yajl frees a tree by recursion, so a deep one must not be made. */
static bool nests_too_deeply(const char *text)
{
    long depth = 0;
    for (bool is_quoted = false; *text && depth <= MAX_NESTING; text++) {
        if (*text == '\\' && text[1])
            text++;
        else if (*text == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted)
            depth += (*text == '[' || *text == '{') - (*text == ']' || *text == '}');
    }
    return depth > MAX_NESTING;
}

/* NULL unless it is an object with a type. */
static yajl_val parse(const char *text)
{
    yajl_val line = nests_too_deeply(text) ? NULL : yajl_tree_parse(text, NULL, 0);
    if (line && yajl_tree_get(line, (const char *[]){"type", NULL}, yajl_t_string))
        return line;
    yajl_tree_free(line);
    return NULL;
}

bool json_lines_detect(const char *path)
{
    enum { LINES_TRIED = 8 }; /* so that a bad first line is named as such */
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char *text = allocated(malloc(MAX_LINE_SIZE));
    bool is_ours = false;
    for (int i = 0; !is_ours && i < LINES_TRIED && fgets(text, MAX_LINE_SIZE, file); i++) {
        if (i == 0 && text[0] == FILE_MAGIC[0])
            break;
        yajl_val line = parse(text);
        is_ours = line || ends_with(path, ".jsonl");
        yajl_tree_free(line);
    }
    free(text);
    fclose(file);
    return is_ours;
}

static bool deliver_line(struct json_lines *lines, uint64_t number, struct trace_error *error)
{
    if (!lines->line[strspn(lines->line, " \t\r\n")])
        return true;
    if (strlen(lines->line) == MAX_LINE_SIZE - 1)
        return FAIL(error, "line %" PRIu64 " is longer than %d MiB", number, MAX_LINE_MIB);
    yajl_val line = parse(lines->line);
    if (!line)
        return FAIL(error,
                    "line %" PRIu64 " is not a JSON object with a \"type\"; JSON Lines has one "
                    "on each line, as jq -c writes them",
                    number);
    json_events_deliver(&lines->events, line);
    yajl_tree_free(line);
    if (lines->events.bad_field)
        return FAIL(error, "line %" PRIu64 " has no usable \"%s\"", number,
                    lines->events.bad_field);
    return !lines->events.stopped;
}

/* Stops at the line that fails, with *number on it. */
static bool read_lines(struct json_lines *lines, uint64_t *number, struct trace_error *error)
{
    *error = (struct trace_error){""};
    if (fseek(lines->file, 0, SEEK_SET) != 0)
        return FAIL(error, "%s", strerror(errno));
    for (*number = 0;
         *number < lines->line_count && fgets(lines->line, MAX_LINE_SIZE, lines->file);)
        if (!deliver_line(lines, ++*number, error))
            return false;
    return !ferror(lines->file) || FAIL(error, "%s", strerror(errno));
}

static bool survey(struct json_lines *lines, trace_warning_fn *warn, void *warn_context,
                   struct trace_error *error)
{
    static const struct trace_visitor nobody;
    json_events_begin(&lines->events, &nobody, NULL);
    lines->line_count = UINT64_MAX;
    uint64_t number = 0;
    bool whole = read_lines(lines, &number, error);
    bool is_cut = !whole && number > 1 && feof(lines->file) && !lines->events.bad_field;
    if (is_cut)
        warn(warn_context, "its last line is cut off");
    lines->line_count = number - is_cut;
    return is_cut || (whole && (number > 0 || FAIL(error, "it is empty")));
}

struct json_lines *json_lines_open(const char *path, trace_warning_fn *warn, void *warn_context,
                                   struct trace_error *error)
{
    struct json_lines *lines = allocated(calloc(1, sizeof *lines));
    lines->line = allocated(malloc(MAX_LINE_SIZE));
    lines->file = fopen(path, "re");
    if (lines->file ? survey(lines, warn, warn_context, error) : FAIL(error, "%s", strerror(errno)))
        return lines;
    json_lines_close(lines);
    return NULL;
}

bool json_lines_read(struct json_lines *lines, const struct trace_visitor *visitor, void *context,
                     struct trace_error *error)
{
    uint64_t number = 0;
    json_events_begin(&lines->events, visitor, context);
    return read_lines(lines, &number, error) && !lines->events.stopped;
}

void json_lines_close(struct json_lines *lines)
{
    if (!lines)
        return;
    if (lines->file)
        fclose(lines->file);
    json_events_free(&lines->events);
    free(lines->line);
    free(lines);
}
