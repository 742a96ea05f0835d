/* These blocks are few and small, so every record simply spells out its time. */
#include "cpu/writer/block_maker.h"

#include "format/fields.h"
#include "os/os.h"

#define MAX_FIELDS (MADE_BLOCK_SIZE / 2)
#define MAX_HEADS (5 * VARINT_MAX)

int block_write_to_file(void *file, const void *block, size_t size)
{
    return os_file_append(file, block, size);
}

int block_finish(struct block_maker *maker)
{
    _Static_assert(offsetof(struct block_maker, payload) ==
                       offsetof(struct block_maker, header) + sizeof maker->header,
                   "one piece");
    maker->header.magic = BLOCK_MAGIC;
    maker->header.size = (uint32_t)maker->size;
    maker->header.span = 1;
    if (maker->write && !maker->error) {
        maker->header.checksum = block_checksum(&maker->header, maker->payload);
        maker->error = maker->write(maker->context,
                                    (const uint8_t *)maker + offsetof(struct block_maker, header),
                                    sizeof maker->header + maker->size);
    }
    maker->header.position++;
    maker->size = 0;
    return maker->error;
}

static uint8_t *record_open(struct block_maker *maker, uint64_t ticks, size_t size)
{
    if (maker->size + MAX_HEADS + size > sizeof maker->payload)
        block_finish(maker);
    return put_time(maker->payload + maker->size, ticks);
}

static void record_add(struct block_maker *maker, enum record_type type, uint64_t ticks,
                       const void *fields, size_t size)
{
    uint8_t *out = put_uint(put_uint(put_uint(record_open(maker, ticks, size), 0), type), size);
    if (size)
        memcpy(out, fields, size);
    maker->size = (size_t)(out - maker->payload) + size;
}

void block_add(struct block_maker *maker, enum record_type type, uint64_t ticks, const void *fields,
               size_t size)
{
    const uint8_t *rest = fields;
    for (; size > MAX_FIELDS; rest += MAX_FIELDS, size -= MAX_FIELDS)
        record_add(maker, RECORD_PART, ticks, rest, MAX_FIELDS);
    record_add(maker, type, ticks, rest, size);
}

void block_add_zone_begin(struct block_maker *maker, uint32_t site, uint64_t ticks)
{
    maker->size = (size_t)(put_uint(put_uint(record_open(maker, ticks, 0), HEAD_BEGIN), site) -
                           maker->payload);
}
