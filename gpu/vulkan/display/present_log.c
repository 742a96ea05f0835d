/* Writes presents in their order, which tells how long each image stayed on screen. */
#include "gpu/vulkan/display/present_log.h"

static void present_write(const struct present_log *log, const struct present *present,
                          int64_t end_ns)
{
    const bool is_shown = present->outcome == DISPLAY_SHOWN;
    frame_display_write(&present->frame,
                        (struct display_record){
                            .end_ns = (uint64_t)end_ns,
                            .on_screen_ns = is_shown ? (uint64_t)(end_ns - present->shown_ns) : 0,
                            .outcome = present->outcome,
                            .source = present->source,
                            .mode = present->mode,
                            .refresh_ns = log->refresh_ns,
                            .has_variable_refresh = log->has_variable_refresh,
                        });
}

/* `replaced_ns` is 0 if that is unknown. */
static void on_screen_write(struct present_log *log, int64_t replaced_ns)
{
    struct present *shown = &log->on_screen;
    if (shown->outcome == DISPLAY_SHOWN)
        present_write(log, shown, replaced_ns > shown->shown_ns ? replaced_ns : shown->shown_ns);
    shown->outcome = DISPLAY_UNKNOWN;
}

static void oldest_write(struct present_log *log)
{
    const struct present *oldest = &log->presents[log->first++ % PRESENT_LOG_SIZE];
    const bool is_shown = oldest->outcome == DISPLAY_SHOWN;
    /* An image of unknown fate may have replaced the one on screen, at any time. */
    if (oldest->outcome != DISPLAY_DROPPED)
        on_screen_write(log, is_shown ? oldest->shown_ns : 0);
    if (is_shown)
        log->on_screen = *oldest;
    else
        present_write(log, oldest, oldest->called_ns);
}

void present_log_add(struct present_log *log, const struct present *present)
{
    if (log->end - log->first == PRESENT_LOG_SIZE)
        oldest_write(log);
    log->presents[log->end++ % PRESENT_LOG_SIZE] = *present;
}

void present_log_write_settled(struct present_log *log)
{
    for (const struct present *oldest;
         (oldest = present_log_at(log, log->first)) && oldest->is_settled && !oldest->is_in_call;)
        oldest_write(log);
}

void present_log_write_all(struct present_log *log)
{
    for (const struct present *oldest;
         (oldest = present_log_at(log, log->first)) && !oldest->is_in_call;)
        oldest_write(log);
    on_screen_write(log, 0);
}
