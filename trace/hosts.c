/* One boot has one CLOCK_MONOTONIC, so all its sources get the same shift and stay exact. */
#include "trace/hosts.h"

#include "trace/catalog/names.h"

struct noted_shift {
    struct map_entry entry; /* by the source's id */
    struct trace_shift shift;
};

struct known_boot {
    struct map_entry entry; /* by the text of its id, or else of its host */
    const struct source *first;
};

void shift_define(struct map *shifts, struct fields *in, struct error_log *errors)
{
    struct shift_record shift;
    struct noted_shift *noted =
        shift_record_get(in, &shift)
            ? map_get_or_fail(shifts, NULL, shift.source, sizeof *noted, errors)
            : NULL;
    if (noted)
        noted->shift = (struct trace_shift){clamp_offset_ns(shift.correction_ns),
                                            ns_of_field(shift.uncertainty_ns)};
}

static struct trace_shift noted_shift(const struct map *shifts, const struct source *source)
{
    const struct noted_shift *noted = map_find(shifts, NULL, source->id);
    return noted ? noted->shift : (struct trace_shift){0};
}

struct shift_record shift_added(const struct map *shifts, const struct source *source,
                                struct trace_shift shift)
{
    const struct trace_shift earlier = noted_shift(shifts, source);
    return (struct shift_record){
        source->id, clamp_offset_ns(shift.correction_ns) + earlier.correction_ns,
        (uint64_t)(clamp_ns(shift.uncertainty_ns) + earlier.uncertainty_ns)};
}

/* The first source that was recorded in the same boot as this one. */
static const struct source *first_of_boot(struct error_log *errors, struct map *boots,
                                          const struct source *source)
{
    const char *id = name_text(source, source->boot_id, "");
    const char *text = id[0] ? id : name_text(source, source->host, "");
    struct known_boot *boot = map_get_or_fail(boots, NULL, text_hash(text), sizeof *boot, errors);
    if (boot && !boot->first)
        boot->first = source;
    return boot ? boot->first : source;
}

/* No time may be negative, so a recording from before the first host booted makes all times later.
 */
static void delay_all(const struct map *sources, struct error_log *errors, int64_t earliest_ns)
{
    for (MAP_EACH(source, source, sources))
        source->shift_ns = clamp_offset_ns(source->shift_ns - earliest_ns);
    error_log_warn(errors,
                   "a recording is older than the first one's boot: all times are %.3f s later "
                   "than that host's CLOCK_MONOTONIC",
                   (double)-earliest_ns / 1e9);
}

void hosts_align(const struct map *sources, const struct map *shifts, struct error_log *errors)
{
    struct map boots = {0};
    const struct source *reference = NULL;
    int64_t earliest_ns = 0;
    for (MAP_EACH(source, source, sources)) {
        if (!source->described)
            continue;
        const struct source *first = first_of_boot(errors, &boots, source);
        reference = reference ? reference : first;
        const struct trace_shift noted = noted_shift(shifts, source);
        const int64_t own_start_ns = source_ns(source, source->first_ticks);
        const int64_t wall_ns =
            subtract_saturating(first->realtime_offset_ns, reference->realtime_offset_ns);
        source->by_wall_clock = first != reference;
        source->shift_ns = clamp_offset_ns(clamp_offset_ns(wall_ns) + noted.correction_ns);
        source->uncertainty_ns = noted.uncertainty_ns;
        if (own_start_ns + source->shift_ns < earliest_ns)
            earliest_ns = own_start_ns + source->shift_ns;
    }
    map_clear(&boots);
    if (earliest_ns < 0)
        delay_all(sources, errors, earliest_ns);
}
