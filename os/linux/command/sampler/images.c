/* Opens a file as soon as it is mapped, so that it may be deleted or rebuilt while it runs.
 * Separate debug files are sought by build id, on this machine only. */
#include "os/linux/command/sampler/images.h"

#include "base/text.h"
#include "os/command/files.h"

#include <dwarf.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

/* Above every address of a process. */
#define FIRST_DWFL_ADDRESS (UINT64_C(1) << 62)
#define ADDRESSES_PER_IMAGE (UINT64_C(1) << 40)

enum { MAX_OPEN_IMAGES = 4096 };

struct function_symbol {
    uint64_t dwfl_address;
    uint64_t size;
    const char *name;
};

static Dwfl *session;
static struct map images;

static int hand_over_elf(Dwfl_Module *module, void **image, const char *name, Dwarf_Addr base,
                         char **path, Elf **elf)
{
    (void)module, (void)name, (void)base, (void)path;
    *elf = ((struct image *)*image)->elf;
    return -1;
}

Dwfl *images_open(void)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = hand_over_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    /* Else libdw would ask a server, in the middle of the recording. The program has its copy. */
    unsetenv("DEBUGINFOD_URLS");
    session = allocated(dwfl_begin(&callbacks));
    return session;
}

void images_close(void)
{
    dwfl_end(session);
    for (MAP_EACH(image, image, &images)) {
        os_descriptor_close(image->file);
        free(image->functions.items);
        free(image->bytes);
        free(image->path);
    }
    map_clear(&images);
}

static void report_image(struct image *image)
{
    if (elf_kind(image->elf) != ELF_K_ELF) {
        elf_end(image->elf);
        return;
    }
    const uint64_t base = FIRST_DWFL_ADDRESS + map_count(&images) * ADDRESSES_PER_IMAGE;
    dwfl_report_begin_add(session);
    Dwfl_Module *module =
        allocated(dwfl_report_module(session, image->path, base, base + ADDRESSES_PER_IMAGE / 2));
    dwfl_report_end(session, NULL, NULL);
    void **context;
    dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = image;
    if (dwfl_module_getelf(module, &image->bias))
        image->module = module;
}

/* Every 64-bit process has the vDSO that this one has. */
static Elf *open_vdso(struct image *image)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    const size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    image->bytes = memcpy(allocated(malloc(size)), header, size);
    return elf_memory(image->bytes, size);
}

static struct image *image_of(const struct mapped_file *file)
{
    struct stat status = {0};
    const bool is_there =
        stat(file->path, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == file->inode;
    char *version =
        text_format("%ju %jd.%ld %s", (uintmax_t)file->generation, (intmax_t)status.st_mtim.tv_sec,
                    status.st_mtim.tv_nsec, file->path);
    struct image *image = allocated(map_get_named(&images, file->inode, version, sizeof *image));
    free(version);
    if (image->path)
        return image;
    image->path = text_format("%s", file->path);
    image->file =
        is_there && map_count(&images) <= MAX_OPEN_IMAGES ? os_descriptor_open(file->path) : -1;
    /* Read, not mapped: a file that is cut short would end us with SIGBUS. */
    if (image->file >= 0)
        image->elf = elf_begin(image->file, ELF_C_READ, NULL);
    else if (strcmp(file->path, "[vdso]") == 0 && file->start > UINT32_MAX)
        image->elf = open_vdso(image);
    report_image(image);
    return image;
}

static uint64_t dwfl_offset_of(const struct image *image, const struct mapped_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; image->module && gelf_getphdr(image->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
            segment.p_offset < file->offset + file->size &&
            file->offset < segment.p_offset + segment.p_filesz)
            return image->bias + segment.p_vaddr - segment.p_offset + file->offset - file->start;
    }
    return 0;
}

void code_mappings_add(code_mappings *mappings, const struct mapped_file *file)
{
    struct code_mapping added = {.start = file->start, .end = file->start + file->size};
    if (strcmp(file->path, "//anon") != 0) {
        added.image = image_of(file);
        added.dwfl_offset = dwfl_offset_of(added.image, file);
    }
    /* The kernel does not tell of unmapping, so a mapping goes when another covers it. */
    size_t kept = 0;
    for (size_t i = 0; i < mappings->count; i++) {
        const struct code_mapping old = mappings->items[i];
        if (old.start < added.start || old.end > added.end)
            mappings->items[kept++] = old;
    }
    mappings->count = kept;
    ARRAY_APPEND(*mappings, added);
}

