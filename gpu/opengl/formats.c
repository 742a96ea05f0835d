/* The names of the formats that can be drawn into, and of the bits of a barrier. */
#include "gpu/opengl/formats.h"

#include <glad/gl.h>
#include <inttypes.h>

/* clang-format off */
#define AS_IS(name) {GL_##name, #name}
#define SIZES(base) \
    AS_IS(base##8), AS_IS(base##16), AS_IS(base##8_SNORM), AS_IS(base##16_SNORM), \
    AS_IS(base##16F), AS_IS(base##32F), AS_IS(base##8I), AS_IS(base##8UI), AS_IS(base##16I), \
    AS_IS(base##16UI), AS_IS(base##32I), AS_IS(base##32UI)

static const struct {
    uint32_t number;
    const char *name;
} formats[] = {
    SIZES(R), SIZES(RG), SIZES(RGB), SIZES(RGBA),
    AS_IS(RED), AS_IS(RG), AS_IS(RGB), AS_IS(RGBA), AS_IS(BGRA), {3, "RGB"}, {4, "RGBA"},
    AS_IS(SRGB), AS_IS(SRGB8), AS_IS(SRGB_ALPHA), AS_IS(SRGB8_ALPHA8), {0x93A1, "BGRA8"},
    AS_IS(R3_G3_B2), AS_IS(RGB4), AS_IS(RGB5), AS_IS(RGB565), AS_IS(RGB10), AS_IS(RGB12),
    AS_IS(RGBA2), AS_IS(RGBA4), AS_IS(RGB5_A1), AS_IS(RGB10_A2), AS_IS(RGB10_A2UI), AS_IS(RGBA12),
    AS_IS(R11F_G11F_B10F), AS_IS(RGB9_E5),
    AS_IS(ALPHA), AS_IS(ALPHA8), AS_IS(LUMINANCE), AS_IS(LUMINANCE8), AS_IS(LUMINANCE_ALPHA),
    {GL_DEPTH_COMPONENT, "DEPTH"}, {GL_DEPTH_COMPONENT16, "D16"}, {GL_DEPTH_COMPONENT24, "D24"},
    {GL_DEPTH_COMPONENT32, "D32"}, {GL_DEPTH_COMPONENT32F, "D32F"}, AS_IS(DEPTH_STENCIL),
    {GL_DEPTH24_STENCIL8, "D24S8"}, {GL_DEPTH32F_STENCIL8, "D32FS8"},
    {GL_STENCIL_INDEX, "STENCIL"}, {GL_STENCIL_INDEX8, "S8"}, {0, "?"},
};

static const char *const barrier_bits[] = {
    "VERTEX_ATTRIB_ARRAY", "ELEMENT_ARRAY", "UNIFORM", "TEXTURE_FETCH", "SHADER_GLOBAL_ACCESS",
    "SHADER_IMAGE_ACCESS", "COMMAND", "PIXEL_BUFFER", "TEXTURE_UPDATE", "BUFFER_UPDATE",
    "FRAMEBUFFER", "TRANSFORM_FEEDBACK", "ATOMIC_COUNTER", "SHADER_STORAGE",
    "CLIENT_MAPPED_BUFFER", "QUERY_BUFFER",
};
/* clang-format on */

void format_add(struct short_text *text, const char *separator, uint32_t format)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (formats[i].number == format) {
            short_text_add(text, separator, "%s", formats[i].name);
            return;
        }
    }
    short_text_add(text, separator, "0x%04" PRIX32, format);
}

void barrier_bits_add(struct short_text *text, uint32_t bits)
{
    for (size_t i = 0; bits != UINT32_MAX && i < sizeof barrier_bits / sizeof *barrier_bits; i++) {
        if (bits >> i & 1)
            short_text_add(text, "|", "%s", barrier_bits[i]);
    }
    if (!text->size)
        short_text_add(text, "", "%s", bits == UINT32_MAX ? "ALL" : "NONE");
}
