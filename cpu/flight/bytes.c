/* Growing moves the bytes to a new mapping of twice the size. */
#include "cpu/flight/bytes.h"

#include "os/files.h"

#include <string.h>

#define PAGE ((size_t)4096)

void *bytes_extend(struct bytes *bytes, size_t size)
{
    if (size > bytes->capacity - bytes->size || !bytes->data) {
        size_t capacity = 2 * (bytes->size + size) / PAGE * PAGE + PAGE;
        void *data = NULL;
        if (capacity < size || os_map_private(capacity, &data) != 0)
            return NULL;
        if (bytes->data) {
            memcpy(data, bytes->data, bytes->size);
            os_unmap(bytes->data, bytes->capacity);
        }
        bytes->data = data;
        bytes->capacity = capacity;
    }
    bytes->size += size;
    return bytes->data + bytes->size - size;
}

bool bytes_append(struct bytes *bytes, const void *data, size_t size)
{
    void *room = bytes_extend(bytes, size);
    return room && memcpy(room, data, size);
}

void bytes_free(struct bytes *bytes)
{
    if (bytes->data)
        os_unmap(bytes->data, bytes->capacity);
    *bytes = (struct bytes){NULL, 0, 0};
}
