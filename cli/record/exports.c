/* Reads and edits the dynamic symbols of libraries. */
#include "cli/record/exports.h"

#include "cli/common/base.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct command {
    const char *name;
    size_t offset, size; /* of its entry in the file */
};

struct commands {
    ARRAY(struct command) all;
};

static int compare_names(const void *one, const void *other)
{
    return strcmp(((const struct command *)one)->name, ((const struct command *)other)->name);
}

/* Sorted. The names last as long as `elf`, which may be NULL. */
static struct commands commands_of(Elf *elf)
{
    struct commands commands = {0};
    GElf_Shdr table;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &table) || table.sh_type != SHT_DYNSYM)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        const size_t size = gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
        for (size_t i = 0; gelf_getsym(data, (int)i, &symbol); i++) {
            const char *name = elf_strptr(elf, table.sh_link, symbol.st_name);
            if (name && strncmp(name, "gl", 2) == 0 && symbol.st_shndx != SHN_UNDEF)
                ARRAY_APPEND(commands.all,
                             ((struct command){name, (size_t)table.sh_offset + i * size, size}));
        }
    }
    if (commands.all.count)
        qsort(commands.all.items, commands.all.count, sizeof(struct command), compare_names);
    return commands;
}

void exports_trim(char *relay, size_t size, const char *path)
{
    elf_version(EV_CURRENT);
    const int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    Elf *vendor = elf_begin(file, ELF_C_READ, NULL), *copy = elf_memory(relay, size);
    const struct commands wanted = commands_of(vendor), offered = commands_of(copy);
    for (size_t i = 0; i < offered.all.count; i++) {
        const struct command *each = &offered.all.items[i];
        if (wanted.all.count &&
            bsearch(each, wanted.all.items, wanted.all.count, sizeof *each, compare_names))
            continue;
        /* The name's offset comes first in both classes, and the rest makes it undefined. */
        memset(relay + each->offset + sizeof(Elf32_Word), 0, each->size - sizeof(Elf32_Word));
    }
    free(offered.all.items);
    free(wanted.all.items);
    elf_end(copy);
    elf_end(vendor);
    if (file >= 0)
        close(file);
}
