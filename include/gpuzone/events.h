/* Events with a category and attributes: zones, instants, messages and counters; and the tracks and
 * fibers that they lie on.
 *
 *     GPUZONE_SCOPE_WITH(&physics, "solve", gpuzone_int("bodies", count), gpuzone_flow(job));
 *
 * A category is a pointer, or NULL for none. While it is off, or recording is, an event costs one
 * load and a branch, and its attributes are not evaluated. An event's name is a string literal;
 * gpuzone_name() replaces it. What cannot be used is left out, and counted as a loss. */
#ifndef GPUZONE_EVENTS_H
#define GPUZONE_EVENTS_H

#include <gpuzone/attributes.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The fields of gpuzone_category and gpuzone_zone are the library's. */
typedef struct gpuzone_category {
    int on;
    uint32_t name_id;
    uint32_t module_count; /* how many loaded modules define it */
    const char *name;
    struct gpuzone_category *next;
} gpuzone_category;

/* An open zone, which may be copied. All zeros is a zone that is not recorded. */
typedef struct gpuzone_zone {
    uint64_t track;
    uint32_t recording;
    uint32_t flags;
} gpuzone_zone;

typedef enum gpuzone_severity {
    GPUZONE_SEVERITY_TRACE = 0,
    GPUZONE_SEVERITY_DEBUG = 1,
    GPUZONE_SEVERITY_INFO = 2,
    GPUZONE_SEVERITY_WARNING = 3,
    GPUZONE_SEVERITY_ERROR = 4,
    GPUZONE_SEVERITY_FATAL = 5,
    GPUZONE_SEVERITY_RANGE_ = INT32_MAX
} gpuzone_severity;

typedef enum gpuzone_plot {
    GPUZONE_PLOT_STEPS = 0,
    GPUZONE_PLOT_LINE = 1,
    GPUZONE_PLOT_RANGE_ = INT32_MAX
} gpuzone_plot;

/* Defines a category, at file scope and with external linkage. Other files declare
 * `extern gpuzone_category variable;`. name is a string literal. */
#define GPUZONE_CATEGORY(variable, name) \
    GPUZONE_REGISTER_(variable) gpuzone_category variable = {0, 0, 0, "" name, GPUZONE_NULL_}

/* GPUZONE_OPEN(category, name, attributes...) opens a zone, and gives a gpuzone_zone.
 * The zones of one thread, fiber or track nest. Only one on a track may close on another thread.
 * With gpuzone_time() and no track, it goes on a track beside the thread. */
#define GPUZONE_OPEN(category, ...) GPUZONE_OPEN_(category, __VA_ARGS__, GPUZONE_END_OF_LIST_)

/* GPUZONE_CLOSE(zone, attributes...) closes it if it is in this recording, even if its category
 * has been switched off since. gpuzone_time() needs a zone that was opened on a track or with a
 * time. */
#define GPUZONE_CLOSE(...) GPUZONE_CLOSE_(__VA_ARGS__, GPUZONE_END_OF_LIST_)

/* GPUZONE_SCOPE_WITH(category, name, attributes...): a zone to the end of the enclosing block. */
#define GPUZONE_SCOPE_WITH(category, ...) GPUZONE_SCOPE_WITH_(GPUZONE_OPEN(category, __VA_ARGS__))

/* Adds attributes to the innermost zone of the calling thread or fiber, plain zones included. */
#define GPUZONE_ANNOTATE(category, ...) \
    GPUZONE_EVENT_(category, gpuzone_annotate_v1, __VA_ARGS__, GPUZONE_END_OF_LIST_)

/* GPUZONE_INSTANT(category, name, attributes...): an event with no duration. */
#define GPUZONE_INSTANT(category, ...) GPUZONE_INSTANT_(category, __VA_ARGS__, GPUZONE_END_OF_LIST_)

/* Logs a message, whose text is the gpuzone_text() among the attributes. */
#define GPUZONE_MESSAGE(category, severity, ...) \
    GPUZONE_MESSAGE_(category, severity, __VA_ARGS__, GPUZONE_END_OF_LIST_)

