/* Reads a question's parameters. */
#include "cli/view/question.h"

#include "cli/common/messages.h"

#include <errno.h>
#include <string.h>

const char *question_text(const struct question *question, const char *key)
{
    for (ARRAY_EACH(parameter, question->parameters))
        if (strcmp(parameter->key, key) == 0)
            return parameter->value;
    return NULL;
}

bool question_number(const struct question *question, const char *key, int64_t least, int64_t most,
                     int64_t *number)
{
    const char *text = question_text(question, key);
    if (!text)
        return true;
    char *end;
    errno = 0;
    const long long value = strtoll(text, &end, 10);
    if (errno || end == text || *end || value < least || value > most) {
        say("'%s' must be a whole number from %lld to %lld", key, (long long)least,
            (long long)most);
        return false;
    }
    *number = value;
    return true;
}

bool question_time(const struct question *question, const char *key, int64_t *ns)
{
    const int64_t origin_ns = recording_status(question->recording).origin_ns;
    int64_t since_ns = 0;
    if (!question_number(question, key, -MOST_PAGE_NS, MOST_PAGE_NS, &since_ns))
        return false;
    if (question_text(question, key))
        *ns = origin_ns + since_ns;
    return true;
}

bool question_range(const struct question *question, struct time_range *range)
{
    const struct recording_status status = recording_status(question->recording);
    *range = (struct time_range){status.start_ns, status.end_ns};
    if (!question_time(question, "from", &range->from_ns) ||
        !question_time(question, "to", &range->to_ns))
        return false;
    if (range->from_ns > range->to_ns)
        say("'from' lies after 'to'");
    return range->from_ns <= range->to_ns;
}
