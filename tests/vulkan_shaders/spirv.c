/* The reader of SPIR-V, on what glslang makes, on code written by hand, and on damaged code. */
#include "gpu/specialization.h"
#include "tests/support/test.h"
#include "tests/vulkan_shaders/code.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HEADER SpvMagicNumber, 0x10600, 0, 100, 0
#define OP(name, ...) \
    (COUNT_OF(((uint32_t[]){0, __VA_ARGS__})) << SpvWordCountShift | SpvOp##name), __VA_ARGS__
#define MAIN 0x6e69616d, 0 /* "main" */
#define SPIRV(words) ((struct spirv){words, sizeof(words)})
#define VALUES(...) \
    (struct spirv_value[]){__VA_ARGS__}, COUNT_OF(((struct spirv_value[]){__VA_ARGS__}))

static const char *size_of(struct spirv code, const char *entry_point, enum spirv_stage stage,
                           const struct spirv_value *values, size_t count)
{
    struct spirv_module *module = spirv_read(code.words, code.size);
    uint32_t size[3];
    spirv_workgroup_size(module, entry_point, stage, values, count, size);
    spirv_free(module);
    return test_format("%ux%ux%u", size[0], size[1], size[2]);
}

static void a_size_belongs_to_its_entry_point_and_stage(void **state)
{
    (void)state;
    const uint32_t words[] = {HEADER,
                              OP(EntryPoint, SpvExecutionModelTaskEXT, 1, MAIN),
                              OP(EntryPoint, SpvExecutionModelMeshEXT, 2, MAIN),
                              OP(EntryPoint, SpvExecutionModelMeshEXT, 3, 'b'),
                              OP(ExecutionMode, 3, SpvExecutionModeLocalSize, 7, 8, 9),
                              OP(ExecutionMode, 1, SpvExecutionModeLocalSize, 1, 2, 3),
                              OP(ExecutionMode, 2, SpvExecutionModeLocalSize, 4, 5, 6)};
    assert_string_equal(size_of(SPIRV(words), "main", SPIRV_TASK, NULL, 0), "1x2x3");
    assert_string_equal(size_of(SPIRV(words), "main", SPIRV_MESH, NULL, 0), "4x5x6");
    assert_string_equal(size_of(SPIRV(words), "b", SPIRV_MESH, NULL, 0), "7x8x9");
    assert_string_equal(size_of(SPIRV(words), "b", SPIRV_COMPUTE, NULL, 0), "0x0x0");
}

/* The size is (n, 64 / n, n > 8 ? 2 : n - 3), where n is constant 5. */
static struct spirv computed_size(void)
{
    enum { UINT = 2, BOOL, N, C2, C3, C8, C64, QUOTIENT, IS_WIDE, LESS, DEPTH };
    const uint32_t words[] = {
        HEADER,
        OP(EntryPoint, SpvExecutionModelGLCompute, 1, MAIN),
        OP(ExecutionModeId, 1, SpvExecutionModeLocalSizeId, N, QUOTIENT, DEPTH),
        OP(Decorate, N, SpvDecorationSpecId, 5),
        OP(TypeInt, UINT, 32, 0),
        OP(TypeBool, BOOL),
        OP(SpecConstant, UINT, N, 4),
        OP(Constant, UINT, C2, 2),
        OP(Constant, UINT, C3, 3),
        OP(Constant, UINT, C8, 8),
        OP(Constant, UINT, C64, 64),
        OP(SpecConstantOp, UINT, QUOTIENT, SpvOpUDiv, C64, N),
        OP(SpecConstantOp, BOOL, IS_WIDE, SpvOpUGreaterThan, N, C8),
        OP(SpecConstantOp, UINT, LESS, SpvOpISub, N, C3),
        OP(SpecConstantOp, UINT, DEPTH, SpvOpSelect, IS_WIDE, C2, LESS)};
    return (struct spirv){test_keep(memcpy(malloc(sizeof words), words, sizeof words)),
                          sizeof words};
}

static void a_size_is_computed_or_else_unknown(void **state)
{
    (void)state;
    const struct spirv code = computed_size();
    assert_string_equal(size_of(code, "main", SPIRV_COMPUTE, NULL, 0), "4x16x1");
    assert_string_equal(size_of(code, "main", SPIRV_COMPUTE, VALUES({5, 8})), "8x8x5");
    assert_string_equal(size_of(code, "main", SPIRV_COMPUTE, VALUES({5, 8}, {5, 32})), "32x2x2");
    assert_string_equal(size_of(code, "main", SPIRV_COMPUTE, VALUES({5, 0})), "0x0x0");
    assert_string_equal(size_of(code, "main", SPIRV_COMPUTE, VALUES({5, 2})), "0x0x0");
}

static void a_size_that_depends_on_itself_is_unknown(void **state)
{
    (void)state;
    const uint32_t words[] = {HEADER, OP(EntryPoint, SpvExecutionModelGLCompute, 1, MAIN),
                              OP(ExecutionModeId, 1, SpvExecutionModeLocalSizeId, 3, 3, 3),
                              OP(TypeInt, 2, 32, 0), OP(SpecConstantOp, 2, 3, SpvOpIAdd, 3, 3)};
    assert_string_equal(size_of(SPIRV(words), "main", SPIRV_COMPUTE, NULL, 0), "0x0x0");
}

static const char *printed(uint32_t op, uint32_t width, uint64_t bits)
{
    const uint32_t length = op == SpvOpTypeInt ? 4 : 3; /* a float's fourth word is left out */
    uint32_t words[] = {HEADER,
                        OP(Decorate, 3, SpvDecorationSpecId, 7),
                        OP(SpecConstant, 2, 3, 0),
                        length << SpvWordCountShift | op,
                        2,
                        width,
                        1};
    struct spirv_module *module = spirv_read(words, sizeof words - (4 - length) * sizeof *words);
    struct short_text text = {0};
    specialization_describe(module, VALUES({7, bits}), &text);
    spirv_free(module);
    return test_format("%s", text.bytes);
}

static void constants_are_printed_exactly(void **state)
{
    (void)state;
    assert_string_equal(printed(SpvOpTypeInt, 8, 0xfe), "7=-2");
    assert_string_equal(printed(SpvOpTypeInt, 64, 1ull << 63), "7=-9223372036854775808");
    assert_string_equal(printed(SpvOpTypeFloat, 16, 0xc100), "7=-2.5");
    assert_string_equal(printed(SpvOpTypeFloat, 16, 0x7c00), "7=inf");
    assert_string_equal(printed(SpvOpTypeFloat, 32, 0x3dcccccd), "7=0.1");
    assert_string_equal(printed(SpvOpTypeFloat, 32, 0x3f800001), "7=1.0000001");
    assert_string_equal(printed(SpvOpTypeFloat, 32, 0x7fc00000), "7=nan");
    assert_string_equal(printed(SpvOpTypeFloat, 64, 0x3fd3333333333334), "7=0.30000000000000004");
}

static const char *name_of(struct spirv code)
{
    struct spirv_module *module = spirv_read(code.words, code.size);
    const char *name = spirv_source_name(module);
    name = test_format("%s", name ? name : "(none)");
    spirv_free(module);
    return name;
}

static const char *name_from(const char *path)
{
    uint32_t words[] = {HEADER, OP(Source, SpvSourceLanguageHLSL, 600, 1),
                        OP(String, 1, 0, 0, 0, 0, 0, 0)};
    memcpy(&words[COUNT_OF(words) - 6], path, strlen(path));
    return name_of(SPIRV(words));
}

static void a_source_file_loses_its_folder(void **state)
{
    (void)state;
    assert_string_equal(name_from("C:\\game\\sky.hlsl"), "sky.hlsl");
    assert_string_equal(name_from("/src/sky.frag"), "sky.frag");
    assert_string_equal(name_from("<stdin>"), "(none)");
    assert_string_equal(name_from("a text that never ends.."), "(none)");
}

static void an_included_file_names_nothing(void **state)
{
    (void)state;
    enum { SET = 1, VOID, INCLUDED, OWN, INCLUDED_SOURCE, OWN_SOURCE, UNIT };
    enum { DEBUG_COMPILATION_UNIT = 1, DEBUG_SOURCE = 35 };
    uint32_t words[] = {HEADER,
                        OP(ExtInstImport, SET, 0, 0, 0, 0, 0, 0, 0, 0, 0),
                        OP(MemoryModel, 0, 1),
                        OP(String, INCLUDED, 'i'),
                        OP(String, OWN, 'o'),
                        OP(ExtInst, VOID, INCLUDED_SOURCE, SET, DEBUG_SOURCE, INCLUDED),
                        OP(ExtInst, VOID, OWN_SOURCE, SET, DEBUG_SOURCE, OWN),
                        OP(ExtInst, VOID, UNIT, SET, DEBUG_COMPILATION_UNIT, 0, 0, OWN_SOURCE, 0)};
    static const char set[] = "NonSemantic.Shader.DebugInfo.100";
    memcpy(&words[7], set, sizeof set);
    assert_string_equal(name_of(SPIRV(words)), "o");
}

#define IS_COPY(code, original) spirv_is_copy(code, sizeof(code), original, sizeof(original))

static void a_copy_may_only_gain_modes(void **state)
{
    (void)state;
#define START HEADER, OP(Capability, SpvCapabilityShader)
#define ENTRY OP(EntryPoint, SpvExecutionModelGLCompute, 1, MAIN)
#define SIZE(x) OP(ExecutionMode, 1, SpvExecutionModeLocalSize, x, 1, 1)
#define ROUNDING OP(ExecutionMode, 1, SpvExecutionModeRoundingModeRTE, 16)
#define BODY(value) OP(TypeInt, 2, 32, 0), OP(Function, 2, 1, 0, 3), OP(ReturnValue, value)
    const uint32_t original[] = {START, ENTRY, SIZE(4), BODY(7)};
    const uint32_t patched[] = {START,
                                OP(Capability, SpvCapabilityRoundingModeRTE),
                                OP(Extension, 'x'),
                                ENTRY,
                                SIZE(4),
                                ROUNDING,
                                BODY(7)};
    const uint32_t resized[] = {START, ENTRY, SIZE(8), ROUNDING, BODY(7)};
    const uint32_t edited[] = {START, ENTRY, SIZE(4), ROUNDING, BODY(8)};
    const uint32_t decorated[] = {START, ENTRY, SIZE(4), OP(Decorate, 2, 0), BODY(7)};
    assert_true(IS_COPY(original, original));
    assert_true(IS_COPY(patched, original));
    assert_false(IS_COPY(original, patched));
    assert_false(IS_COPY(resized, original));
    assert_false(IS_COPY(edited, original));
    assert_false(IS_COPY(decorated, original));
}

/* Uses all of the reader. Returns whether it found a size. */
static bool read_all(const void *code, size_t size, struct spirv original)
{
    struct spirv_module *module = spirv_read(code, size);
    const char *name = spirv_source_name(module);
    assert_true(!name || strlen(name) < size);
    struct short_text text = {0};
    specialization_describe(module, VALUES({0, 1}, {1, ~0ull}, {2, 3}, {5, 9}, {10, 4}), &text);
    assert_int_equal(strlen(text.bytes), text.size);
    uint32_t group[3];
    spirv_workgroup_size(module, "main", SPIRV_COMPUTE, VALUES({5, 9}, {10, 4}), group);
    spirv_free(module);
    spirv_is_copy(code, size, original.words, original.size);
    spirv_is_copy(original.words, original.size, code, size);
    return group[0] != 0;
}

static void damaged_code_is_never_read_past_its_end(void **state)
{
    (void)state;
    const size_t room = 1 << 16;
    uint8_t *pages = mmap(NULL, 2 * room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages, room, PROT_READ | PROT_WRITE), 0);
    uint8_t *end = pages + room;
    const struct spirv codes[] = {code_with_source, code_with_debug_info, code_sized_by_built_in,
                                  code_sized_by_ids, computed_size()};
    unsigned seed = 1, with_size = 0, without = 0;
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        const struct spirv code = codes[i];
        for (size_t size = 0; size < code.size; size++)
            read_all(memcpy(end - size, code.words, size), size, code);
        for (unsigned round = 0; round < (test_long() ? 1000000u : 4000u); round++) {
            uint8_t *copy = memcpy(end - code.size, code.words, code.size);
            /* Small numbers make ids, opcodes and lengths that mean something. */
            for (unsigned edits = 1 + round % 8; edits > 0; edits--)
                copy[(uint64_t)rand_r(&seed) * code.size / (RAND_MAX + 1ull) & ~(round & 1)] =
                    (uint8_t)(rand_r(&seed) % (round & 2 ? 256 : 56));
            *(read_all(copy, code.size, code) ? &with_size : &without) += 1;
        }
    }
    /* The damage was neither always fatal nor always harmless. */
    assert_true(with_size > 1000 && without > 1000);
    munmap(pages, 2 * room);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_size_belongs_to_its_entry_point_and_stage),
        cmocka_unit_test(a_size_is_computed_or_else_unknown),
        cmocka_unit_test(a_size_that_depends_on_itself_is_unknown),
        cmocka_unit_test(constants_are_printed_exactly),
        cmocka_unit_test(a_source_file_loses_its_folder),
        cmocka_unit_test(an_included_file_names_nothing),
        cmocka_unit_test(a_copy_may_only_gain_modes),
        cmocka_unit_test(damaged_code_is_never_read_past_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
