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

/* A build with a callback may go on after its call has returned. */
struct build_watch {
    struct opencl_program *program;
    build_callback notify;
    void *data;
    bool has_notified, has_returned; /* under the lock; the later of the two frees the watch */
};

/* One call that builds, compiles or links. */
struct build_call {
    struct opencl_program *program; /* held; NULL if the call is bound to fail */
    struct opencl_program before;   /* only its last build; owns the options */
    struct build_watch *watch;
};

static struct build_call build_begin(cl_program handle, const char *options)
{
    struct build_call call = {.program = program_hold(handle)};
    programs_lock();
    if (call.program && call.program->kernel_count) {
        program_drop(call.program);
        call.program = NULL;
    }
    if (call.program) {
        call.before = *call.program;
        call.program->options = NULL;
        build_start(call.program, options);
    }
    programs_unlock();
    return call;
}

/* With the lock. The code of the last compile's headers is not brought back. */
static void build_undo(struct build_call *call)
{
    struct opencl_program *program = call->program;
    char *refused_options = program->options;
    program->options = call->before.options;
    call->before.options = refused_options;
    program->hash = call->before.hash;
    program->start_ns = call->before.start_ns;
    program->end_ns = call->before.end_ns;
    program->code.count = program->own_code_count;
    program->described.count = call->before.described.count;
    program->has_read_binary = call->before.has_read_binary;
}

static void CL_CALLBACK on_built(cl_program handle, void *data)
{
    struct build_watch *watch = data;
    programs_lock();
    const struct build_watch copy = *watch;
    watch->has_notified = true;
    watch->program->end_ns = os_monotonic_ns();
    program_enlist(watch->program, handle);
    program_drop(watch->program);
    programs_unlock();
    if (copy.has_returned)
        free(watch);
    copy.notify(handle, copy.data);
}

/* Puts our callback before the program's. */
static void build_watch(struct build_call *call, build_callback *notify, void **data)
{
    call->watch = call->program && *notify ? checked(malloc(sizeof *call->watch)) : NULL;
    if (!call->watch)
        return;
    *call->watch = (struct build_watch){call->program, *notify, .data = *data};
    programs_lock();
    call->program->references++;
    programs_unlock();
    *notify = on_built;
    *data = call->watch;
}

/* With the lock. No callback follows a call that was refused. */
static void watch_note_return(struct build_watch *watch, bool is_refused)
{
    watch->has_returned = true;
    if (is_refused && !watch->has_notified)
        program_drop(watch->program);
    if (is_refused || watch->has_notified)
        free(watch);
}

/* Whether the build never began, as opposed to failing. */
static bool is_refusal(cl_int error)
{
    return error <= CL_INVALID_VALUE || error == CL_COMPILER_NOT_AVAILABLE ||
           error == CL_LINKER_NOT_AVAILABLE;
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
static void build_end(struct build_call *call, cl_int error, bool has_ended, cl_program executable,
                      uint64_t zone)
{
    struct opencl_program *program = call->program;
    programs_lock();
    if (program && is_refusal(error))
        build_undo(call);
    else if (program && has_ended)
        program->end_ns = os_monotonic_ns();
    if (call->watch)
        watch_note_return(call->watch, is_refusal(error));
    programs_unlock();
    free(call->before.options);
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
    struct build_call call = build_begin(handle, options);
    build_watch(&call, &notify, &data);
    const cl_int error =
        driver.clBuildProgram(handle, device_count, devices, options, notify, data);
    build_end(&call, error, !notify, error ? NULL : handle, zone);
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
    struct build_call call = build_begin(handle, options);
    struct opencl_program *program = call.program;
    programs_lock();
    for (cl_uint i = 0; program && headers && i < header_count; i++) {
        const struct opencl_program *header = program_find(headers[i]);
        if (header && header != program) {
            program->hash = hash_word(program->hash, header->code_hash);
            program_add_code(program, header->code.items, header->own_code_count);
        }
    }
    programs_unlock();
    build_watch(&call, &notify, &data);
    const cl_int error = driver.clCompileProgram(handle, device_count, devices, options,
                                                 header_count, headers, header_names, notify, data);
    build_end(&call, error, !notify, NULL, zone);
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
    struct build_call call = {.program = link_begin(input_count, inputs, options)};
    build_watch(&call, &notify, &data);
    cl_int code = CL_SUCCESS;
    cl_program handle = driver.clLinkProgram(context, device_count, devices, options, input_count,
                                             inputs, notify, data, &code);
    programs_lock();
    program_enlist(call.program, handle);
    programs_unlock();
    const bool is_library = options && strstr(options, "-create-library");
    build_end(&call, code, !notify, code || is_library ? NULL : handle, zone);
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
