/* Keeps each frame once, so that an address is looked up once. */
#include "trace/stacks.h"

#include "format/hash.h"
#include "trace/names.h"
#include "trace/symbols.h"

#include <inttypes.h>
#include <stdio.h>

struct kept_frame {
    struct map_entry entry; /* by module and address, or by a hash of all its fields */
    struct trace_stack_frame frame;
    char texts[]; /* its function and its file */
};

struct function {
    struct map_entry entry; /* by the texts of its name and module */
    uint32_t index;
};

void module_define(struct trace *trace, struct source *source, struct record *record)
{
    struct fields *in = &record->fields;
    struct module module = {.start = get_uint(in), .ticks = record->ticks};
    module.size = get_uint(in);
    module.bias = get_uint(in);
    module.path = get_uint(in);
    module.build_id = get_uint(in);
    if (!in->overrun &&
        check_limit(&trace->report, source->modules.count, MAX_MODULES, "modules in a process"))
        check_memory(&trace->report, array_push(&source->modules, module));
}

static uint32_t function_index(struct trace *trace, const struct trace_stack_frame *frame)
{
    const size_t count = map_count(&trace->functions);
    struct function *function =
        map_get(&trace->functions, NULL,
                hash_word(text_hash(frame->function) + 1, hash_word(text_hash(frame->module), 0)),
                sizeof *function, &trace->report);
    if (function && map_count(&trace->functions) > count)
        function->index = (uint32_t)count;
    return function ? function->index : 0;
}

static char *valid_copy(const char *text)
{
    const uint8_t *bytes = (const uint8_t *)text;
    bool was_repaired = false;
    return text_copy((struct fields){bytes, bytes + strlen(text), false}, &was_repaired);
}

/* Copies the function and the file, which may come from any ELF file. */
static const struct trace_stack_frame *keep(struct trace *trace, const void *owner, uint64_t key,
                                            struct trace_stack_frame frame)
{
    char address[sizeof "0x" + 16];
    snprintf(address, sizeof address, "0x%" PRIx64, frame.address);
    char *function = valid_copy(frame.function ? frame.function : address);
    char *file = valid_copy(frame.file);
    frame.index = (uint32_t)map_count(&trace->stack_frames);
    struct kept_frame *kept = NULL;
    if (check_memory(&trace->report, function && file))
        kept = map_get(&trace->stack_frames, owner, key,
                       sizeof *kept + strlen(function) + strlen(file) + 2, &trace->report);
    if (kept) {
        char *kept_file = stpcpy(kept->texts, function) + 1;
        stpcpy(kept_file, file);
        frame.function = kept->texts;
        frame.file = kept_file;
        frame.function_index = function_index(trace, &frame);
        kept->frame = frame;
    }
    free(function);
    free(file);
    return kept ? &kept->frame : NULL;
}

const struct trace_stack_frame *frame_named(struct trace *trace, struct trace_stack_frame frame)
{
    const uint64_t words[] = {(uintptr_t)frame.function,
                              frame.module[0] ? (uintptr_t)frame.module : 0,
                              frame.file[0] ? (uintptr_t)frame.file : 0, frame.line, frame.address};
    const uint64_t key = hash_bytes(0, words, sizeof words);
    const struct kept_frame *kept = map_find(&trace->stack_frames, NULL, key);
    return kept ? &kept->frame : keep(trace, NULL, key, frame);
}

static const struct module *module_at(const struct source *source, uint64_t ticks, uint64_t address)
{
    const struct module *found = NULL;
    for (size_t i = 0; i < source->modules.count; i++) {
        const struct module *module = &source->modules.items[i];
        if (address - module->start < module->size && (!found || module->ticks <= ticks))
            found = module;
    }
    return found;
}

const struct trace_stack_frame *frame_at(struct trace *trace, const struct source *source,
                                         uint64_t ticks, uint64_t address, bool is_return_address)
{
    /* A return address is already past the call, perhaps in the next line or function. */
    const uint64_t inside = address - is_return_address;
    const struct module *module = module_at(source, ticks, inside);
    struct trace_stack_frame frame = {.module = "", .file = "", .address = address};
    if (!module)
        return frame_named(trace, frame);
    const uint64_t key = address << 1 | is_return_address;
    const struct kept_frame *kept = map_find(&trace->stack_frames, module, key);
    if (kept)
        return &kept->frame;

    frame.module = name_text(trace, source, module->path, "");
    const struct symbol symbol = symbol_at(
        trace, frame.module, name_text(trace, source, module->build_id, ""), inside - module->bias);
    frame.function = symbol.function;
    frame.file = symbol.file;
    frame.line = symbol.line;
    const struct trace_stack_frame *added = keep(trace, module, key, frame);
    free(symbol.function);
    return added;
}
