/* The hooks that build, compile and link programs. */
#include "gpu/opencl/builds.h"

#include "cpu/thread.h"
#include "format/hash.h"
#include "gpu/opencl/collector.h"
#include "gpu/opencl/programs.h"
#include "gpu/specialization.h"

typedef void(CL_CALLBACK *build_callback)(cl_program program, void *data);

/* Word by word, so that a long list keeps its start. */
static void options_add(struct short_text *text, const char *options)
{
    static const char blanks[] = " \t\r\n";
    while (options && *(options += strspn(options, blanks))) {
        const size_t size = strcspn(options, blanks);
        short_text_add(text, " ", "%.*s", (int)size, options);
        options += size;
    }
}

static void text_replace(char **old, const struct short_text *text)
{
    free(*old);
    *old = text->size ? checked(malloc(text->size + 1)) : NULL;
    if (*old)
        memcpy(*old, text->bytes, text->size + 1);
}

/* With the lock. */
static void build_start(struct opencl_program *program, const char *options)
{
    struct short_text text = {0};
    options_add(&text, program->input_options);
    options_add(&text, options);
    const uint64_t values = specialization_describe(program->module, program->values.items,
                                                    program->values.count, &text);
    text_replace(&program->options, &text);
    program->hash = hash_bytes(hash_word(program->code_hash, values), options ? options : "",
                               options ? strlen(options) : 0);
    program->code.count = program->own_code_count;
    program->described.count = 0;
    program->has_read_binary = false;
    program->start_ns = os_monotonic_ns();
    program->end_ns = 0;
}

/* NULL if the build is bound to fail, and so to leave the program as it is. */
static struct opencl_program *build_begin(cl_program handle, const char *options)
{
    struct opencl_program *program = program_hold(handle);
    programs_lock();
    if (program && program->kernel_count) {
        program_drop(program);
        program = NULL;
    }
    if (program)
        build_start(program, options);
    programs_unlock();
    return program;
}

/* A build with a callback may go on after its call has returned. */
struct build_watch {
    struct opencl_program *program;
    build_callback notify;
    void *data;
};

static void CL_CALLBACK on_built(cl_program handle, void *data)
{
    const struct build_watch watch = *(struct build_watch *)data;
    free(data);
    programs_lock();
    watch.program->end_ns = os_monotonic_ns();
    program_enlist(watch.program, handle);
    program_drop(watch.program);
    programs_unlock();
    watch.notify(handle, watch.data);
}

/* Puts our callback before the program's. The watch is never freed if a driver refuses the call and
 * calls no callback: nothing says that it will not. */
static void build_watch(struct opencl_program *program, build_callback *notify, void **data)
{
    struct build_watch *watch = program && *notify ? checked(malloc(sizeof *watch)) : NULL;
    if (!watch)
        return;
    *watch = (struct build_watch){program, *notify, *data};
    programs_lock();
    program->references++;
    programs_unlock();
    *notify = on_built;
    *data = watch;
}

/* The time of a build cannot be split among its kernels, so its zone points to one only if there is
 * no other. */
static void describe_call(const struct opencl_program *program, cl_program handle)
{
    size_t size;
    char *names = program_ask(handle, CL_PROGRAM_KERNEL_NAMES, &size);
    const struct name_entry *name = names && !strchr(names, ';') ? name_find(names) : NULL;
    free(names);
    if (!name)
        return;
    programs_lock();
    struct shader *shader = program_define_kernel(program, name);
    programs_unlock();
    shader_note_name(shader, name->id);
    shader_describe_call(shader, SHADER_CACHE_UNKNOWN);
}

/* `executable` is the program's handle if it has kernels, and otherwise NULL. */
static void build_end(struct opencl_program *program, bool has_ended, cl_program executable,
                      uint64_t zone)
{
    programs_lock();
    if (program && has_ended)
        program->end_ns = os_monotonic_ns();
    programs_unlock();
    if (program && zone && has_ended && executable)
        describe_call(program, executable);
    thread_zone_end(zone);
    program_release(program);
}

static cl_int hook_clBuildProgram(cl_program handle, cl_uint device_count,
                                  const cl_device_id *devices, const char *options,
                                  build_callback notify, void *data)
{
    static gpuzone_site site = API_SITE("clBuildProgram");
    const uint64_t zone = thread_zone_begin(&site);
    struct opencl_program *program = build_begin(handle, options);
    build_watch(program, &notify, &data);
    const cl_int error =
        driver.clBuildProgram(handle, device_count, devices, options, notify, data);
    build_end(program, !notify, error ? NULL : handle, zone);
    collector_watch_process();
    return error;
}

static cl_int hook_clCompileProgram(cl_program handle, cl_uint device_count,
                                    const cl_device_id *devices, const char *options,
                                    cl_uint header_count, const cl_program *headers,
                                    const char **header_names, build_callback notify, void *data)
{
    static gpuzone_site site = API_SITE("clCompileProgram");
    const uint64_t zone = thread_zone_begin(&site);
    struct opencl_program *program = build_begin(handle, options);
    programs_lock();
    for (cl_uint i = 0; program && headers && i < header_count; i++) {
        const struct opencl_program *header = program_find(headers[i]);
        if (header && header != program) {
            program->hash = hash_word(program->hash, header->code_hash);
            program_add_code(program, header->code.items, header->own_code_count);
        }
    }
    programs_unlock();
    build_watch(program, &notify, &data);
    const cl_int error = driver.clCompileProgram(handle, device_count, devices, options,
                                                 header_count, headers, header_names, notify, data);
    build_end(program, !notify, NULL, zone);
    return error;
}

/* Its build includes the compiles of its inputs. */
static struct opencl_program *link_begin(cl_uint count, const cl_program *inputs,
                                         const char *options)
{
    struct opencl_program *program = program_create();
    if (!program)
        return NULL;
    struct short_text text = {0};
    const char *last_options = "";
    programs_lock();
    for (cl_uint i = 0; inputs && i < count; i++) {
        const struct opencl_program *input = program_find(inputs[i]);
        if (!input)
            continue;
        program->code_hash = hash_word(hash_word(program->code_hash, i + 1), input->hash);
        program->input_ns += program_build_ns(input);
        program_add_code(program, input->code.items, input->code.count);
        if (input->options && strcmp(input->options, last_options) != 0)
            options_add(&text, last_options = input->options);
    }
    program->own_code_count = program->code.count;
    text_replace(&program->input_options, &text);
    build_start(program, options);
    programs_unlock();
    return program;
}

static cl_program hook_clLinkProgram(cl_context context, cl_uint device_count,
                                     const cl_device_id *devices, const char *options,
                                     cl_uint input_count, const cl_program *inputs,
                                     build_callback notify, void *data, cl_int *error)
{
    static gpuzone_site site = API_SITE("clLinkProgram");
    const uint64_t zone = thread_zone_begin(&site);
    struct opencl_program *program = link_begin(input_count, inputs, options);
    build_watch(program, &notify, &data);
    cl_int code = CL_SUCCESS;
    cl_program handle = driver.clLinkProgram(context, device_count, devices, options, input_count,
                                             inputs, notify, data, &code);
    programs_lock();
    program_enlist(program, handle);
    programs_unlock();
    const bool is_library = options && strstr(options, "-create-library");
    build_end(program, !notify, code || is_library ? NULL : handle, zone);
    collector_watch_process();
    if (error)
        *error = code;
    return handle;
}

void hook_builds(cl_icd_dispatch *table)
{
    HOOK(table, clBuildProgram);
    HOOK(table, clCompileProgram);
    HOOK(table, clLinkProgram);
}
