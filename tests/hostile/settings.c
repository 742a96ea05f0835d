/* Parses the mock driver's settings. */
#include "tests/hostile/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum setting_type { INTEGER, REAL, TRIGGER, WORD };

struct setting {
    const char *name;
    size_t offset;
    enum setting_type type;
    const char *words[6];
};

#define FIELD(field) .name = #field, .offset = offsetof(struct settings, field)
#define CLOCK_FIELD(field) .name = #field, .offset = offsetof(struct settings, clock.field)

static const struct setting known[] = {
    {CLOCK_FIELD(offset)},
    {CLOCK_FIELD(period), .type = REAL},
    {CLOCK_FIELD(drift_ppm), .type = REAL},
    {CLOCK_FIELD(bits)},
    {CLOCK_FIELD(wrap_after_ms)},
    {CLOCK_FIELD(idle_reset_ms)},
    {FIELD(valid_bits)},
    {FIELD(zero_every)},
    {FIELD(stale_every)},
    {FIELD(calibration), .type = WORD, .words = {"driver", "none", "ext", "khr", "both"}},
    {FIELD(domains), .type = WORD, .words = {"usual", "device", "unknown"}},
    {FIELD(deviation_step_ns)},
    {FIELD(family), .type = WORD, .words = {"none", "transfer", "video", "protected", "compute"}},
    {FIELD(queues)},
    {FIELD(group)},
    {FIELD(hide_host_reset)},
    {FIELD(hide_timelines)},
    {FIELD(discrete)},
    {FIELD(hide_reset_function)},
    {FIELD(vendor_extensions)},
    {FIELD(refuse_additions)},
    {FIELD(delay_ms)},
    {FIELD(slow_signal_ms)},
    {FIELD(forbid_waits)},
    {FIELD(fail_allocation), .type = TRIGGER},
    {FIELD(spare)},
    {FIELD(fail_submit), .type = TRIGGER},
    {FIELD(fail_empty_submit), .type = TRIGGER},
    {FIELD(lose_device), .type = TRIGGER},
    {FIELD(unmarked_barriers)},
    {FIELD(discard_work)},
};

static bool parse_value(const struct setting *setting, const char *text, void *field)
{
    char *end = NULL;
    switch (setting->type) {
    case INTEGER:
        *(int64_t *)field = strtoll(text, &end, 0);
        break;
    case REAL:
        *(double *)field = strtod(text, &end);
        break;
    case TRIGGER: {
        int64_t first = strtoll(text, &end, 0);
        *(struct trigger *)field = (struct trigger){.first = first, .repeats = *end == '+'};
        end += *end == '+';
        break;
    }
    case WORD:
        for (int64_t i = 0; setting->words[i]; i++) {
            if (strcmp(text, setting->words[i]) == 0) {
                *(int64_t *)field = i;
                return true;
            }
        }
        return false;
    }
    return end != text && *end == '\0';
}

static bool apply_pair(struct settings *settings, char *pair)
{
    const char *name = strsep(&pair, "=");
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(name, known[i].name) == 0 &&
            parse_value(&known[i], pair ? pair : "1", (char *)settings + known[i].offset))
            return true;
    fprintf(stderr, "hostile: bad setting %s\n", name);
    return false;
}

bool settings_apply(struct settings *settings, const char *text)
{
    char *copy = strdup(text);
    bool good = copy != NULL;
    for (char *rest = copy; good && rest;) {
        char *pair = strsep(&rest, ",");
        good = *pair == '\0' || apply_pair(settings, pair);
    }
    free(copy);
    return good;
}

bool trigger_fires(struct trigger *trigger)
{
    trigger->calls++;
    return trigger->calls == trigger->first ||
           (trigger->first && trigger->repeats && trigger->calls > trigger->first);
}
