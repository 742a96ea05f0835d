/* Packs Perfetto's packets, one at a time. */
#include "cli/export/perfetto_packets.h"

void packets_flush(struct perfetto_packets *packets)
{
    output_write(packets->output, packets->buffer.items, packets->buffer.count);
    packets->buffer.count = 0;
}

void packets_write(struct perfetto_packets *packets, Pf__Packet *packet)
{
    Pf__Trace trace = PF__TRACE__INIT;
    trace.n_packet = 1;
    trace.packet = &packet;
    packet->sequence_id = 1;
    uint8_t *bytes = packets_reserve(packets, pf__trace__get_packed_size(&trace));
    packets->last_size = pf__trace__pack(&trace, bytes);
    packets->buffer.count += packets->last_size;
}

void packets_write_interned(struct perfetto_packets *packets, Pf__Interned *interned)
{
    Pf__Packet packet = PF__PACKET__INIT;
    packet.interned = interned;
    packets_write(packets, &packet);
}

bool perfetto_intern(struct map *table, uint64_t key, uint64_t *iid)
{
    const size_t known = map_count(table);
    const struct map_entry *entry = allocated(map_get(table, NULL, key, sizeof *entry));
    *iid = (uint64_t)entry->index + 1;
    return *iid > known;
}

Pf__Name perfetto_name(uint64_t iid, const char *text)
{
    Pf__Name name = PF__NAME__INIT;
    name.iid = iid;
    name.name = (char *)text;
    return name;
}
