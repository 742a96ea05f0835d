/* Packs Perfetto's packets into the output. protobuf-c's structures take strings and arrays that
 * are not const, but packing only reads them. */
#ifndef GPUZONE_CLI_EXPORT_PERFETTO_PACKETS_H
#define GPUZONE_CLI_EXPORT_PERFETTO_PACKETS_H

#include "base/allocate.h"
#include "base/map.h"
#include "cli/common/output.h"

#include <perfetto.pb-c.h>

struct perfetto_packets {
    struct output *output;
    ARRAY(uint8_t) buffer;
    size_t last_size; /* of the packet at the end of the buffer */
};

void packets_flush(struct perfetto_packets *packets);

/* Room for `size` bytes at the end of the buffer. */
static inline uint8_t *packets_reserve(struct perfetto_packets *packets, size_t size)
{
    enum { FLUSH_SIZE = 64 * 1024 };
    if (packets->buffer.count >= FLUSH_SIZE)
        packets_flush(packets);
    if (!array_reserve(&packets->buffer, size))
        out_of_memory();
    return packets->buffer.items + packets->buffer.count;
}

void packets_write(struct perfetto_packets *packets, Pf__Packet *packet);
void packets_write_interned(struct perfetto_packets *packets, Pf__Interned *interned);

/* An "iid" is Perfetto's id of something interned. Sets that of the key. True if it is a new one,
 * which the caller must then describe. */
bool perfetto_intern(struct map *table, uint64_t key, uint64_t *iid);
Pf__Name perfetto_name(uint64_t iid, const char *text);

#endif
