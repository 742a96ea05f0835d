/* A stack of rising numbers, kept as runs of equal steps. */
#include "trace/gpu/unended_labels.h"

#include "trace/limits.h"

bool open_labels_begin(struct open_labels *labels)
{
    const uint64_t number = labels->begins++;
    if (labels->runs.count) {
        struct label_run *run = &labels->runs.items[labels->runs.count - 1];
        if (run->count == 1)
            run->step = number - run->first;
        if (!labels->too_deep && run->first + run->step * run->count == number) {
            run->count++;
            return true;
        }
    }
    if (labels->runs.count < MAX_DEPTH)
        return array_push(&labels->runs, ((struct label_run){number, 0, 1}));
    labels->too_deep++;
    return true;
}

void open_labels_end(struct open_labels *labels)
{
    if (labels->too_deep)
        labels->too_deep--;
    else if (labels->runs.count && --labels->runs.items[labels->runs.count - 1].count == 0)
        labels->runs.count--;
}

void open_labels_forget(struct open_labels *labels)
{
    labels->runs.count = 0;
    labels->too_deep = 0;
}

bool label_is_unended(const struct open_labels *labels, struct label_cursor *cursor)
{
    const uint64_t number = cursor->begins++;
    if (cursor->run == labels->runs.count)
        return false;
    const struct label_run *run = &labels->runs.items[cursor->run];
    if (number != run->first + run->step * cursor->taken)
        return false;
    if (++cursor->taken == run->count) {
        cursor->run++;
        cursor->taken = 0;
    }
    return true;
}
