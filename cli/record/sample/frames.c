/* Names the calls of a stack with libdw, once for each place. */
#include "cli/record/sample/frames.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MAX_KNOWN_PLACES = 1 << 18 };

/* The C++ ABI's, which no C header declares. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

struct known_place {
    struct map_entry entry; /* by place */
    size_t count;
    struct frame frames[];
};

static void push(struct frames *frames, struct frame frame)
{
    if (frames->count < STACK_MAX_DEPTH)
        frames->items[frames->count++] = frame;
}

static uint32_t name_function(struct part *part, const char *symbol)
{
    int status;
    char *plain =
        symbol && strncmp(symbol, "_Z", 2) == 0 ? demangle(symbol, NULL, NULL, &status) : NULL;
    /* Without a version, as in "read@@GLIBC_2.2.5". */
    if (symbol && !plain)
        plain = text_format("%.*s", (int)strcspn(symbol, "@"), symbol);
    const uint32_t name = part_name(part, plain);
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

/* Pushes the functions that are inlined at `place`, and moves `frame` to the outermost's call. */
static void push_inlined(struct frames *frames, struct part *part, Dwfl_Module *module,
                         uint64_t place, struct frame *frame)
{
    Dwarf_Addr bias;
    Dwarf_Files *files;
    Dwarf_Die *unit = dwfl_module_addrdie(module, place, &bias);
    if (!unit || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    /* The first call leads on to where a function was written, the second to where it was used. */
    Dwarf_Die *written = NULL;
    Dwarf_Die *scopes = NULL;
    const int count = dwarf_getscopes(unit, place - bias, &written) > 0
                          ? dwarf_getscopes_die(written, &scopes)
                          : 0;
    for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        frame->function = name_function(part, name_of_inlined(&scopes[i]));
        push(frames, *frame);
        frame->file = part_name(
            part, dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL));
        frame->line = (uint32_t)number_of(&scopes[i], DW_AT_call_line);
    }
    free(scopes);
    free(written);
}

static void look_up(struct frames *frames, struct part *part, struct image *image, uint64_t place)
{
    struct frame frame = {.module = part_name(part, image->path)};
    Dwfl_Line *line = dwfl_module_getsrc(image->module, place);
    int number = 0;
    frame.file =
        part_name(part, line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL);
    frame.line = (uint32_t)number;
    push_inlined(frames, part, image->module, place, &frame);

    frame.function = name_function(part, image_function_at(image, place));
    if (!frame.function) {
        char *offset = text_format("%s+0x%" PRIx64, basename(image->path), place - image->bias);
        frame.function = part_name(part, offset);
        free(offset);
    }
    push(frames, frame);
}

static const struct known_place *know(struct frame_namer *namer, struct image *image,
                                      uint64_t place)
{
    struct known_place *known = map_find(&namer->known, NULL, place);
    if (known)
        return known;
    if (map_count(&namer->known) == MAX_KNOWN_PLACES)
        map_clear(&namer->known);
    struct frames found = {0};
    look_up(&found, namer->part, image, place);
    known = map_at(&namer->known, place, sizeof *known + found.count * sizeof *found.items);
    known->count = found.count;
    memcpy(known->frames, found.items, found.count * sizeof *found.items);
    return known;
}

void frames_add_call(struct frames *frames, struct frame_namer *namer, struct call call)
{
    const struct mapping *mapping = call.mapping;
    if (!mapping) {
        frames_add_label(frames, namer, "[unknown]");
    } else if (!mapping->image) {
        frames_add_label(frames, namer, "[generated code]");
    } else if (!mapping->to_place) {
        push(frames, (struct frame){.function = part_name(namer->part, "[unreadable file]"),
                                    .module = part_name(namer->part, mapping->image->path)});
    } else {
        const struct known_place *known =
            know(namer, mapping->image, call.address + mapping->to_place);
        for (size_t i = 0; i < known->count; i++)
            push(frames, known->frames[i]);
    }
}

void frames_add_label(struct frames *frames, struct frame_namer *namer, const char *label)
{
    push(frames, (struct frame){.function = part_name(namer->part, label)});
}
