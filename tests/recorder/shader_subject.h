/* What shader_subject records. */
#ifndef TESTS_RECORDER_SHADER_SUBJECT_H
#define TESTS_RECORDER_SHADER_SUBJECT_H

#include <stddef.h>
#include <stdint.h>

enum {
    CREATIONS_EACH = 100, /* of two threads */
    CODE_SIZE = 1200007,  /* more than a block holds */
    LONG_ZONES = 500000,
};

static inline uint8_t code_byte(size_t index)
{
    return (uint8_t)(index % 251);
}

#endif
