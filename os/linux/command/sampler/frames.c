/* Finds a thread's calls from its registers and a copy of its stack, with no need for frame
 * pointers, and names them, once for each address. */
#include "os/linux/command/sampler/frames.h"

#include "os/command/files.h"
#include "os/linux/command/sampler/frame_pointer.h"

#include <dwarf.h>
#include <inttypes.h>

enum { MAX_NAMED_ADDRESSES = 1 << 18 };

/* The C++ ABI's, which no C header declares. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

struct named_address {
    struct map_entry entry; /* by dwfl_address */
    size_t count;
    struct os_stack_frame frames[];
};

static const struct os_system_visitor *visitor;
static struct map named_addresses;

/* libdw unwinds, in the address space of images.h: each word that it reads, from a register or the
 * stack, is moved into that space if it points into a file's code. Only return addresses are used
 * as code, and a pointer to the stack is never one. */

static struct {
    Dwfl *session;
    int own_file;
    Elf *own_elf; /* tells libdw the processor */

    /* Of the sample at hand. */
    const code_mappings *mappings;
    const struct user_state *state;
    size_t stack_size;
    bool is_of_sleeper;     /* so most registers are unknown */
    uint64_t frame_pointer; /* of a sleeper, or 0 */
    uint64_t read_end;      /* of the last word that was read */
    uint64_t last_call_sp;
    size_t call_count;
    struct stack_call calls[OS_STACK_MAX_DEPTH]; /* innermost first */
    bool ran_off_copy;
} unwinder;

static uint64_t to_dwfl_address(uint64_t word)
{
#if defined(__aarch64__)
    const uint64_t address = word & ((UINT64_C(1) << 48) - 1); /* less its signature */
#else
    const uint64_t address = word;
#endif
    const struct code_mapping *mapping = mapping_at(unwinder.mappings, address);
    return mapping ? address + mapping->dwfl_offset : word;
}

static pid_t next_thread(Dwfl *session, void *context, void **thread)
{
    (void)session;
    const bool is_first = !*thread;
    *thread = context;
    return is_first;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)session, (void)context;
    const uint64_t top = unwinder.state->registers[USER_SP];
    if (address < top || address - top > unwinder.stack_size ||
        unwinder.stack_size - (address - top) < sizeof *word) {
        unwinder.ran_off_copy |= address >= top;
        return false;
    }
    memcpy(word, unwinder.state->stack + (address - top), sizeof *word);
    *word = to_dwfl_address(*word);
    unwinder.read_end = address + sizeof *word;
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    (void)context;
    const uint64_t *sampled = unwinder.state->registers;
#if defined(__x86_64__)
    enum { DWARF_FP = 6, DWARF_SP = 7 };
    static const uint8_t order[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
    Dwarf_Word registers[COUNT_OF(order)];
    for (size_t i = 0; i < COUNT_OF(order); i++)
        registers[i] = to_dwfl_address(sampled[order[i]]);
#else
    enum { DWARF_FP = 29, DWARF_SP = 31 };
    Dwarf_Word registers[USER_PC];
    for (size_t i = 0; i < USER_PC; i++)
        registers[i] = to_dwfl_address(sampled[i]);
#endif
    dwfl_thread_state_register_pc(thread, to_dwfl_address(sampled[USER_PC]));
    if (!unwinder.is_of_sleeper)
        return dwfl_thread_state_registers(thread, 0, COUNT_OF(registers), registers);
    return dwfl_thread_state_registers(thread, DWARF_SP, 1, &registers[DWARF_SP]) &&
           (!unwinder.frame_pointer ||
            dwfl_thread_state_registers(thread, DWARF_FP, 1, &unwinder.frame_pointer));
}

static int add_call(Dwfl_Frame *frame, void *context)
{
    (void)context;
    Dwarf_Addr dwfl_address;
    bool was_interrupted;
    if (!dwfl_frame_pc(frame, &dwfl_address, &was_interrupted) ||
        unwinder.call_count == OS_STACK_MAX_DEPTH)
        return DWARF_CB_ABORT;
    dwfl_address -= !was_interrupted;
    const struct code_mapping *mapping = mapping_at_dwfl_address(unwinder.mappings, dwfl_address);
    if (!mapping)
        return DWARF_CB_ABORT;
    unwinder.calls[unwinder.call_count++] =
        (struct stack_call){mapping, dwfl_address - mapping->dwfl_offset};
    /* libdw reads the return address last, and the caller's stack begins above that. */
    unwinder.last_call_sp = unwinder.read_end;
    return DWARF_CB_OK;
}