/* Each numeric argument sets the counter that its key names. gpuzone_time() may be among them. */
#define GPUZONE_COUNTER(category, ...) \
    GPUZONE_EVENT_(category, gpuzone_counter_v1, __VA_ARGS__, GPUZONE_END_OF_LIST_)

/* Whether an event of that category would be recorded now. */
GPUZONE_INLINE_ bool gpuzone_category_is_on(const gpuzone_category *category)
{
#ifdef GPUZONE_COMPILE_OUT
    (void)category;
#else
    if (category)
        return __atomic_load_n(&category->on, __ATOMIC_RELAXED) != 0;
#endif
    return gpuzone_recording_();
}

/* The category of a name known only at run time, which is copied. It lasts for good.
 * NULL, which is no category, for NULL or if memory ran out. */
GPUZONE_EXPORT_ gpuzone_category *gpuzone_category_get(const char *name);

/* Switches the categories of that name, present and future. A pattern that ends in * matches by
 * prefix. The last switch that matches holds, and GPUZONE_CATEGORIES comes first. */
GPUZONE_EXPORT_ void gpuzone_category_switch(const char *pattern, bool on);

/* Names a track, in this and later recordings. id is any number but 0, and parent is a
 * track or 0. name is copied. A short-lived track needs no definition. */
GPUZONE_EXPORT_ void gpuzone_track_define(uint64_t id, uint64_t parent, const char *name);

/* How a counter is shown, in this and later recordings. unit may be NULL; color is 0xRRGGBB, or 0
 * for the viewer's choice. The strings are copied. */
GPUZONE_EXPORT_ void gpuzone_counter_define(const char *name, const char *unit, uint32_t color,
                                            gpuzone_plot plot);

/* Call these around the time in which the thread runs a fiber. Between the two, its
 * zones are the fiber's, and stay open on it until a thread enters it again. id is any number but
 * 0. The strings are copied; group may be NULL. Entering also leaves the fiber before. */
GPUZONE_EXPORT_ void gpuzone_fiber_enter(uint64_t id, const char *name, const char *group);
GPUZONE_EXPORT_ void gpuzone_fiber_leave(void);

/* The rest is what the macros expand to, and not for direct use. */

GPUZONE_INLINE_ gpuzone_zone gpuzone_no_zone_(void)
{
    gpuzone_zone zone = {0, 0, 0};
    return zone;
}

#ifndef GPUZONE_COMPILE_OUT

GPUZONE_EXPORT_ void gpuzone_category_add_v1(gpuzone_category *category);
GPUZONE_EXPORT_ void gpuzone_category_remove_v1(gpuzone_category *category);
GPUZONE_EXPORT_ gpuzone_zone gpuzone_open_v1(const gpuzone_category *category, gpuzone_site *site,
                                             const gpuzone_attribute *list);
GPUZONE_EXPORT_ void gpuzone_close_v1(gpuzone_zone zone, const gpuzone_attribute *list);
GPUZONE_EXPORT_ void gpuzone_annotate_v1(const gpuzone_category *category,
                                         const gpuzone_attribute *list);
GPUZONE_EXPORT_ void gpuzone_instant_v1(const gpuzone_category *category, gpuzone_site *site,
                                        const gpuzone_attribute *list);
GPUZONE_EXPORT_ void gpuzone_message_v1(const gpuzone_category *category, gpuzone_site *site,
                                        gpuzone_severity severity, const gpuzone_attribute *list);
GPUZONE_EXPORT_ void gpuzone_counter_v1(const gpuzone_category *category,
                                        const gpuzone_attribute *list);

/* Registers a category after the library's own constructor, and before the program's. */
#define GPUZONE_REGISTER_(variable)                                                 \
    extern gpuzone_category variable;                                               \
    __attribute__((constructor(102))) static void gpuzone_add_##variable##_(void)   \
    {                                                                               \
        gpuzone_category_add_v1(&(variable));                                       \
    }                                                                               \
    __attribute__((destructor(102))) static void gpuzone_remove_##variable##_(void) \
    {                                                                               \
        gpuzone_category_remove_v1(&(variable));                                    \
    }

#define GPUZONE_IF_ON_(category, call)                                \
    do {                                                              \
        const gpuzone_category *const gpuzone_category_ = (category); \
        if (gpuzone_category_is_on(gpuzone_category_))                \
            (call);                                                   \
    } while (0)

