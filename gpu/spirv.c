/* Reads the declarations that come before a SPIR-V module's first function. */
#include "gpu/spirv.h"

#include "base/array.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <spirv/unified1/spirv.h>

enum { HEADER_WORDS = 5, MOST_EVALUATIONS = 4096 };

/* A scalar type, a scalar constant, or a vector of three. */
struct declaration {
    uint32_t id;
    uint32_t spec_id;
    uint32_t operands[3]; /* a literal's words, or ids */
    uint32_t type_id;
    uint16_t op; /* for OpSpecConstantOp, the operation */
    uint8_t type;
    uint8_t width;
    bool has_spec_id;
    bool is_needed;
    char *name;
};

struct entry_point {
    uint32_t function;
    enum spirv_stage stage;
    uint32_t size[3];
    bool size_has_ids;
    char *name;
};

struct spirv_module {
    ARRAY(struct declaration) declarations; /* by id */
    ARRAY(struct entry_point) entry_points; /* those with workgroups */
    uint32_t workgroup_size;                /* the built-in's id, which overrides the others */
    char *source_name;
};

struct instruction {
    const uint8_t *bytes;
    const uint8_t *module_end;
    uint32_t op;
    uint32_t length; /* in words */
};

/* 0, which is no id, past the instruction's end. */
static uint32_t word_at(const struct instruction *instruction, uint32_t index)
{
    uint32_t word = 0;
    if (index < instruction->length)
        memcpy(&word, instruction->bytes + index * sizeof word, sizeof word);
    return word;
}

/* "" unless the text ends within the instruction. */
static const char *text_at(const struct instruction *instruction, uint32_t index)
{
    if (index >= instruction->length)
        return "";
    const char *text = (const char *)instruction->bytes + index * sizeof(uint32_t);
    return memchr(text, 0, (instruction->length - index) * sizeof(uint32_t)) ? text : "";
}

/* False at the first function, at the end, and at an instruction that does not fit. */
static bool advance(struct instruction *instruction)
{
    uint32_t first;
    instruction->bytes += instruction->length * sizeof first;
    const size_t left = (size_t)(instruction->module_end - instruction->bytes) / sizeof first;
    if (!left)
        return false;
    memcpy(&first, instruction->bytes, sizeof first);
    instruction->op = first & SpvOpCodeMask;
    instruction->length = first >> SpvWordCountShift;
    return instruction->length && instruction->length <= left && instruction->op != SpvOpFunction;
}

static char *text_copy(const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, text, size) : NULL;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static struct declaration *declaration_find(const struct spirv_module *module, uint32_t id)
{
    return module->declarations.count
               ? bsearch(&id, module->declarations.items, module->declarations.count,
                         sizeof(struct declaration), compare_ids)
               : NULL;
}

static enum spirv_stage stage_of(uint32_t model)
{
    if (model == SpvExecutionModelGLCompute || model == SpvExecutionModelKernel)
        return SPIRV_COMPUTE;
    if (model == SpvExecutionModelTaskEXT || model == SpvExecutionModelTaskNV)
        return SPIRV_TASK;
    if (model == SpvExecutionModelMeshEXT || model == SpvExecutionModelMeshNV)
        return SPIRV_MESH;
    return SPIRV_OTHER_STAGE;
}

static bool entry_point_add(struct spirv_module *module, const struct instruction *at)
{
    struct entry_point entry = {.function = word_at(at, 2), .stage = stage_of(word_at(at, 1))};
    if (entry.stage == SPIRV_OTHER_STAGE)
        return true;
    return array_reserve(&module->entry_points, 1) && (entry.name = text_copy(text_at(at, 3))) &&
           array_push(&module->entry_points, entry);
}

static void execution_mode_add(struct spirv_module *module, const struct instruction *at)
{
    const uint32_t mode = word_at(at, 2);
    if (mode != SpvExecutionModeLocalSize && mode != SpvExecutionModeLocalSizeId)
        return;
    for (size_t i = 0; i < module->entry_points.count; i++) {
        struct entry_point *entry = &module->entry_points.items[i];
        if (entry->function != word_at(at, 1))
            continue;
        entry->size_has_ids = mode == SpvExecutionModeLocalSizeId;
        for (uint32_t axis = 0; axis < 3; axis++)
            entry->size[axis] = word_at(at, 3 + axis);
    }
}

static bool type_add(struct spirv_module *module, const struct instruction *at,
                     enum spirv_type type, uint32_t width)
{
    return width < 1 || width > 64 ||
           array_push(&module->declarations, (struct declaration){.id = word_at(at, 1),
                                                                  .op = (uint16_t)at->op,
                                                                  .type = (uint8_t)type,
                                                                  .width = (uint8_t)width});
}

