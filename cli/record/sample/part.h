/* The sampler's own trace, which `record` joins with those of the recorders. One thread at a time.
 */
#ifndef GPUZONE_CLI_RECORD_SAMPLE_PART_H
#define GPUZONE_CLI_RECORD_SAMPLE_PART_H

#include "format/fields.h"
#include "format/losses.h"

struct part;

/* The part speaks for the process `pid`, which must not have been waited for yet, so that the
 * sampler is no process of its own. NULL, with a message, if the file cannot be made. */
struct part *part_open(const char *folder, uint32_t pid, uint64_t start_ns, uint64_t max_size);

/* Says what the process is called now. */
void part_name_process(struct part *part, const char *name);

/* The id of a name; 0 for NULL. */
uint32_t part_name(struct part *part, const char *text);

/* A record with the fields from `fields` to `end`, or with these numbers. */
void part_add(struct part *part, enum record_type type, const uint8_t *fields, const uint8_t *end);
void part_add_numbers(struct part *part, enum record_type type, const uint64_t *numbers,
                      size_t count);
#define PART_ADD(part, type, ...)                                 \
    part_add_numbers(part, type, (const uint64_t[]){__VA_ARGS__}, \
                     sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* A core, as the number that stands for it in a field that is an int. */
#define CORE_FIELD(core) ((uint64_t)(core) << 1)

void part_lose(struct part *part, enum loss_cause cause, uint64_t count);

/* False, with a message, if not all of it was written. */
bool part_close(struct part *part, uint64_t end_ns);

#endif