#define GPUZONE_OPEN_(category, name, ...)                               \
    __extension__({                                                      \
        const gpuzone_category *const gpuzone_category_ = (category);    \
        gpuzone_category_is_on(gpuzone_category_)                        \
            ? gpuzone_open_v1(gpuzone_category_, GPUZONE_HERE_("" name), \
                              GPUZONE_LIST_(__VA_ARGS__))                \
            : gpuzone_no_zone_();                                        \
    })

#define GPUZONE_CLOSE_(zone, ...)                                        \
    do {                                                                 \
        const gpuzone_zone gpuzone_zone_ = (zone);                       \
        if (gpuzone_zone_.recording)                                     \
            gpuzone_close_v1(gpuzone_zone_, GPUZONE_LIST_(__VA_ARGS__)); \
    } while (0)

#define GPUZONE_SCOPE_WITH_(open)                                                              \
    __attribute__((cleanup(gpuzone_scope_close_), unused)) const gpuzone_zone GPUZONE_GUARD_ = \
        (open)

GPUZONE_INLINE_ void gpuzone_scope_close_(const gpuzone_zone *zone)
{
    if (zone->recording)
        gpuzone_close_v1(*zone, GPUZONE_NULL_);
}

#define GPUZONE_EVENT_(category, function, ...) \
    GPUZONE_IF_ON_(category, function(gpuzone_category_, GPUZONE_LIST_(__VA_ARGS__)))

#define GPUZONE_INSTANT_(category, name, ...)                                              \
    GPUZONE_IF_ON_(category, gpuzone_instant_v1(gpuzone_category_, GPUZONE_HERE_("" name), \
                                                GPUZONE_LIST_(__VA_ARGS__)))

#define GPUZONE_MESSAGE_(category, severity, ...)                                               \
    GPUZONE_IF_ON_(category, gpuzone_message_v1(gpuzone_category_, GPUZONE_HERE_(""), severity, \
                                                GPUZONE_LIST_(__VA_ARGS__)))

#else

GPUZONE_INLINE_ gpuzone_category *gpuzone_no_category_(void)
{
    return GPUZONE_NULL_;
}

#define GPUZONE_NOTHING_(first, ...) \
    (GPUZONE_SKIP_(first), GPUZONE_SKIP_(GPUZONE_LIST_(__VA_ARGS__)))
#define GPUZONE_REGISTER_(variable) extern gpuzone_category variable;
#define GPUZONE_EVENT_(category, function, ...) \
    GPUZONE_NOTHING_(gpuzone_category_is_on(category), __VA_ARGS__)
#define GPUZONE_INSTANT_(category, name, ...) GPUZONE_EVENT_(category, , __VA_ARGS__)
#define GPUZONE_OPEN_(category, name, ...) \
    (GPUZONE_EVENT_(category, , __VA_ARGS__), gpuzone_no_zone_())
#define GPUZONE_CLOSE_(zone, ...) GPUZONE_NOTHING_(zone, __VA_ARGS__)
#define GPUZONE_SCOPE_WITH_(open) GPUZONE_SKIP_(open)
#define GPUZONE_MESSAGE_(category, severity, ...) \
    (GPUZONE_SKIP_(severity), GPUZONE_EVENT_(category, , __VA_ARGS__))
#define gpuzone_category_get(...) \
    (GPUZONE_SKIP_(gpuzone_category_get(__VA_ARGS__)), gpuzone_no_category_())
#define gpuzone_category_switch(...) GPUZONE_SKIP_(gpuzone_category_switch(__VA_ARGS__))
#define gpuzone_track_define(...) GPUZONE_SKIP_(gpuzone_track_define(__VA_ARGS__))
#define gpuzone_counter_define(...) GPUZONE_SKIP_(gpuzone_counter_define(__VA_ARGS__))
#define gpuzone_fiber_enter(...) GPUZONE_SKIP_(gpuzone_fiber_enter(__VA_ARGS__))
#define gpuzone_fiber_leave() ((void)0)

#endif

#ifdef __cplusplus
}
#endif

#endif
