/* Turns a fuzzer's bytes into a trace and its pool. The bytes are frames, each of which becomes a
 * block with a right checksum and position, so that mutations reach the records. */
#ifndef TESTS_TRACE_FUZZ_INPUT_H
#define TESTS_TRACE_FUZZ_INPUT_H

#include <stddef.h>
#include <stdint.h>

enum fuzz_form {
    FUZZ_BLOCK,
    FUZZ_BLOCK_AFTER_GAP,
    FUZZ_JUNK,          /* the payload goes into the file as it is */
    FUZZ_CHUNK,         /* the payload is raw records, in the pool */
    FUZZ_COMPRESSED,    /* the payload is taken for a zstd frame */
    FUZZ_FALSE_SUMMARY, /* its summary is not of its records, but is decoded from the same bytes */
    FUZZ_FORMS
};

/* Each field is taken modulo its range. */
struct fuzz_frame {
    uint8_t form;
    uint8_t source;
    uint8_t stream;
    uint8_t kind;
    uint16_t size; /* of the payload that follows */
};

/* Writes `path`, and writes or removes its pool. Aborts if it cannot. */
void fuzz_input_write(const char *path, const uint8_t *data, size_t size);

/* libFuzzer's entry point. Aborts if the reader breaks a promise of trace/events.h. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* How many events that has seen so far. */
extern uint64_t fuzz_event_count;

#endif
