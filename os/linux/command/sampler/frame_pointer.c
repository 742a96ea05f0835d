/* On x86-64, the frame pointer points at the caller's, with the return address above. A search for
 * such a pair would also find those that earlier calls left among the function's variables. So the
 * size of the frame is read from the function's instructions, and the pair must lie there. */
#include "os/linux/command/sampler/frame_pointer.h"

#include <dwarf.h>

/* To be freed; or NULL. */
static Dwarf_Frame *rules_at(struct stack_call call)
{
    Dwarf_Addr bias;
    Dwarf_Frame *rules;
    Dwarf_CFI *table =
        call.mapping->dwfl_offset ? dwfl_module_eh_cfi(call.mapping->image->module, &bias) : NULL;
    return table && dwarf_cfi_addrframe(table, call.address + call.mapping->dwfl_offset - bias,
                                        &rules) == 0
               ? rules
               : NULL;
}

bool call_is_outermost(struct stack_call call)
{
    Dwarf_Frame *rules = rules_at(call);
    Dwarf_Op room[3], *steps;
    size_t count;
    const bool is_undefined = rules &&
                              dwarf_frame_register(rules, dwarf_frame_info(rules, NULL, NULL, NULL),
                                                   room, &steps, &count) == 0 &&
                              count == 0 && steps;
    free(rules);
    return is_undefined;
}

#if defined(__x86_64__)

enum {
    DWARF_RBP = 6,
    MOST_CODE = 16384,
    GUARD_STEP = 4096,
    MOST_PADDING = 16,
    MOST_PUSHED = 48, /* bytes of arguments and padding, which a call adds to its caller's frame */
    LONGEST_CALL = 7,
};

/* How many bytes of registers the function saves below its frame pointer; -1 if it has none. */
static int64_t saved_size(struct stack_call call)
{
    static const int saved[] = {3, 12, 13, 14, 15};
    Dwarf_Frame *rules = rules_at(call);
    Dwarf_Op room[3], *steps;
    size_t count;
    const bool has_pointer = rules && dwarf_frame_cfa(rules, &steps, &count) == 0 && count == 1 &&
                             steps->atom == DW_OP_bregx && steps->number == DWARF_RBP &&
                             steps->number2 == 16;
    int64_t size = has_pointer ? 0 : -1;
    for (size_t i = 0; has_pointer && i < sizeof saved / sizeof *saved; i++)
        if (dwarf_frame_register(rules, saved[i], room, &steps, &count) == 0 && count == 2 &&
            steps[1].atom == DW_OP_plus_uconst)
            size += 8;
    free(rules);
    return size;
}

static int64_t int32_at(const uint8_t *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

struct frame_shape {
    bool sets_pointer; /* a part that the compiler has moved away does not */
    bool is_plain;     /* its size is fixed, and is this: */
    uint64_t variables_size;
};

/* and $N,%rsp; or sub or mov from a register other than %rbp. */
static bool computes_stack_pointer(const uint8_t *code)
{
    if (code[0] == 0x48 && (code[1] == 0x81 || code[1] == 0x83))
        return code[2] == 0xe4;
    return (code[0] == 0x48 || code[0] == 0x4c) && (code[1] == 0x29 || code[1] == 0x89) &&
           (code[2] & 0xc7) == 0xc4 && memcmp(code, "\x48\x89\xec", 3) != 0;
}

/* Of sub $N,%rsp or add $-128,%rsp; else 0. */
static int64_t stack_step(const uint8_t *code)
{
    return memcmp(code, "\x48\x81\xec", 3) == 0       ? int32_at(code + 3)
           : memcmp(code, "\x48\x83\xec", 3) == 0     ? (int8_t)code[3]
           : memcmp(code, "\x48\x83\xc4\x80", 4) == 0 ? 128
                                                      : 0;
}

/* Looks at the code from `start` to the call, byte by byte. Bytes that only look like an
 * instruction can at worst make a plain frame seem otherwise. */
static struct frame_shape shape_of(struct stack_call call, uint64_t start)
{
    static uint8_t code[MOST_CODE + 8];
    const uint64_t before = call.address - start;
    const size_t size = before < MOST_CODE ? (size_t)before : MOST_CODE;
    memset(code + size, 0, 8);
    const uint8_t *next = code_read(call.mapping, start, code, size)
                              ? memmem(code, size, "\x48\x89\xe5", 3) /* mov %rsp,%rbp */
                              : NULL;
    struct frame_shape shape = {next != NULL, .is_plain = size == before};
    for (; next && shape.is_plain && next < code + size; next++) {
        const int64_t step = stack_step(next);
        /* A guard against stack clashes takes a page at a time, perhaps in a loop. */
        shape.is_plain = !computes_stack_pointer(next) && step != GUARD_STEP &&
                         (step <= MOST_PADDING || !shape.variables_size);
        if (step > MOST_PADDING && shape.is_plain)
            shape.variables_size = (uint64_t)step;
    }
    return shape;
}

enum call_proof { NO_CALL, SOME_CALL, CALL_OF_FUNCTION };

static enum call_proof call_before(const code_mappings *mappings, uint64_t address,
                                   uint64_t function)
{
    const struct code_mapping *mapping = mapping_at(mappings, address - 1);
    uint8_t code[LONGEST_CALL];
    if (mapping && !mapping->dwfl_offset)
        return SOME_CALL; /* code that cannot be read */
    if (!mapping || !code_read(mapping, address - sizeof code, code, sizeof code))
        return NO_CALL;
    if (code[2] == 0xe8)
        return address + (uint64_t)int32_at(code + 3) == function ? CALL_OF_FUNCTION : SOME_CALL;
    for (size_t i = 0; i + 1 < sizeof code; i++)
        if (code[i] == 0xff && (code[i + 1] & 0x38) == 0x10) /* through a register or memory */
            return SOME_CALL;
    return NO_CALL;
}

uint64_t frame_pointer_find(struct stack_call call, struct stack_copy stack,
                            const code_mappings *mappings)
{
    const int64_t saved = saved_size(call);
    const uint64_t function = saved < 0 ? 0 : code_function_start(call.mapping, call.address);
    const struct frame_shape shape = function ? shape_of(call, function) : (struct frame_shape){0};
    if (!shape.sets_pointer)
        return 0;
    const uint64_t expected = (uint64_t)saved + shape.variables_size;
    /* Where the place is not certain, only a call of this very function will do. */
    for (uint64_t offset = expected + (0 - stack.address - expected) % 16;
         offset + 16 <= stack.size; offset += 16) {
        uint64_t return_address;
        memcpy(&return_address, stack.bytes + offset + 8, sizeof return_address);
        if (call_before(mappings, return_address, function) >=
            (shape.is_plain && offset - expected <= MOST_PUSHED ? SOME_CALL : CALL_OF_FUNCTION))
            return stack.address + offset;
    }
    return 0;
}

#else

uint64_t frame_pointer_find(struct stack_call call, struct stack_copy stack,
                            const code_mappings *mappings)
{
    (void)call, (void)stack, (void)mappings;
    return 0;
}

#endif