static bool constant_add(struct spirv_module *module, const struct instruction *at, uint32_t op,
                         uint32_t first)
{
    return array_push(&module->declarations,
                      (struct declaration){.id = word_at(at, 2),
                                           .type_id = word_at(at, 1),
                                           .op = (uint16_t)op,
                                           .operands = {word_at(at, first), word_at(at, first + 1),
                                                        word_at(at, first + 2)}});
}

/* False if out of memory. */
static bool declare(struct spirv_module *module, const struct instruction *at)
{
    switch (at->op) {
    case SpvOpEntryPoint:
        return entry_point_add(module, at);
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        execution_mode_add(module, at);
        return true;
    case SpvOpTypeBool:
        return type_add(module, at, SPIRV_BOOL, 32);
    case SpvOpTypeInt:
        return type_add(module, at, word_at(at, 3) ? SPIRV_SIGNED : SPIRV_UNSIGNED, word_at(at, 2));
    case SpvOpTypeFloat: /* one that names an encoding is not IEEE 754's, and shows as its bits */
        return type_add(module, at, at->length > 3 ? SPIRV_UNSIGNED : SPIRV_FLOAT, word_at(at, 2));
    case SpvOpConstant:
    case SpvOpSpecConstant:
    case SpvOpConstantNull:
    case SpvOpConstantFalse:
    case SpvOpSpecConstantFalse:
        return constant_add(module, at, SpvOpConstant, 3);
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue:
        return constant_add(module, at, SpvOpConstantTrue, 3);
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
        return constant_add(module, at, SpvOpConstantComposite, 3);
    case SpvOpSpecConstantOp:
        return constant_add(module, at, word_at(at, 3), 4);
    default:
        return true;
    }
}

static void decorate(struct spirv_module *module, const struct instruction *at)
{
    const uint32_t target = word_at(at, 1), decoration = word_at(at, 2);
    if (decoration == SpvDecorationBuiltIn && word_at(at, 3) == SpvBuiltInWorkgroupSize &&
        declaration_find(module, target)) /* in a kernel, the built-in is a variable */
        module->workgroup_size = target;
    struct declaration *constant =
        decoration == SpvDecorationSpecId ? declaration_find(module, target) : NULL;
    if (constant) {
        constant->has_spec_id = constant->is_needed = true;
        constant->spec_id = word_at(at, 3);
    }
}

static void name_constants(struct spirv_module *module, struct instruction at)
{
    while (advance(&at)) {
        struct declaration *constant =
            at.op == SpvOpName ? declaration_find(module, word_at(&at, 1)) : NULL;
        if (constant && constant->has_spec_id && !constant->name && *text_at(&at, 2))
            constant->name = text_copy(text_at(&at, 2));
    }
}

/* Marks what the id is computed from. */
static void need(struct spirv_module *module, uint32_t id, unsigned depth)
{
    struct declaration *found = declaration_find(module, id);
    if (!found || found->is_needed || depth > 64)
        return;
    found->is_needed = true;
    for (size_t i = 0; found->op != SpvOpConstant && i < 3; i++)
        need(module, found->operands[i], depth + 1);
}

/* A module may be kept for good, and nearly all its constants describe nothing. */
static bool keep_needed(struct spirv_module *module)
{
    need(module, module->workgroup_size, 0);
    for (size_t i = 0; i < module->entry_points.count; i++) {
        for (size_t axis = 0; module->entry_points.items[i].size_has_ids && axis < 3; axis++)
            need(module, module->entry_points.items[i].size[axis], 0);
    }
    __typeof__(module->declarations) kept = {0};
    for (size_t i = 0; i < module->declarations.count; i++) {
        struct declaration each = module->declarations.items[i];
        if (!each.is_needed)
            continue;
        const struct declaration *type = declaration_find(module, each.type_id);
        each.type = type ? type->type : SPIRV_UNSIGNED;
        each.width = type && type->width ? type->width : 32;
        if (!array_push(&kept, each)) {
            free(kept.items);
            return false;
        }
    }
    free(module->declarations.items);
    module->declarations = kept;
    return true;
}

/* An operand of the first debug instruction of that number, and with that result unless it is 0.
 * OpenCL's set of debug instructions agrees with that of shaders on those that we read. */
