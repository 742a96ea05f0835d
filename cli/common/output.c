/* Decides whether an output is a draft or a stream, and explains what goes wrong with it. */
#include "cli/common/output.h"

#include "cli/common/messages.h"
#include "os/command/files.h"
#include "os/command/output_files.h"

#include <errno.h>
#include <zlib.h>

static bool refuse(const char *path, int error)
{
    if (error == EEXIST)
        say("%s exists; -f replaces it", path);
    else
        say("cannot write %s: %s", strcmp(path, "-") == 0 ? "to standard output" : path,
            strerror(error));
    return false;
}

bool output_is_stream(const char *path)
{
    const enum os_file_kind kind = os_path_status(path).kind;
    return strcmp(path, "-") == 0 || kind == OS_PIPE || kind == OS_DEVICE;
}

bool output_is_same_file(const char *path, const char *input_path)
{
    return os_is_same_file(strcmp(path, "-") == 0 ? os_stream_status(stdout) : os_path_status(path),
                           os_path_status(input_path));
}

bool output_is_named_for(const char *path, const char *command, const char *ending)
{
    static const char *const endings[] = {".gpuz", ".pftrace", ".json", ".jsonl", ".gz", ".html"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (ends_with(path, endings[i]) && strcmp(endings[i], ending) != 0) {
            say("%s writes a %s file, not %s; convert and report make the other formats from a "
                "trace",
                command, ending, path);
            return false;
        }
    }
    return true;
}

bool output_check(const char *path, bool may_replace)
{
    if (ends_with(path, "/") || os_path_status(path).kind == OS_FOLDER)
        return refuse(path, EISDIR);
    if (os_name_is_taken(path))
        return may_replace || refuse(path, EEXIST);
    return errno == ENOENT || refuse(path, errno);
}

bool output_open(struct output *output, const char *path, bool may_replace)
{
    *output = (struct output){
        .path = path, .is_draft = !output_is_stream(path), .may_replace = may_replace};
    os_size_limit_as_error();
    if (!output->is_draft)
        output->file = strcmp(path, "-") == 0 ? stdout : os_open(path, "w");
    else if (output_check(path, may_replace))
        output->file = os_draft_open(path);
    else
        return false;
    return output->file || refuse(path, errno);
}

void output_gzip(struct output *output)
{
    const int descriptor = os_output_descriptor(output->file);
    if (descriptor < 0)
        output->error = errno;
    else
        output->gzip = allocated(gzdopen(descriptor, "w3"));
}

void output_write(struct output *output, const void *bytes, size_t size)
{
    output->size += size;
    if (!output->error && !(output->gzip ? gzfwrite(bytes, 1, size, output->gzip) == size
                                         : os_output_write(output->file, bytes, size)))
        output->error = errno;
}

static void output_close(struct output *output)
{
    if (output->gzip && gzclose(output->gzip) != Z_OK && !output->error)
        output->error = errno;
    if (fclose(output->file) != 0 && !output->error)
        output->error = errno;
}

bool output_commit(struct output *output)
{
    output_close(output);
    if (!output->error && output->is_draft && !os_draft_publish(output->may_replace))
        output->error = errno;
    os_draft_remove();
    return !output->error || refuse(output->path, output->error);
}

void output_discard(struct output *output)
{
    output_close(output);
    os_draft_remove();
}