/* Fills in the calls. Returns whether the last of them is where the thread began. */
static bool unwind_once(void)
{
    const struct user_state *state = unwinder.state;
    unwinder.ran_off_copy = false;
    unwinder.call_count = 0;
    unwinder.read_end = unwinder.last_call_sp = state->registers[USER_SP];
    const bool has_ended = state->abi == PERF_SAMPLE_REGS_ABI_64 &&
                           dwfl_getthread_frames(unwinder.session, 1, add_call, NULL) == 0 &&
                           !unwinder.ran_off_copy && unwinder.call_count;

    const uint64_t address = state->registers[USER_PC];
    const struct code_mapping *mapping =
        unwinder.call_count ? NULL : mapping_at(unwinder.mappings, address);
    if (mapping)
        unwinder.calls[unwinder.call_count++] = (struct stack_call){mapping, address};
    /* For want of a register, libdw ends without an error too. */
    return has_ended &&
           (!unwinder.is_of_sleeper || call_is_outermost(unwinder.calls[unwinder.call_count - 1]));
}

/* A sleeper's unwinding stops at the first function that uses the frame pointer, unless one that it
 * called has saved that. If none has, the register still holds it. */
static bool unwind(void)
{
    unwinder.frame_pointer = 0;
    const bool is_whole = unwind_once();
    if (is_whole || !unwinder.is_of_sleeper || unwinder.ran_off_copy || !unwinder.call_count)
        return is_whole;
    const size_t offset = unwinder.last_call_sp - unwinder.state->registers[USER_SP];
    const struct stack_copy rest = {unwinder.last_call_sp, unwinder.state->stack + offset,
                                    unwinder.stack_size - offset};
    unwinder.frame_pointer =
        frame_pointer_find(unwinder.calls[unwinder.call_count - 1], rest, unwinder.mappings);
    return unwinder.frame_pointer && unwind_once();
}

/* Drops a frame that does not fit. */
static void push(struct os_sample *sample, struct os_stack_frame frame)
{
    if (sample->frame_count < OS_STACK_MAX_DEPTH)
        sample->frames[sample->frame_count++] = frame;
}

static uint32_t name_function(const char *symbol)
{
    int status;
    char *plain =
        symbol && strncmp(symbol, "_Z", 2) == 0 ? demangle(symbol, NULL, NULL, &status) : NULL;
    /* Without a version, as in "read@@GLIBC_2.2.5". */
    if (symbol && !plain)
        plain = text_format("%.*s", (int)strcspn(symbol, "@"), symbol);
    const uint32_t name = visitor->name_id(plain);
    free(plain);
    return name;
}

static const char *name_of_inlined(Dwarf_Die *scope)
{
    Dwarf_Attribute attribute;
    const char *linked =
        dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
    return linked ? linked : dwarf_diename(scope);
}

static Dwarf_Word number_of(Dwarf_Die *scope, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(scope, name, &attribute), &number) == 0 ? number : 0;
}

/* Pushes the functions that are inlined there, and moves `frame` to the outermost's call. */
static void push_inlined(struct os_sample *sample, Dwfl_Module *module, uint64_t dwfl_address,
                         struct os_stack_frame *frame)
{
    Dwarf_Addr bias;
    Dwarf_Files *files;
    Dwarf_Die *unit = dwfl_module_addrdie(module, dwfl_address, &bias);
    if (!unit || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    /* dwarf_getscopes() leads to where a function was written, the other to where it is used. */
    Dwarf_Die *written = NULL;
    Dwarf_Die *scopes = NULL;
    const int count = dwarf_getscopes(unit, dwfl_address - bias, &written) > 0
                          ? dwarf_getscopes_die(written, &scopes)
                          : 0;
    for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        frame->function = name_function(name_of_inlined(&scopes[i]));
        push(sample, *frame);
        frame->file = visitor->name_id(
            dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL));
        frame->line = (uint32_t)number_of(&scopes[i], DW_AT_call_line);
    }
    free(scopes);
    free(written);
}

