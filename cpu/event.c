/* Building a record of any length. */
#include "cpu/event.h"

bool event_open(struct event_record *record)
{
    record->stream = thread_enter_stream();
    if (!record->stream)
        return false;
    record->ticks = clock_ticks_ordered();
    event_start(record);
    return true;
}

void event_spill(struct event_record *record, const void *bytes, size_t size)
{
    event_write(record, RECORD_FRAGMENT);
    if (size)
        stream_write(record->stream, RECORD_FRAGMENT, record->ticks, bytes, size);
    event_start(record);
}
