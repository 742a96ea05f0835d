/* The files of code that the sampled processes map. Each is read once, however many processes map
 * it and wherever: libdw sees them all side by side, in one made-up address space. A `dwfl_address`
 * is an address in that space. */
#ifndef GPUZONE_OS_LINUX_COMMAND_SAMPLER_IMAGES_H
#define GPUZONE_OS_LINUX_COMMAND_SAMPLER_IMAGES_H

#include "base/array.h"
#include "base/map.h"

#include <elfutils/libdwfl.h>

struct image {
    struct map_entry entry; /* by its path and version */
    char *path;
    Dwfl_Module *module; /* NULL if the file is gone, or is no ELF file */
    uint64_t bias;       /* a dwfl_address, less the address that the file itself gives it */
    void *bytes;         /* of the vDSO */
    Elf *elf;
    int file;
    const Elf_Data *unwind_index; /* .eh_frame_hdr; found on first use */
    bool has_functions;
    ARRAY(struct function_symbol) functions; /* by dwfl_address; read on first use */
};

/* Executable memory of a process. */
struct code_mapping {
    uint64_t start;
    uint64_t end;
    struct image *image;  /* NULL: code that was made at run time */
    uint64_t dwfl_offset; /* added to an address; 0 if the image has no module */
};

/* Oldest first. */
typedef ARRAY(struct code_mapping) code_mappings;

/* The body of a PERF_RECORD_MMAP2. */
struct mapped_file {
    uint32_t pid;
    uint32_t tid;
    uint64_t start;
    uint64_t size;
    uint64_t offset;
    uint32_t device[2];
    uint64_t inode;
    uint64_t generation;
    uint32_t protection;
    uint32_t flags;
    char path[];
};

/* Returns the session of libdw that has them all. */
Dwfl *images_open(void);
void images_close(void);

void code_mappings_add(code_mappings *mappings, const struct mapped_file *file);

/* NULL if the address is in no code. */
const struct code_mapping *mapping_at(const code_mappings *mappings, uint64_t address);
const struct code_mapping *mapping_at_dwfl_address(const code_mappings *mappings,
                                                   uint64_t dwfl_address);

/* These two take and give addresses in the process. The first reads from the mapping's file. The
 * second goes by the unwind table, which a stripped file has too, and gives 0 if it cannot tell. */
bool code_read(const struct code_mapping *mapping, uint64_t address, void *bytes, size_t size);
uint64_t code_function_start(const struct code_mapping *mapping, uint64_t address);

/* As the symbol table has it, or NULL. */
const char *image_function_at(struct image *image, uint64_t dwfl_address);

#endif
