/* A recording that is one finished file. */
#include "cli/input/recording.h"

#include "base/text.h"

struct recording {
    const char *path;
    const struct filter *filter;
    struct recording_status status;
};

struct recording *recording_open(const char *name, const struct filter *filter)
{
    struct input *input = input_open_filtered(name, filter);
    if (!input)
        return NULL;
    const int64_t start_ns = input_start_ns(input), end_ns = input_end_ns(input);
    input_close(input);
    return recording_open_again(&(struct recording){name,
                                                    filter,
                                                    {.name = path_name(name),
                                                     .origin_ns = start_ns,
                                                     .start_ns = start_ns,
                                                     .end_ns = end_ns,
                                                     .settled_ns = end_ns,
                                                     .revision = 1}});
}

struct recording *recording_open_again(const struct recording *recording)
{
    struct recording *copy = allocated(malloc(sizeof *copy));
    *copy = *recording;
    return copy;
}

void recording_close(struct recording *recording)
{
    free(recording);
}

bool recording_refresh(struct recording *recording)
{
    return recording;
}

struct recording_status recording_status(const struct recording *recording)
{
    return recording->status;
}

void recording_cancel_by(struct recording *recording, const atomic_bool *is_cancelled)
{
    (void)recording;
    (void)is_cancelled;
}

struct input *recording_window(struct recording *recording, int64_t from_ns, int64_t to_ns)
{
    const struct recording_status *status = &recording->status;
    struct filter filter = *recording->filter;
    filter.from_ns =
        (uint64_t)(least_of(most_of(from_ns, status->start_ns), status->end_ns) - status->origin_ns);
    filter.to_ns = (uint64_t)most_of(least_of(to_ns, status->end_ns) - status->origin_ns,
                                     (int64_t)filter.from_ns + 1);
    return input_open_filtered(recording->path, &filter);
}
