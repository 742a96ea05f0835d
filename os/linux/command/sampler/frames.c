/* Names the calls of a stack with libdw, once for each address. */
#include "os/linux/command/sampler/frames.h"

#include "base/text.h"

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

static void push(struct os_sample *sample, struct os_stack_frame frame)
{
    if (sample->frame_count < OS_STACK_MAX_DEPTH)
        sample->frames[sample->frame_count++] = frame;
}

static uint32_t name_function(const struct os_system_visitor *visitor, const char *symbol)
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
static void push_inlined(struct os_sample *sample, const struct os_system_visitor *visitor,
                         Dwfl_Module *module, uint64_t dwfl_address, struct os_stack_frame *frame)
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
        frame->function = name_function(visitor, name_of_inlined(&scopes[i]));
        push(sample, *frame);
        frame->file = visitor->name_id(
            dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL));
        frame->line = (uint32_t)number_of(&scopes[i], DW_AT_call_line);
    }
    free(scopes);
    free(written);
}

static void look_up(struct os_sample *sample, const struct os_system_visitor *visitor,
                    struct image *image, uint64_t dwfl_address)
{
    struct os_stack_frame frame = {.module = visitor->name_id(image->path)};
    Dwfl_Line *line = dwfl_module_getsrc(image->module, dwfl_address);
    int number = 0;
    frame.file =
        visitor->name_id(line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL);
    frame.line = (uint32_t)number;
    push_inlined(sample, visitor, image->module, dwfl_address, &frame);

    frame.function = name_function(visitor, image_function_at(image, dwfl_address));
    if (!frame.function) {
        char *offset =
            text_format("%s+0x%" PRIx64, basename(image->path), dwfl_address - image->bias);
        frame.function = visitor->name_id(offset);
        free(offset);
    }
    push(sample, frame);
}

static const struct named_address *frames_at(struct frame_namer *namer, struct image *image,
                                             uint64_t dwfl_address)
{
    struct named_address *known = map_find(&namer->known, NULL, dwfl_address);
    if (known)
        return known;
    if (map_count(&namer->known) == MAX_NAMED_ADDRESSES)
        map_clear(&namer->known);
    struct os_sample found = {0};
    look_up(&found, namer->visitor, image, dwfl_address);
    known = allocated(map_get(&namer->known, NULL, dwfl_address,
                              sizeof *known + found.frame_count * sizeof *found.frames));
    known->count = found.frame_count;
    memcpy(known->frames, found.frames, found.frame_count * sizeof *found.frames);
    return known;
}

void frames_add_call(struct os_sample *sample, struct frame_namer *namer, struct stack_call call)
{
    const struct code_mapping *mapping = call.mapping;
    if (!mapping) {
        frames_add_label(sample, namer, "[unknown]");
    } else if (!mapping->image) {
        frames_add_label(sample, namer, "[generated code]");
    } else if (!mapping->dwfl_offset) {
        push(sample,
             (struct os_stack_frame){.function = namer->visitor->name_id("[unreadable file]"),
                                     .module = namer->visitor->name_id(mapping->image->path)});
    } else {
        const struct named_address *known =
            frames_at(namer, mapping->image, call.address + mapping->dwfl_offset);
        for (size_t i = 0; i < known->count; i++)
            push(sample, known->frames[i]);
    }
}

void frames_add_label(struct os_sample *sample, struct frame_namer *namer, const char *label)
{
    push(sample, (struct os_stack_frame){.function = namer->visitor->name_id(label)});
}
