/* Describes shaders as an engine does, so it is linked with the library's objects:
 * `shader_subject once | twice FIRST SECOND | long | too_large`. */
#include "tests/recorder/shader_subject.h"

#include "gpu/shaders.h"

#include <pthread.h>

static void *create_many_times(void *unused)
{
    for (int i = 0; i < CREATIONS_EACH; i++) {
        struct shader *shader = shader_define(
            &(struct shader_description){0x123456789abc0000, GPU_API_VULKAN, "pipeline",
                                         "blur.comp", "compute", .workgroup_size = {8, 4, 1}});
        shader_note_creation(shader, 1000, 7, SHADER_CACHE_MISS);
    }
    return unused;
}

static void describe(size_t code_size)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, create_many_times, NULL) != 0)
        abort();
    create_many_times(NULL);
    pthread_join(thread, NULL);

    uint8_t *code = calloc(1, code_size);
    for (size_t i = 0; code && i < CODE_SIZE; i++)
        code[i] = code_byte(i);
    for (uint64_t i = 1; code && i <= 2; i++) {
        struct shader *shader =
            shader_define(&(struct shader_description){i << 16, GPU_API_OPENGL, .kind = "program"});
        shader_add_code(shader, "fragment", "glsl", code_keep(code, code_size));
        shader_add_statistic(shader, "fragment", "hash", (struct typed_value){.natural = ~i});
        shader_note_name(shader, i == 2 ? name_id("sky") : 0);
    }
    free(code);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_FAILURE;
    describe(strcmp(argv[1], "too_large") == 0 ? CODE_MAX_SIZE + 1 : CODE_SIZE);
    for (int i = 2; i < argc; i++) {
        const gpuzone_options options = {sizeof options, .output_path = argv[i]};
        if (gpuzone_start(&options) != GPUZONE_OK || gpuzone_stop() != GPUZONE_OK)
            return EXIT_FAILURE;
    }
    for (int i = 0; strcmp(argv[1], "long") == 0 && i < LONG_ZONES; i++) {
        GPUZONE_SCOPE("work");
    }
    return EXIT_SUCCESS;
}
