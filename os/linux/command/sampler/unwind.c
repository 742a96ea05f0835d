/* libdw unwinds, in the address space of images.h: each word that it reads, from a register or the
 * stack, is moved into that space if it points into a file's code. Only return addresses are used
 * as code, and a pointer to the stack is never one. */
#include "os/linux/command/sampler/unwind.h"

#include "base/allocate.h"
#include "os/command/files.h"

struct unwinder {
    Dwfl *session;
    int own_file;
    Elf *own_elf; /* tells libdw the processor */

    /* Of the sample at hand. */
    const struct code_mappings *mappings;
    const struct user_state *state;
    size_t stack_size;
    struct stack_calls *calls;
    bool ran_off_copy;
};

static uint64_t to_dwfl_address(const struct unwinder *unwinder, uint64_t word)
{
#if defined(__aarch64__)
    const uint64_t address = word & ((UINT64_C(1) << 48) - 1); /* less its signature */
#else
    const uint64_t address = word;
#endif
    const struct code_mapping *mapping = mapping_at(unwinder->mappings, address);
    return mapping ? address + mapping->dwfl_offset : word;
}

static pid_t next_thread(Dwfl *session, void *unwinder, void **thread)
{
    (void)session;
    const bool is_first = !*thread;
    *thread = unwinder;
    return is_first;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)session;
    struct unwinder *unwinder = context;
    const uint64_t top = unwinder->state->registers[USER_SP];
    if (address < top || address - top > unwinder->stack_size ||
        unwinder->stack_size - (address - top) < sizeof *word) {
        unwinder->ran_off_copy |= address >= top;
        return false;
    }
    memcpy(word, unwinder->state->stack + (address - top), sizeof *word);
    *word = to_dwfl_address(unwinder, *word);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct unwinder *unwinder = context;
    const uint64_t *sampled = unwinder->state->registers;
#if defined(__x86_64__)
    static const uint8_t order[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
    Dwarf_Word registers[COUNT_OF(order)];
    for (size_t i = 0; i < COUNT_OF(order); i++)
        registers[i] = to_dwfl_address(unwinder, sampled[order[i]]);
#else
    Dwarf_Word registers[USER_PC];
    for (size_t i = 0; i < USER_PC; i++)
        registers[i] = to_dwfl_address(unwinder, sampled[i]);
#endif
    dwfl_thread_state_register_pc(thread, to_dwfl_address(unwinder, sampled[USER_PC]));
    return dwfl_thread_state_registers(thread, 0, COUNT_OF(registers), registers);
}

static int add_call(Dwfl_Frame *frame, void *context)
{
    struct unwinder *unwinder = context;
    struct stack_calls *calls = unwinder->calls;
    Dwarf_Addr dwfl_address;
    bool was_interrupted;
    if (!dwfl_frame_pc(frame, &dwfl_address, &was_interrupted) ||
        calls->count == OS_STACK_MAX_DEPTH)
        return DWARF_CB_ABORT;
    dwfl_address -= !was_interrupted;
    const struct code_mapping *mapping = mapping_at_dwfl_address(unwinder->mappings, dwfl_address);
    if (!mapping)
        return DWARF_CB_ABORT;
    calls->items[calls->count++] =
        (struct stack_call){mapping, dwfl_address - mapping->dwfl_offset};
    return DWARF_CB_OK;
}

struct unwinder *unwinder_open(struct images *images, const char **failure)
{
    static const Dwfl_Thread_Callbacks callbacks = {.next_thread = next_thread,
                                                    .memory_read = read_word,
                                                    .set_initial_registers = set_registers};
    struct unwinder *unwinder = allocated(calloc(1, sizeof *unwinder));
    unwinder->session = images->session;
    unwinder->own_file = os_descriptor_open("/proc/self/exe");
    unwinder->own_elf = elf_begin(unwinder->own_file, ELF_C_READ, NULL);
    const bool is_attached =
        dwfl_attach_state(images->session, unwinder->own_elf, 1, &callbacks, unwinder);
    *failure = is_attached ? NULL : dwfl_errmsg(-1);
    return unwinder;
}

void unwinder_close(struct unwinder *unwinder)
{
    elf_end(unwinder->own_elf);
    os_descriptor_close(unwinder->own_file);
    free(unwinder);
}

void unwinder_unwind(struct unwinder *unwinder, const struct code_mappings *mappings,
                     const struct user_state *state, size_t stack_size, struct stack_calls *calls)
{
    unwinder->mappings = mappings;
    unwinder->state = state;
    unwinder->stack_size = stack_size;
    unwinder->calls = calls;
    unwinder->ran_off_copy = false;
    calls->count = 0;
    calls->is_whole = state->abi == PERF_SAMPLE_REGS_ABI_64 &&
                      dwfl_getthread_frames(unwinder->session, 1, add_call, unwinder) == 0 &&
                      !unwinder->ran_off_copy;

    const uint64_t address = state->registers[USER_PC];
    const struct code_mapping *mapping = calls->count ? NULL : mapping_at(mappings, address);
    if (mapping)
        calls->items[calls->count++] = (struct stack_call){mapping, address};
}
