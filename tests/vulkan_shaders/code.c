/* Gathers what glslang made. */
#include "tests/vulkan_shaders/code.h"

#include "fragment.h"
#include "fragment_with_source.h"
#include "heavy.h"
#include "mesh.h"
#include "miss.h"
#include "plain.h"
#include "ray_generation.h"
#include "sized_by_built_in.h"
#include "sized_by_ids.h"
#include "vertex.h"
#include "vertex_with_source.h"
#include "with_debug_info.h"
#include "with_entry_point.h"
#include "with_source.h"

#pragma GCC visibility push(default)
#include "exported.h"
#include "exported_again.h"

extern const uint32_t in_namespace_words[] __asm__("_ZN7shaders4blurE");
#include "in_namespace.h"
#pragma GCC visibility pop

#define DEFINE_CODE(name) const struct spirv code_##name = {name##_words, sizeof name##_words};
ALL_CODE(DEFINE_CODE)
