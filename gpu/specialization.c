/* Hashing and printing specialization constants. */
#include "gpu/specialization.h"

#include "format/hash.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static double half_value(uint64_t bits)
{
    const unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double finite =
        exponent ? (double)((uint64_t)(1024 + fraction) << (exponent - 1)) : fraction;
    const double size = exponent < 31 ? finite / (1 << 24) : fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}

static void float_print(char *out, size_t size, uint32_t width, uint64_t bits)
{
    const union {
        uint64_t bits;
        double wide;
        float single;
    } as = {bits};
    const double value = width == 64 ? as.wide : width == 32 ? (double)as.single : half_value(bits);
    /* The fewest digits that tell the value from its neighbours. */
    for (int digits = 6; digits <= 17; digits++) {
        snprintf(out, size, "%.*g", digits, value);
        double read;
        if (sscanf(out, "%lf", &read) != 1 || /* NOLINT(cert-err34-c) */
            (width == 64 ? read : (double)(float)read) == value)
            break;
    }
    /* The program's locale may have a decimal comma. */
    char *comma = strchr(out, ',');
    if (comma)
        *comma = '.';
}

static void value_add(struct short_text *text, const struct spirv_constant *constant,
                      struct spirv_value value)
{
    char number[32];
    const uint64_t sign = (uint64_t)1 << (constant->width - 1);
    if (constant->type == SPIRV_BOOL)
        snprintf(number, sizeof number, "%s", value.bits ? "true" : "false");
    else if (constant->type == SPIRV_FLOAT)
        float_print(number, sizeof number, constant->width, value.bits);
    else if (constant->type == SPIRV_SIGNED)
        snprintf(number, sizeof number, "%" PRId64, (int64_t)((value.bits ^ sign) - sign));
    else
        snprintf(number, sizeof number, "%" PRIu64, value.bits);
    if (constant->name)
        short_text_add(text, ", ", "%s=%s", constant->name, number);
    else
        short_text_add(text, ", ", "%" PRIu32 "=%s", value.id, number);
}

/* The last value of the least id from `least` on, or NULL. */
static const struct spirv_value *value_next(const struct spirv_value *values, size_t count,
                                            uint64_t least)
{
    const struct spirv_value *next = NULL;
    for (size_t i = 0; i < count; i++) {
        if (values[i].id >= least && (!next || values[i].id <= next->id))
            next = &values[i];
    }
    return next;
}

uint64_t specialization_describe(const struct spirv_module *module,
                                 const struct spirv_value *values, size_t count,
                                 struct short_text *text)
{
    uint64_t hash = 0;
    for (const struct spirv_value *each = value_next(values, count, 0); each;
         each = value_next(values, count, (uint64_t)each->id + 1)) {
        struct spirv_constant constant = {SPIRV_UNSIGNED, 64, NULL};
        if (module && !spirv_find_constant(module, each->id, &constant))
            continue;
        const struct spirv_value value = {each->id, constant.type == SPIRV_BOOL ? each->bits != 0
                                                                                : each->bits};
        hash = hash_word(hash_word(hash, (uint64_t)value.id + 1), value.bits);
        value_add(text, &constant, value);
    }
    return hash;
}
