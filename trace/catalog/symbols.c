/* Opens each file once. Separate debug files are sought by build id, on this machine only. */
#include "trace/catalog/symbols.h"

#include "os/command/files.h"
#include "trace/catalog/names.h"

#include <elfutils/libdwfl.h>
#include <stdio.h>

/* The C++ ABI's, which no C header declares. */
char *cxx_demangle(const char *name, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

struct symbol_file {
    struct map_entry entry; /* by the texts of its path and build id */
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file is of no use */
};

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

static Dwfl_Module *module_of(struct map *files, struct error_log *errors, const char *path,
                              const char *build_id)
{
    const uint64_t key = hash_bytes(text_hash(path), build_id, strlen(build_id));
    struct symbol_file *file = map_find(files, NULL, key);
    if (!file && map_count(files) < MAX_SYMBOL_FILES) {
        file = map_get_or_fail(files, NULL, key, sizeof *file, errors);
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

struct code_location symbol_at(struct map *files, struct error_log *errors, const char *path,
                               const char *build_id, uint64_t address)
{
    struct code_location symbol = {.file = ""};
    Dwfl_Module *module = module_of(files, errors, path, build_id);
    if (!module)
        return symbol;
    const char *name = dwfl_module_addrname(module, address);
    int status;
    if (name && strncmp(name, "_Z", 2) == 0)
        symbol.function = cxx_demangle(name, NULL, NULL, &status);
    if (name && !symbol.function) {
        symbol.function = strdup(name);
        check_memory(errors, symbol.function);
    }

    Dwarf_Line *line = line_at(module, address);
    int number = 0;
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    if (file && dwarf_lineno(line, &number) == 0) {
        symbol.file = file;
        symbol.line = (uint32_t)number;
    }
    return symbol;
}

void symbol_files_free(struct map *files)
{
    for (MAP_EACH(symbol_file, file, files))
        dwfl_end(file->session);
    map_clear(files);
}
