/* Draws any event from its summary and its list of fields. */
#include "cli/export/timeline_plain.h"

#include "base/text.h"
#include "cli/common/texts.h"

struct plain_group {
    struct map_entry entry; /* by thread or process, and kind */
    struct lane_group *group;
};

static void add(struct timeline_tracks *tracks, struct track_event *drawn,
                struct trace_argument argument)
{
    if (argument.key && strcmp(argument.key, "name") != 0 && strcmp(argument.key, "time_ns") != 0)
        timeline_tracks_add_arguments(tracks, drawn, &argument, 1);
}

/* A field becomes an argument by its type in C. One of any other type gets no key. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type */
#define AS(type, member) _Generic((member), type : (member), default : 0)
#define ARGUMENT(key, type, value) ((struct trace_argument){key, type, value})
#define FIRST(key, ...) key
#define FIELD(type, member, ...) add(tracks, drawn, ARGUMENT_OF(FIRST(__VA_ARGS__, ), member));
/* clang-format off */
#define ARGUMENT_OF(key, m) _Generic((m), \
    bool:         ARGUMENT(key, TRACE_BOOL, .unsigned_value = AS(bool, m)), \
    uint32_t:     ARGUMENT(key, TRACE_UINT, .unsigned_value = AS(uint32_t, m)), \
    uint64_t:     ARGUMENT(key, TRACE_UINT, .unsigned_value = AS(uint64_t, m)), \
    int64_t:      ARGUMENT(key, TRACE_INT, .signed_value = AS(int64_t, m)), \
    double:       ARGUMENT(key, TRACE_DOUBLE, .double_value = AS(double, m)), \
    const char *: ARGUMENT(key, TRACE_STRING, .string_value = AS(const char *, m)), \
    default:      (struct trace_argument){0})
/* clang-format on */
#define CHOICE(member, key, otherwise, ...) \
    FIELD(text, ((const char *const[]){__VA_ARGS__}[member]), key)
#define IF(condition, ...) \
    if (condition) {       \
        __VA_ARGS__        \
    }
#define DERIVED TRACE_SKIP
#define GROUP TRACE_SKIP
#define SPAN TRACE_SKIP
#define PID TRACE_SKIP

static void add_fields(struct timeline_tracks *tracks, struct track_event *drawn,
                       enum trace_event_kind kind, const void *event)
{
#define ADD_KIND(name, type, ...)                             \
    if (kind == TRACE_EVENT_##name) {                         \
        __attribute__((unused)) const struct type *e = event; \
        TRACE_FIELDS_##name                                   \
    }
    TRACE_EVENT_KINDS(ADD_KIND, TRACE_SKIP)
}

void plain_form_draw(struct timeline_tracks *tracks, struct map *groups, enum trace_event_kind kind,
                     const void *event)
{
    const struct trace_event_summary summary = trace_event_summarize(kind, event);
    const char *title = trace_event_names[kind];
    if (!summary.has_time)
        return;
    struct plain_group *known =
        allocated(map_get(groups, summary.thread ? (const void *)summary.thread : summary.process,
                          kind, sizeof *known));
    if (!known->group) {
        char *label = summary.thread ? thread_label(summary.thread) : NULL;
        char *name = label ? text_format("%s: %s", title, label) : text_format("%s", title);
        known->group = lane_group_create(tracks, TRACK_SYSTEM, summary.process, name);
        free(label);
    }
    struct track_event drawn = {.name = summary.name ? summary.name : title, .category = title};
    add_fields(tracks, &drawn, kind, event);
    if (summary.start_ns == summary.end_ns)
        lane_group_draw_instant(known->group, summary.start_ns, &drawn);
    else
        lane_group_draw(known->group, lane_leaf(summary.start_ns, summary.end_ns), &drawn);
}