static uint32_t debug_operand(struct instruction at, uint32_t number, uint32_t result,
                              uint32_t operand)
{
    uint32_t set = 0;
    while (advance(&at)) {
        if (at.op == SpvOpExtInstImport && (strstr(text_at(&at, 2), ".Shader.DebugInfo.") ||
                                            strstr(text_at(&at, 2), "OpenCL.DebugInfo.")))
            set = word_at(&at, 1);
        else if (at.op == SpvOpMemoryModel && !set)
            break;
        else if (at.op == SpvOpExtInst && word_at(&at, 3) == set && word_at(&at, 4) == number &&
                 (!result || word_at(&at, 2) == result))
            return word_at(&at, 5 + operand);
    }
    return 0;
}

/* The id of the main file's name. Included files have sources too, but no unit of compilation. */
static uint32_t source_file(struct instruction at)
{
    const uint32_t unit = debug_operand(at, NonSemanticShaderDebugInfo100DebugEntryPoint, 0, 1);
    const uint32_t source =
        debug_operand(at, NonSemanticShaderDebugInfo100DebugCompilationUnit, unit, 2);
    uint32_t file = debug_operand(at, NonSemanticShaderDebugInfo100DebugSource, source, 0);
    while (!file && advance(&at))
        file = at.op == SpvOpSource ? word_at(&at, 3) : 0;
    return file;
}

static char *source_name(struct instruction at)
{
    const uint32_t file = source_file(at);
    while (file && advance(&at)) {
        if (at.op != SpvOpString || word_at(&at, 1) != file)
            continue;
        const char *name = text_at(&at, 2);
        for (const char *each = name; *each; each++)
            name = *each == '/' || *each == '\\' ? each + 1 : name;
        /* Compilers make up such names for text that came from no file. */
        return *name && *name != '<' && strcmp(name, "stdin") != 0 ? text_copy(name) : NULL;
    }
    return NULL;
}

/* False if the code has no header. */
static bool header_read(struct instruction *header, const void *code, size_t size)
{
    if (!code || size < HEADER_WORDS * sizeof(uint32_t))
        return false;
    *header = (struct instruction){code, (const uint8_t *)code + size, SpvOpNop, HEADER_WORDS};
    return word_at(header, 0) == SpvMagicNumber;
}

bool spirv_is_copy(const void *code, size_t size, const void *original, size_t original_size)
{
    struct instruction at, from;
    if (!header_read(&at, code, size) || !header_read(&from, original, original_size))
        return false;
    advance(&from);
    /* What is left is equally long once every addition has been passed. */
    while (advance(&at) && at.module_end - at.bytes > from.module_end - from.bytes) {
        const size_t bytes = at.length * sizeof(uint32_t);
        if (bytes <= (size_t)(from.module_end - from.bytes) &&
            memcmp(at.bytes, from.bytes, bytes) == 0)
            from.bytes += bytes;
        else if (at.op != SpvOpCapability && at.op != SpvOpExtension && at.op != SpvOpExecutionMode)
            return false;
    }
    const size_t left = (size_t)(at.module_end - at.bytes);
    return left == (size_t)(from.module_end - from.bytes) &&
           memcmp(at.bytes, from.bytes, left) == 0;
}

struct spirv_module *spirv_read(const void *code, size_t size)
{
    struct instruction header;
    struct spirv_module *module =
        header_read(&header, code, size) ? calloc(1, sizeof *module) : NULL;
    if (!module)
        return NULL;
    for (struct instruction at = header; advance(&at);) {
        if (!declare(module, &at))
            goto fail;
    }
    array_sort(&module->declarations, compare_ids);
    for (struct instruction at = header; advance(&at);) {
        if (at.op == SpvOpDecorate)
            decorate(module, &at);
    }
    if (!keep_needed(module))
        goto fail;
    if (module->declarations.count)
        name_constants(module, header);
    module->source_name = source_name(header);
    return module;
fail:
    spirv_free(module);
    return NULL;
}

void spirv_free(struct spirv_module *module)
{
    if (!module)
        return;
    for (size_t i = 0; i < module->declarations.count; i++)
        free(module->declarations.items[i].name);
    for (size_t i = 0; i < module->entry_points.count; i++)
        free(module->entry_points.items[i].name);
    free(module->declarations.items);
    free(module->entry_points.items);
    free(module->source_name);
    free(module);
}

const char *spirv_source_name(const struct spirv_module *module)
{
    return module ? module->source_name : NULL;
}

bool spirv_find_constant(const struct spirv_module *module, uint32_t id,
                         struct spirv_constant *constant)
{
    for (size_t i = 0; module && i < module->declarations.count; i++) {
        const struct declaration *each = &module->declarations.items[i];
        if (each->has_spec_id && each->spec_id == id) {
            *constant = (struct spirv_constant){each->type, each->width, each->name};
            return true;
        }
    }
    return false;
}