static void look_up(struct os_sample *sample, struct image *image, uint64_t dwfl_address)
{
    struct os_stack_frame frame = {.module = visitor->name_id(image->path)};
    Dwfl_Line *line = dwfl_module_getsrc(image->module, dwfl_address);
    int number = 0;
    frame.file =
        visitor->name_id(line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL);
    frame.line = (uint32_t)number;
    push_inlined(sample, image->module, dwfl_address, &frame);

    frame.function = name_function(image_function_at(image, dwfl_address));
    if (!frame.function)
        frame.function = visitor->name_id(
            PATH_OF("%s+0x%" PRIx64, basename(image->path), dwfl_address - image->bias));
    push(sample, frame);
}

static const struct named_address *frames_at(struct image *image, uint64_t dwfl_address)
{
    struct named_address *known = map_find(&named_addresses, NULL, dwfl_address);
    if (known)
        return known;
    if (map_count(&named_addresses) == MAX_NAMED_ADDRESSES)
        map_clear(&named_addresses);
    struct os_sample found = {0};
    look_up(&found, image, dwfl_address);
    known = allocated(map_get(&named_addresses, NULL, dwfl_address,
                              sizeof *known + found.frame_count * sizeof *found.frames));
    known->count = found.frame_count;
    memcpy(known->frames, found.frames, found.frame_count * sizeof *found.frames);
    return known;
}

/* A frame that stands for no code in particular, such as "[kernel]". */
static void push_label(struct os_sample *sample, const char *label)
{
    push(sample, (struct os_stack_frame){.function = visitor->name_id(label)});
}

static void push_call(struct os_sample *sample, struct stack_call call)
{
    const struct code_mapping *mapping = call.mapping;
    if (!mapping) {
        push_label(sample, "[unknown]");
    } else if (!mapping->image) {
        push_label(sample, "[generated code]");
    } else if (!mapping->dwfl_offset) {
        push(sample, (struct os_stack_frame){.function = visitor->name_id("[unreadable file]"),
                                             .module = visitor->name_id(mapping->image->path)});
    } else {
        const struct named_address *known =
            frames_at(mapping->image, call.address + mapping->dwfl_offset);
        for (size_t i = 0; i < known->count; i++)
            push(sample, known->frames[i]);
    }
}

static void name_stack(const struct kernel_record *record, const code_mappings *mappings,
                       struct os_sample *sample)
{
    const size_t fixed_size = sizeof(struct sample_head) + sizeof(struct user_state);
    unwinder.is_of_sleeper = record->header.type == RECORD_OF_SLEEPER;
    if (!unwinder.is_of_sleeper &&
        (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
        push_label(sample, "[kernel]");
    if (record->size < fixed_size)
        return;
    unwinder.mappings = mappings;
    unwinder.state = (const void *)((const struct sample_head *)record->body + 1);
    unwinder.stack_size = record->size - fixed_size;
    const bool is_whole = unwind();
    for (size_t i = 0; i < unwinder.call_count; i++)
        push_call(sample, unwinder.calls[i]);
    if (sample->frame_count == OS_STACK_MAX_DEPTH)
        sample->frame_count--;
    else if (is_whole)
        return;
    push_label(sample, "[callers unknown]");
}

void frames_find(const struct kernel_record *record, const code_mappings *mappings,
                 struct os_sample *sample)
{
    const uint64_t address = ((const struct sample_head *)record->body)->address;
    sample->frame_count = 0;
    if (record->probe == PROBE_STACKS) {
        name_stack(record, mappings, sample);
    } else {
        push_call(sample, (struct stack_call){mapping_at(mappings, address), address});
        sample->frame_count = 1;
    }
}

const char *frames_open(const struct os_system_visitor *receiver)
{
    static const Dwfl_Thread_Callbacks callbacks = {.next_thread = next_thread,
                                                    .memory_read = read_word,
                                                    .set_initial_registers = set_registers};
    visitor = receiver;
    unwinder.session = images_open();
    unwinder.own_file = os_descriptor_open("/proc/self/exe");
    unwinder.own_elf = elf_begin(unwinder.own_file, ELF_C_READ, NULL);
    const bool is_attached =
        dwfl_attach_state(unwinder.session, unwinder.own_elf, 1, &callbacks, &unwinder);
    return is_attached ? NULL : dwfl_errmsg(-1);
}

void frames_close(void)
{
    map_clear(&named_addresses);
    images_close();
    elf_end(unwinder.own_elf);
    os_descriptor_close(unwinder.own_file);
}