static const struct code_mapping *find(const code_mappings *mappings, uint64_t value,
                                       bool is_dwfl_address)
{
    for (size_t i = mappings->count; i-- > 0;) {
        const struct code_mapping *mapping = &mappings->items[i];
        const uint64_t address = is_dwfl_address ? value - mapping->dwfl_offset : value;
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    }
    return NULL;
}

const struct code_mapping *mapping_at(const code_mappings *mappings, uint64_t address)
{
    return find(mappings, address, false);
}

const struct code_mapping *mapping_at_dwfl_address(const code_mappings *mappings,
                                                   uint64_t dwfl_address)
{
    return find(mappings, dwfl_address, true);
}

/* What to add to an address in the process, for the one that the file itself gives it. */
static uint64_t offset_to_file_address(const struct code_mapping *mapping)
{
    return mapping->dwfl_offset - mapping->image->bias;
}

bool code_read(const struct code_mapping *mapping, uint64_t address, void *bytes, size_t size)
{
    const uint64_t wanted = address + offset_to_file_address(mapping);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(mapping->image->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && wanted - segment.p_vaddr < segment.p_filesz)
            return pread(mapping->image->file, bytes, size,
                         (off_t)(segment.p_offset + wanted - segment.p_vaddr)) == (ssize_t)size;
    return false;
}

uint64_t code_function_start(const struct code_mapping *mapping, uint64_t address)
{
    /* After this and two more words come sorted pairs: a function, and its entry in the table. */
    static const uint8_t usual_start[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                          DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum { HEAD_WORDS = 3 };
    struct image *image = mapping->image;
    GElf_Phdr segment = {0};
    for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
        if (!gelf_getphdr(image->elf, i, &segment))
            return 0;
    if (!image->unwind_index)
        image->unwind_index = elf_getdata_rawchunk(image->elf, (int64_t)segment.p_offset,
                                                   segment.p_filesz, ELF_T_SWORD);
    const Elf_Data *index = image->unwind_index;
    if (!index || index->d_size < HEAD_WORDS * sizeof(int32_t) ||
        memcmp(index->d_buf, usual_start, sizeof usual_start) != 0)
        return 0;
    const int32_t *pairs = (const int32_t *)index->d_buf + HEAD_WORDS;
    const uint64_t base = segment.p_vaddr - offset_to_file_address(mapping);
    size_t after = 0;
    for (size_t end = (index->d_size / sizeof *pairs - HEAD_WORDS) / 2; after < end;) {
        const size_t middle = (after + end) / 2;
        if (base + (uint64_t)(int64_t)pairs[2 * middle] <= address)
            after = middle + 1;
        else
            end = middle;
    }
    return after ? base + (uint64_t)(int64_t)pairs[2 * (after - 1)] : 0;
}

/* Of several names for one function, the shortest comes last, and is the one that is found. */
static int compare_functions(const void *left, const void *right)
{
    const struct function_symbol *a = left;
    const struct function_symbol *b = right;
    return a->dwfl_address != b->dwfl_address
               ? COMPARE(a->dwfl_address, b->dwfl_address)
               : COMPARE(strcspn(b->name, "@"), strcspn(a->name, "@"));
}

/* libdw's own lookup walks the whole table each time, which a large program cannot afford. */
static void read_functions(struct image *image)
{
    image->has_functions = true;
    const int count = dwfl_module_getsymtab(image->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr dwfl_address;
        const char *name =
            dwfl_module_getsym_info(image->module, i, &symbol, &dwfl_address, NULL, NULL, NULL);
        if (name && symbol.st_size && symbol.st_shndx != SHN_UNDEF &&
            (GELF_ST_TYPE(symbol.st_info) == STT_FUNC ||
             GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC))
            ARRAY_APPEND(image->functions,
                         ((struct function_symbol){dwfl_address, symbol.st_size, name}));
    }
    array_sort(&image->functions, compare_functions);
}

const char *image_function_at(struct image *image, uint64_t dwfl_address)
{
    if (!image->has_functions)
        read_functions(image);
    size_t after = 0;
    for (size_t end = image->functions.count; after < end;) {
        const size_t middle = (after + end) / 2;
        if (image->functions.items[middle].dwfl_address <= dwfl_address)
            after = middle + 1;
        else
            end = middle;
    }
    const struct function_symbol *function = after ? &image->functions.items[after - 1] : NULL;
    return function && dwfl_address - function->dwfl_address < function->size ? function->name
                                                                              : NULL;
}
