/* Keeps each frame once, so that an address is looked up once. */
#include "trace/catalog/stacks.h"

#include "trace/catalog/names.h"
#include "trace/catalog/symbols.h"

#include <inttypes.h>
#include <stdio.h>

struct kept_frame {
    struct map_entry entry; /* by module and address, or by a hash of all its fields */
    struct trace_stack_frame frame;
    char texts[]; /* its function and its file */
};

static uint32_t function_index(struct stacks *stacks, const struct trace_stack_frame *frame)
{
    const struct map_entry *function = map_get_named(&stacks->functions, text_hash(frame->module),
                                                     frame->function, sizeof *function);
    return check_memory(stacks->errors, function) ? function->index : 0;
}

static char *valid_copy(const char *text)
{
    return text_copy(fields_of(text, strlen(text)), &(bool){false});
}

/* Adds a frame. Its function and file, which may come from any ELF file, are made valid UTF-8. */
static const struct trace_stack_frame *keep(struct stacks *stacks, const void *owner, uint64_t key,
                                            struct trace_stack_frame frame)
{
    char address[sizeof "0x" + 16];
    snprintf(address, sizeof address, "0x%" PRIx64, frame.address);
    char *function = valid_copy(frame.function ? frame.function : address);
    char *file = valid_copy(frame.file);

    struct kept_frame *kept = NULL;
    if (check_memory(stacks->errors, function && file))
        kept = map_get_or_fail(&stacks->frames, owner, key,
                               sizeof *kept + strlen(function) + strlen(file) + 2, stacks->errors);
    if (kept) {
        const size_t function_size = strlen(function) + 1;
        frame.index = kept->entry.index;
        frame.function = memcpy(kept->texts, function, function_size);
        frame.file = memcpy(kept->texts + function_size, file, strlen(file) + 1);
        frame.function_index = function_index(stacks, &frame);
        kept->frame = frame;
    }
    free(function);
    free(file);
    return kept ? &kept->frame : NULL;
}

const struct trace_stack_frame *stack_frame_named(struct stacks *stacks,
                                                  struct trace_stack_frame frame)
{
    const uint64_t words[] = {(uintptr_t)frame.function,
                              frame.module[0] ? (uintptr_t)frame.module : 0,
                              frame.file[0] ? (uintptr_t)frame.file : 0, frame.line, frame.address};
    const uint64_t key = hash_bytes(0, words, sizeof words);
    const struct kept_frame *kept = map_find(&stacks->frames, NULL, key);
    return kept ? &kept->frame : keep(stacks, NULL, key, frame);
}

static const struct loaded_module *module_at(const struct source *source, uint64_t ticks,
                                             uint64_t address)
{
    const struct loaded_module *found = NULL;
    for (size_t i = 0; i < source->modules.count; i++) {
        const struct loaded_module *module = &source->modules.items[i];
        if (address - module->record.start < module->record.size &&
            (!found || module->ticks <= ticks))
            found = module;
    }
    return found;
}

const struct trace_stack_frame *stack_frame_at(struct stacks *stacks, const struct source *source,
                                               uint64_t ticks, uint64_t address,
                                               bool is_return_address)
{
    /* A return address is already past the call, perhaps in the next line or function. */
    const uint64_t inside = address - is_return_address;
    const struct loaded_module *module = module_at(source, ticks, inside);
    struct trace_stack_frame frame = {.module = "", .file = "", .address = address};
    if (!module)
        return stack_frame_named(stacks, frame);
    const uint64_t key = address << 1 | is_return_address;
    const struct kept_frame *kept = map_find(&stacks->frames, module, key);
    if (kept)
        return &kept->frame;

    frame.module = name_text(source, module->record.path, "");
    const struct code_location symbol =
        symbol_at(&stacks->symbol_files, stacks->errors, frame.module,
                  name_text(source, module->record.build_id, ""), inside - module->record.bias);
    frame.function = symbol.function;
    frame.file = symbol.file;
    frame.line = symbol.line;
    const struct trace_stack_frame *added = keep(stacks, module, key, frame);
    free(symbol.function);
    return added;
}

void stacks_free(struct stacks *stacks)
{
    map_clear(&stacks->frames);
    map_clear(&stacks->functions);
    symbol_files_free(&stacks->symbol_files);
}
