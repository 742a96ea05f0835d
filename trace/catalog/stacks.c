/* Keeps each frame once, so that an address is looked up once. libdw looks it up in the file that
 * the process had loaded. Separate debug files are sought by build id, on this machine only. */
#include "trace/catalog/stacks.h"

#include "os/command/files.h"
#include "trace/catalog/names.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdio.h>

/* The C++ ABI's, which no C header declares. */
char *cxx_demangle(const char *name, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

struct symbol_file {
    struct map_entry entry; /* by the texts of its path and build id */
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file is of no use */
};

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

static bool has_build_id(Dwfl_Module *module, const char *hex)
{
    const unsigned char *bytes = NULL;
    GElf_Addr address;
    const int size = dwfl_module_build_id(module, &bytes, &address);
    for (int i = 0; i < size; i++, hex += 2) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", bytes[i]);
        if (strncasecmp(hex, digits, 2) != 0)
            return false;
    }
    return *hex == '\0';
}

static void open_file(struct symbol_file *file, const char *path, const char *build_id)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    file->session = path[0] == '/' ? dwfl_begin(&callbacks) : NULL;
    /* The trace names the path, so only a regular file is opened: a device could do anything. */
    const int fd = file->session ? os_descriptor_open(path) : -1;
    if (fd < 0)
        return;
    Dwfl_Module *module = dwfl_report_elf(file->session, path, path, fd, 0, true);
    dwfl_report_end(file->session, NULL, NULL);
    if (!module)
        os_descriptor_close(fd);
    else if (has_build_id(module, build_id))
        file->module = module;
}

/* Opens each file once. NULL if it is gone or has another build id. */
static Dwfl_Module *symbols_of(struct stacks *stacks, const char *path, const char *build_id)
{
    struct map *files = &stacks->symbol_files;
    const uint64_t key = hash_bytes(text_hash(path), build_id, strlen(build_id));
    struct symbol_file *file = map_find(files, NULL, key);
    if (!file && map_count(files) < MAX_SYMBOL_FILES) {
        file = map_get_or_fail(files, NULL, key, sizeof *file, stacks->errors);
        if (file)
            open_file(file, path, build_id);
    }
    return file ? file->module : NULL;
}

/* libdw finds a unit only through .debug_aranges, which clang does not write. */
static Dwarf_Line *line_at(Dwfl_Module *module, uint64_t address)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias);
    if (!unit || dwarf_haspc(unit, address - bias) != 1) {
        unit = dwfl_module_nextcu(module, NULL, &bias);
        while (unit && dwarf_haspc(unit, address - bias) != 1)
            unit = dwfl_module_nextcu(module, unit, &bias);
    }
    return unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
}

/* Sets the frame's file and line, where they are known. */
static void find_line(Dwfl_Module *module, uint64_t address, struct trace_stack_frame *frame)
{
    Dwarf_Line *line = line_at(module, address);
    int number = 0;
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    if (file && dwarf_lineno(line, &number) == 0) {
        frame->file = file;
        frame->line = (uint32_t)number;
    }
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
    Dwfl_Module *symbols =
        symbols_of(stacks, frame.module, name_text(source, module->record.build_id, ""));
    if (!symbols)
        return keep(stacks, module, key, frame);
    find_line(symbols, inside - module->record.bias, &frame);
    const char *name = dwfl_module_addrname(symbols, inside - module->record.bias);
    char *demangled =
        name && strncmp(name, "_Z", 2) == 0 ? cxx_demangle(name, NULL, NULL, &(int){0}) : NULL;
    frame.function = demangled ? demangled : name;
    const struct trace_stack_frame *added = keep(stacks, module, key, frame);
    free(demangled);
    return added;
}

void stacks_free(struct stacks *stacks)
{
    map_clear(&stacks->frames);
    map_clear(&stacks->functions);
    for (MAP_EACH(symbol_file, file, &stacks->symbol_files))
        dwfl_end(file->session);
    map_clear(&stacks->symbol_files);
}