struct evaluation {
    const struct spirv_module *module;
    const struct spirv_value *values;
    size_t count;
    unsigned steps; /* bounded, since damaged code may have cycles */
    bool failed;
};

/* Signed and unsigned forms agree on the numbers from 0 to INT32_MAX, and the rest are refused. */
static int64_t operate(uint32_t op, int64_t a, int64_t b)
{
    /* clang-format off */
    switch (op) {
    case SpvOpIAdd: return a + b;
    case SpvOpISub: return a - b;
    case SpvOpIMul: return a * b;
    case SpvOpUDiv: case SpvOpSDiv: return b ? a / b : -1;
    case SpvOpUMod: case SpvOpSMod: case SpvOpSRem: return b ? a % b : -1;
    case SpvOpShiftLeftLogical: return b < 32 ? a << b : -1;
    case SpvOpShiftRightLogical: case SpvOpShiftRightArithmetic: return b < 32 ? a >> b : -1;
    case SpvOpBitwiseAnd: case SpvOpLogicalAnd: return a & b;
    case SpvOpBitwiseOr: case SpvOpLogicalOr: return a | b;
    case SpvOpBitwiseXor: return a ^ b;
    case SpvOpIEqual: case SpvOpLogicalEqual: return a == b;
    case SpvOpINotEqual: case SpvOpLogicalNotEqual: return a != b;
    case SpvOpULessThan: case SpvOpSLessThan: return a < b;
    case SpvOpULessThanEqual: case SpvOpSLessThanEqual: return a <= b;
    case SpvOpUGreaterThan: case SpvOpSGreaterThan: return a > b;
    case SpvOpUGreaterThanEqual: case SpvOpSGreaterThanEqual: return a >= b;
    default: return -1;
    }
    /* clang-format on */
}

static int64_t evaluate(struct evaluation *state, uint32_t id, unsigned depth);

static int64_t compute(struct evaluation *state, const struct declaration *constant, unsigned depth)
{
    for (size_t i = state->count; constant->has_spec_id && i-- > 0;) {
        const uint64_t bits = state->values[i].bits;
        if (state->values[i].id == constant->spec_id)
            return constant->type == SPIRV_BOOL ? bits != 0 : (int64_t)bits;
    }
    const uint32_t *operands = constant->operands;
    if (constant->op == SpvOpConstant)
        return operands[1] ? -1 : (int64_t)operands[0];
    if (constant->op == SpvOpConstantTrue)
        return 1;
    if (constant->op == SpvOpCompositeExtract) {
        const struct declaration *vector = declaration_find(state->module, operands[0]);
        return vector && vector->op == SpvOpConstantComposite && operands[1] < 3
                   ? evaluate(state, vector->operands[operands[1]], depth)
                   : -1;
    }
    const int64_t first = evaluate(state, operands[0], depth);
    if (constant->op == SpvOpSelect)
        return evaluate(state, operands[first ? 1 : 2], depth);
    if (constant->op == SpvOpUConvert || constant->op == SpvOpSConvert)
        return first;
    if (constant->op == SpvOpLogicalNot)
        return !first;
    return operate(constant->op, first, evaluate(state, operands[1], depth));
}

static int64_t evaluate(struct evaluation *state, uint32_t id, unsigned depth)
{
    const struct declaration *constant = declaration_find(state->module, id);
    if (constant && depth < 64 && ++state->steps < MOST_EVALUATIONS) {
        const int64_t value = compute(state, constant, depth + 1);
        if (value >= 0 && value >> (constant->width < 32 ? constant->width - 1 : 31) == 0)
            return value;
    }
    state->failed = true;
    return 0;
}

void spirv_workgroup_size(const struct spirv_module *module, const char *entry_point,
                          enum spirv_stage stage, const struct spirv_value *values, size_t count,
                          uint32_t size[3])
{
    memset(size, 0, 3 * sizeof *size);
    for (size_t i = 0; module && i < module->entry_points.count; i++) {
        const struct entry_point *entry = &module->entry_points.items[i];
        if (entry->stage != stage || strcmp(entry->name, entry_point) != 0)
            continue;
        const struct declaration *built_in = declaration_find(module, module->workgroup_size);
        const uint32_t *given = built_in ? built_in->operands : entry->size;
        struct evaluation state = {module, values, count, 0, false};
        for (size_t axis = 0; axis < 3; axis++)
            size[axis] = built_in || entry->size_has_ids
                             ? (uint32_t)evaluate(&state, given[axis], 0)
                             : given[axis];
        if (state.failed)
            memset(size, 0, 3 * sizeof *size);
    }
}
