/* Reading code, finding the array that it came from, and the table of identifiers. */
#include "gpu/vulkan/shaders/code.h"

#include "cpu/settings.h"
#include "format/hash.h"
#include "gpu/shaders.h"
#include "gpu/short_text.h"
#include "os/exports.h"

#define MOST_ADDED_BYTES 256u /* see spirv_is_copy() */

static struct handle_map identifiers = HANDLE_MAP_ON_FIRST_USE(4096);
OS_UNLOCK_IN_CHILD(&identifiers.lock)

struct array_search {
    const void *spirv;
    size_t size;
    struct os_array best;
};

/* Arrays may be equal. The very one that was given wins, then the one that needs the fewest
 * additions, and then the plainest name. */
static bool is_better(const struct array_search *search, struct os_array array)
{
    const struct os_array best = search->best;
    if ((array.bytes == search->spirv) != (best.bytes == search->spirv))
        return array.bytes == search->spirv;
    return array.size != best.size ? array.size > best.size
                                   : strlen(array.name) < strlen(best.name);
}

static void array_try(void *context, struct os_array array)
{
    struct array_search *search = context;
    if (is_better(search, array) &&
        spirv_is_copy(search->spirv, search->size, array.bytes, array.size))
        search->best = array;
}

/* C++ links shaders::blur as _ZN7shaders4blurE. Names with more to them stay as they are. */
static const struct name_entry *symbol_name(const char *symbol)
{
    if (strncmp(symbol, "_ZN", 3) != 0)
        return name_find(symbol);
    struct short_text text = {0};
    for (const char *rest = symbol + 3; strcmp(rest, "E") != 0;) {
        char *word;
        const size_t size = strtoul(rest, &word, 10);
        if (!size || size > strlen(word))
            return name_find(symbol);
        short_text_add(&text, "::", "%.*s", (int)size, word);
        rest = word + size;
    }
    return name_find(text.bytes);
}

/* Looks in the library that holds the code, and for a copy in the one that called. */
static const struct name_entry *array_name(const void *spirv, size_t size, const void *caller)
{
    struct array_search search = {spirv, size, {.name = ""}};
    os_exported_arrays(spirv, size, size, array_try, &search);
    if (!search.best.bytes)
        os_exported_arrays(caller, size > MOST_ADDED_BYTES ? size - MOST_ADDED_BYTES : 0, size,
                           array_try, &search);
    return search.best.bytes ? symbol_name(search.best.name) : NULL;
}

struct code *code_read(struct device *device, const void *spirv, size_t size, const void *caller)
{
    struct code *code = malloc(sizeof *code);
    if (!code) {
        device_note_out_of_memory(device);
        return NULL;
    }
    *code = (struct code){.hash = hash_bytes(0, spirv, size),
                          .summary = spirv_read(spirv, size),
                          .spirv = settings.shaders ? code_keep(spirv, size) : 0,
                          .users = 1};
    if (!spirv_source_name(code->summary))
        code->array = array_name(spirv, size, caller);
    return code;
}

void code_release(struct code *code)
{
    if (code && --code->users == 0) {
        spirv_free(code->summary);
        free(code);
    }
}

void code_note_identifier(struct code *code, const VkShaderModuleIdentifierEXT *identifier)
{
    if (!code || identifier->identifierSize > sizeof identifier->identifier)
        return;
    const uint64_t hash = hash_bytes(0, identifier->identifier, identifier->identifierSize);
    if (code_of_identifier(hash))
        return;
    const struct code *added = handle_map_add(&identifiers, 0, hash, code);
    if (added == code)
        code->users++;
    else if (!added)
        loss_count(LOSS_OUT_OF_MEMORY, 1);
}

const struct code *code_of_identifier(uint64_t hash)
{
    return handle_map_find_if_used(&identifiers, 0, hash);
}
