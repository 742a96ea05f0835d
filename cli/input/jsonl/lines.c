/* Reads our JSON Lines as a trace: the file and its lines. Opening checks every line and makes an
 * index; a reading then takes the lines in the order of order.h. */
#include "cli/input/jsonl/lines.h"

#include "cli/common/messages.h"
#include "cli/input/jsonl/events.h"
#include "format/file.h"
#include "format/hash.h"
#include "os/command/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINE_MIB = 16, MAX_LINE_SIZE = MAX_LINE_MIB << 20, MAX_NESTING = 64 };

struct json_lines {
    const atomic_bool *is_cancelled; /* or NULL */
    FILE *file;
    char *line;
    ARRAY(struct line_entry) entries;
    uint32_t *order;
    ARRAY(uint32_t) ancestors;
    uint64_t line_with_pid, line_without_pid; /* the first of each, or 0 */
    struct jsonl_events events;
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

/* Sorting or joining files may move a byte order mark to any line. */
static const char *without_mark(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return strncmp(text, mark, sizeof mark - 1) == 0 ? text + sizeof mark - 1 : text;
}

static uint32_t line_hash(const char *text)
{
    text = without_mark(text);
    return (uint32_t)hash_bytes(0, text, strcspn(text, "\r\n"));
}

/* NULL unless it is an object with a type. */
static yajl_val parse(const char *text)
{
    text = without_mark(text);
    yajl_val line = nests_too_deeply(text) ? NULL : yajl_tree_parse(text, NULL, 0);
    if (line && yajl_tree_get(line, (const char *[]){"type", NULL}, yajl_t_string))
        return line;
    yajl_tree_free(line);
    return NULL;
}

bool json_lines_detect(const char *path)
{
    enum { LINES_TRIED = 8 }; /* so that a bad first line is named as such */
    FILE *file = os_path_status(path).kind == OS_REGULAR_FILE ? os_open(path, "r") : NULL;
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

/* Lines without a pid would make a process of their own, and their shares would be of its time. */
static bool check_pids(struct json_lines *lines, uint64_t number, struct trace_error *error)
{
    if (lines->events.definitions.has_pid && !lines->line_with_pid)
        lines->line_with_pid = number;
    if (lines->events.definitions.lacks_pid && !lines->line_without_pid)
        lines->line_without_pid = number;
    return !lines->line_with_pid || !lines->line_without_pid ||
           FAIL(error,
                "line %" PRIu64 " has no usable \"pid\": it must be given, as in line %" PRIu64,
                lines->line_without_pid, lines->line_with_pid);
}

/* *is_json tells whether the line parsed. */
static bool index_line(struct json_lines *lines, uint64_t number, struct line_entry entry,
                       bool *is_json, struct trace_error *error)
{
    struct jsonl_events *events = &lines->events;
    const char *text = without_mark(lines->line);
    *is_json = true;
    if (!text[strspn(text, " \t\r\n")])
        return true;
    if (entry.size == MAX_LINE_SIZE - 1)
        return FAIL(error, "line %" PRIu64 " is longer than %d MiB", number, MAX_LINE_MIB);
    if (lines->entries.count == UNKNOWN_DEPTH)
        return FAIL(error, "it has too many lines");
    yajl_val line = parse(text);
    *is_json = line;
    if (!line)
        return FAIL(error,
                    "line %" PRIu64 " is not a JSON object with a \"type\"; JSON Lines has one "
                    "on each line, as jq -c writes them",
                    number);
    entry.hash = line_hash(text);
    if (jsonl_events_check(events, line, &entry))
        ARRAY_APPEND(lines->entries, entry);
    yajl_tree_free(line);
    if (events->fields.bad_key)
        return FAIL(error, "line %" PRIu64 " has no usable \"%s\": it must be %s", number,
                    events->fields.bad_key, events->fields.expected);
    return check_pids(lines, number, error);
}

static bool is_cancelled(const struct json_lines *lines)
{
    return lines->is_cancelled && *lines->is_cancelled;
}

static bool index_lines(struct json_lines *lines, trace_warning_fn *warn, void *warn_context,
                        struct trace_error *error)
{
    uint64_t number = 0;
    for (int64_t offset = 0; fgets(lines->line, MAX_LINE_SIZE, lines->file);) {
        if (is_cancelled(lines))
            return false;
        const int64_t end = os_stream_position(lines->file);
        const struct line_entry entry = {.offset = offset, .size = (uint32_t)(end - offset)};
        offset = end;
        bool is_json;
        if (index_line(lines, ++number, entry, &is_json, error))
            continue;
        if (is_json || number == 1 || !feof(lines->file))
            return false;
        if (warn)
            warn(warn_context, "its last line is cut off");
    }
    if (ferror(lines->file) || number == 0)
        return FAIL(error, "%s", ferror(lines->file) ? strerror(errno) : "it is empty");
    jsonl_events_end_first_pass(&lines->events);
    lines->order = line_entries_order(lines->entries.items, (uint32_t)lines->entries.count);
    return true;
}

struct json_lines *json_lines_open(const char *path, const atomic_bool *is_cancelled,
                                   trace_warning_fn *warn, void *warn_context,
                                   struct trace_error *error)
{
    *error = (struct trace_error){""};
    struct json_lines *lines = allocated(calloc(1, sizeof *lines));
    lines->is_cancelled = is_cancelled;
    lines->line = allocated(malloc(MAX_LINE_SIZE));
    lines->file = os_open(path, "r");
    if (lines->file ? index_lines(lines, warn, warn_context, error)
                    : FAIL(error, "%s", strerror(errno)))
        return lines;
    json_lines_close(lines);
    return NULL;
}

/* NULL if the line is not what it was. */
static yajl_val parse_again(struct json_lines *lines, const struct line_entry *entry)
{
    if (os_read_at(lines->file, (uint64_t)entry->offset, lines->line, entry->size) != entry->size)
        return NULL;
    lines->line[entry->size] = '\0';
    return line_hash(lines->line) == entry->hash ? parse(lines->line) : NULL;
}

static const struct trace_cpu_zone *open_parent(const struct json_lines *lines,
                                                const struct line_entry *entry)
{
    return entry->parent == NO_PARENT ? NULL : lines->entries.items[entry->parent].open;
}

/* Opens the line's ancestors first, as far as no earlier line has. */
static bool deliver(struct json_lines *lines, uint32_t index)
{
    struct line_entry *entries = lines->entries.items;
    lines->ancestors.count = 0;
    ARRAY_APPEND(lines->ancestors, index);
    for (uint32_t i = entries[index].parent; i != NO_PARENT && !entries[i].open;
         i = entries[i].parent)
        ARRAY_APPEND(lines->ancestors, i);
    for (size_t i = lines->ancestors.count; i-- > 0;) {
        struct line_entry *entry = &entries[lines->ancestors.items[i]];
        yajl_val line = parse_again(lines, entry);
        if (!line)
            return false;
        if (i > 0)
            entry->open = jsonl_events_open(&lines->events, line, open_parent(lines, entry));
        else
            jsonl_events_deliver(&lines->events, line, entry, open_parent(lines, entry));
        yajl_tree_free(line);
    }
    free(entries[index].open);
    entries[index].open = NULL;
    return true;
}

bool json_lines_read(struct json_lines *lines, const struct trace_visitor *visitor, void *context,
                     struct trace_error *error)
{
    *error = (struct trace_error){""};
    jsonl_events_begin(&lines->events, visitor, context);
    bool whole = true;
    for (size_t i = 0; i < lines->entries.count && whole && !lines->events.definitions.stopped; i++)
        whole = !is_cancelled(lines) &&
                (deliver(lines, lines->order[i]) || FAIL(error, "it changed while it was read"));
    for (size_t i = 0; i < lines->entries.count; i++) {
        free(lines->entries.items[i].open);
        lines->entries.items[i].open = NULL;
    }
    return whole && !lines->events.definitions.stopped;
}

void json_lines_close(struct json_lines *lines)
{
    if (!lines)
        return;
    if (lines->file)
        fclose(lines->file);
    jsonl_events_free(&lines->events);
    free(lines->entries.items);
    free(lines->order);
    free(lines->ancestors.items);
    free(lines->line);
    free(lines);
}
