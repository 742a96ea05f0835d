/* Walking the dynamic symbols of a loaded module on Linux. */
#include "os/exports.h"

#include "os/linux/dynamic_section.h"
#include "os/stacks.h"

enum { MOST_SYMBOLS = 65536 };

/* Only the hash tables tell how many dynamic symbols there are. GNU's has four words, a filter,
 * buckets, and chains whose last entries are odd. */
static size_t symbol_count(const struct os_module *module)
{
    const uint32_t *table = dynamic_table(module->exports, module->bias, DT_HASH);
    if (table)
        return table[1];
    table = dynamic_table(module->exports, module->bias, DT_GNU_HASH);
    if (!table || table[0] > MOST_SYMBOLS)
        return 0;
    const uint32_t bucket_count = table[0], first_hashed = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    uint32_t last = 0;
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (!last)
        return 0;
    while (!(buckets[bucket_count + last - first_hashed] & 1))
        last++;
    return (size_t)last + 1;
}

void os_exported_arrays(const void *address, size_t least, size_t most,
                        void (*visit)(void *context, struct os_array array), void *context)
{
    struct os_module module;
    if (!os_module_find(address, &module) || !module.exports)
        return;
    const ElfW(Sym) *symbols = dynamic_table(module.exports, module.bias, DT_SYMTAB);
    const char *names = dynamic_table(module.exports, module.bias, DT_STRTAB);
    const size_t count = symbols && names ? symbol_count(&module) : 0;
    for (size_t i = 0; count <= MOST_SYMBOLS && i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[i];
        if (symbol->st_size >= least && symbol->st_size <= most &&
            ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF &&
            symbol->st_shndx < SHN_LORESERVE)
            visit(context, (struct os_array){names + symbol->st_name,
                                             (const void *)(module.bias + symbol->st_value),
                                             symbol->st_size});
    }
}
