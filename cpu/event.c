/* Building a record of any length. */
#include "cpu/event.h"

bool event_open(struct event_record *record)
{
    record->stream = thread_enter_stream();
    if (!record->stream)
        return false;
    record->ticks = clock_ticks_ordered();
    record->end = record->bytes;
    return true;
}

void event_write(struct event_record *record, enum record_type type)
{
    stream_write(record->stream, type, record->ticks, record->bytes,
                 (size_t)(record->end - record->bytes));
    record->end = record->bytes;
}

void event_close(struct event_record *record, enum record_type type)
{
    event_write(record, type);
    thread_leave_stream(record->stream);
}

void event_add_bytes(struct event_record *record, const void *bytes, size_t size)
{
    if (size > sizeof record->bytes) {
        event_write(record, RECORD_FRAGMENT);
        stream_write(record->stream, RECORD_FRAGMENT, record->ticks, bytes, size);
    } else if (size) {
        memcpy(event_room(record, size), bytes, size);
        record->end += size;
    }
}
