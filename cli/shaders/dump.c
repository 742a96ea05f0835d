/* A trace may come from anyone, so its texts reach a file's name only as letters, digits and _. */
#include "cli/shaders/dump.h"

#include "cli/common/messages.h"
#include "cli/common/output.h"
#include "os/command/files.h"
#include "os/command/folders.h"
#include "os/command/output_files.h"

#include <ctype.h>
#include <errno.h>

/* Together, well below the 255 bytes that file systems allow. */
enum { MOST_NAME_SIZE = 64, MOST_WORD_SIZE = 40 };

struct safe_word {
    char text[MOST_NAME_SIZE + 1];
};

/* Other characters become one _, or none at either end. */
static struct safe_word safe_word(const char *text, size_t size, size_t most_size)
{
    struct safe_word word = {""};
    size_t used = 0;
    for (size_t i = 0; i < size && text[i] && used < most_size; i++) {
        if ((unsigned char)text[i] < 0x80 && isalnum((unsigned char)text[i]))
            word.text[used++] = text[i];
        else if (used && word.text[used - 1] != '_')
            word.text[used++] = '_';
    }
    word.text[used - (used && word.text[used - 1] == '_')] = '\0';
    return word;
}

static const char *translated(const char *const (*pairs)[2], size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(pairs[i][0], text) == 0)
            return pairs[i][1];
    return NULL;
}

/* As in ".frag.glsl", by which editors and glslang know a file, or ".Pixel_Shader.Assembly.txt". */
static char *ending_of(const struct shader_code_row *code)
{
    static const char *const formats[][2] = {
        {"spirv", "spv"}, {"glsl", "glsl"}, {"opencl_c", "cl"}, {"ptx", "ptx"}};
    static const char *const stages[][2] = {{"vertex", "vert"},
                                            {"tessellation control", "tesc"},
                                            {"tessellation evaluation", "tese"},
                                            {"geometry", "geom"},
                                            {"fragment", "frag"},
                                            {"compute", "comp"}};
    const char *format = translated(formats, COUNT_OF(formats), code->format);
    const char *stage = translated(stages, COUNT_OF(stages), code->part);
    const struct safe_word part = safe_word(stage ? stage : code->part, SIZE_MAX, MOST_WORD_SIZE);
    const struct safe_word other = safe_word(format ? "" : code->format, SIZE_MAX, MOST_WORD_SIZE);
    return text_format("%s%s%s%s.%s", part.text[0] ? "." : "", part.text, other.text[0] ? "." : "",
                       other.text, format ? format : "txt");
}

/* The name, less the id that a made-up one ends with, and then the whole id. */
static char *stem_of(const struct shader_row *row)
{
    const char *space = strrchr(row->name, ' ');
    const bool ends_with_id =
        space && !row->facts->shader.is_named && strstr(row->id, space + 1) == row->id;
    const struct safe_word name =
        safe_word(row->name, ends_with_id ? (size_t)(space - row->name) : SIZE_MAX, MOST_NAME_SIZE);
    const struct safe_word id = safe_word(row->id, SIZE_MAX, MOST_WORD_SIZE);
    return text_format("%s-%s", name.text[0] ? name.text : "shader", id.text);
}

struct taken_name {
    struct map_entry entry; /* in lower case, as some file systems see it */
    unsigned count;
};

/* No stem has a second dash, so a numbered name is never another's. */
static char *path_of(struct map *taken, const char *folder, const char *stem, const char *ending)
{
    char *lower = text_format("%s%s", stem, ending);
    for (char *c = lower; *c; c++)
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);
    struct taken_name *name = map_named(taken, 0, lower, sizeof *name);
    free(lower);
    const char *slash = ends_with(folder, "/") ? "" : "/";
    return name->count++ ? text_format("%s%s%s-%u%s", folder, slash, stem, name->count, ending)
                         : text_format("%s%s%s%s", folder, slash, stem, ending);
}

static void name_files(struct shader_listing *listing, const char *folder)
{
    struct map taken = {0};
    for (ARRAY_EACH(row, listing->shaders)) {
        char *stem = stem_of(row);
        for (size_t i = 0; i < row->codes.count; i++) {
            struct shader_code_row *code = &listing->codes.items[row->codes.first + i];
            char *ending = ending_of(code);
            char *path = path_of(&taken, folder, stem, ending);
            code->file = text_keep(&listing->texts, path);
            free(path);
            free(ending);
        }
        free(stem);
    }
    map_clear(&taken);
}

/* As after an earlier dump of the same shader. */
static bool is_written(const struct shader_code_row *code)
{
    const struct os_status status = os_path_status(code->file);
    size_t size;
    char *bytes = status.kind == OS_REGULAR_FILE && status.size == code->size
                      ? os_file_contents(code->file, &size)
                      : NULL;
    const bool is_same = bytes && size == code->size && memcmp(bytes, code->bytes, size) == 0;
    free(bytes);
    return is_same;
}

static bool may_write(const char *path, const char *trace_path, bool may_replace)
{
    if (output_is_same_file(path, trace_path)) {
        say("%s is the trace itself", path);
        return false;
    }
    return output_check(path, may_replace);
}

/* What had the name goes first, since an output would be written through a link or into a pipe. */
static bool write_code(const struct shader_code_row *code, bool may_replace)
{
    if (may_replace && os_name_is_taken(code->file) && remove(code->file) != 0) {
        say("cannot replace %s: %s", code->file, strerror(errno));
        return false;
    }
    struct output output;
    if (!output_open(&output, code->file, false))
        return false;
    output_write(&output, code->bytes, (size_t)code->size);
    return output_commit(&output);
}

bool shaders_dump(struct shader_listing *listing, const char *folder, const char *trace_path,
                  bool may_replace)
{
    if (os_name_is_taken(folder) && os_path_status(folder).kind != OS_FOLDER) {
        say("--dump is '%s', which is not a folder", folder);
        return false;
    }
    name_files(listing, folder);
    for (ARRAY_EACH(code, listing->codes))
        if (!is_written(code) && !may_write(code->file, trace_path, may_replace))
            return false;
    os_parent_folders_create(PATH_OF("%s/file", folder), false);
    for (ARRAY_EACH(code, listing->codes))
        if (!is_written(code) && !write_code(code, may_replace))
            return false;
    return true;
}
