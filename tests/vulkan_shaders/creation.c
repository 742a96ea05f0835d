/* When, where and how often pipelines were created, and that making them leaves nothing behind. */
#include "tests/vulkan_shaders/kit.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OWN_FEEDBACK = 1, NO_FEEDBACK, IN_THREAD, NO_CACHE };

static void *create_in_thread(void *rig)
{
    struct rig *r = rig;
    rig_tell("other thread", gettid());
    compute_create(r, VK_NULL_HANDLE, compute_info(r, module_of(r, code_plain, NULL), IN_THREAD));
    return NULL;
}

static void feedback_and_threads(struct rig *r)
{
    VkPipelineCache cache = cache_create(r);
    VkShaderModule module = module_of(r, code_plain, NULL);
    struct feedback feedback;
    VkComputePipelineCreateInfo infos[] = {compute_info(r, module, OWN_FEEDBACK),
                                           compute_info(r, module, NO_FEEDBACK)};
    for (int round = 0; round < 2; round++) {
        infos[0].pNext = feedback_request(&feedback, 1);
        VkPipeline made[2];
        RIG_OK(r->vk.CreateComputePipelines(r->device, cache, 2, infos, NULL, made));
        RIG_OWN(r, PIPELINE, made[0]);
        RIG_OWN(r, PIPELINE, made[1]);
        RIG_REQUIRE(infos[0].pNext == &feedback && !feedback.request.pNext && !infos[1].pNext);
        RIG_REQUIRE(feedback.whole.flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT);
        rig_tell(round ? "second ns" : "first ns", (int64_t)feedback.whole.duration);
        rig_tell(round ? "second hit" : "first hit",
                 !!(feedback.whole.flags &
                    VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT));
    }
    compute_create(r, VK_NULL_HANDLE, compute_info(r, module, NO_CACHE));
    pthread_t thread;
    RIG_REQUIRE(!pthread_create(&thread, NULL, create_in_thread, r) && !pthread_join(thread, NULL));
    rig_tell("main thread", gettid());
    kit_close(r);
    CALL(r, DestroyPipelineCache)(r->device, cache, NULL);
}

static yajl_val nth_call(const struct rig_run *run, size_t index)
{
    return timeline_nth(&run->timeline, index, .type = "cpu_zone",
                        .name = "vkCreateComputePipelines");
}

static void check_feedback(const struct rig_run *run)
{
    const int64_t first_ns = rig_note(run, "first ns"), second_hit = rig_note(run, "second hit");
    assert_int_equal(tagged_integer(run, OWN_FEEDBACK, "creation_ns"), first_ns);
    assert_int_equal(tagged_integer(run, OWN_FEEDBACK, "total_creation_ns"),
                     first_ns + rig_note(run, "second ns"));
    /* Of the software drivers, only SwiftShader has a cache. */
    assert_int_equal(rig_note(run, "first hit"), 0);
    assert_true(second_hit || !run->test->swiftshader);
    for (uint32_t tag = OWN_FEEDBACK; tag <= NO_FEEDBACK; tag++) {
        assert_int_equal(tagged_integer(run, tag, "creation_count"), 2);
        assert_int_equal(tagged_integer(run, tag, "cache_miss_count"), 2 - second_hit);
        assert_string_equal(tagged_text(run, tag, "cache"), "miss");
        assert_int_equal(tagged_integer(run, tag, "created_tid"), rig_note(run, "main thread"));
        assert_true(tagged_integer(run, tag, "creation_ns") > 0);
        assert_true(tagged_integer(run, tag, "created_ns") <
                    event_integer(nth_call(run, 0), "end_ns"));
    }
    assert_string_equal(event_string(nth_call(run, 0), "args.cache"), "miss");
    assert_string_equal(event_string(nth_call(run, 1), "args.cache"), second_hit ? "hit" : "miss");

    assert_int_equal(tagged_integer(run, NO_CACHE, "cache_miss_count"), 0);
    assert_null(event_field(nth_call(run, 2), "args.cache"));
    assert_string_equal(event_string(nth_call(run, 2), "args.shader"),
                        tagged_text(run, NO_CACHE, "shader"));
    assert_int_equal(tagged_integer(run, IN_THREAD, "created_tid"), rig_note(run, "other thread"));
    assert_true(tagged_integer(run, IN_THREAD, "created_ns") >
                event_integer(nth_call(run, 2), "start_ns"));
}

enum { THREADS = 8, SHARED_TAGS = 12 };

struct crowd {
    struct rig *r;
    VkShaderModule module;
    pthread_barrier_t start;
};

static void create_and_destroy(struct rig *r, VkShaderModule module, uint32_t tag)
{
    const VkComputePipelineCreateInfo info = compute_info(r, module, tag);
    VkPipeline pipeline;
    RIG_OK(r->vk.CreateComputePipelines(r->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    r->vk.DestroyPipeline(r->device, pipeline, NULL);
}

static void *create_with_the_crowd(void *argument)
{
    struct crowd *crowd = argument;
    struct rig *r = crowd->r;
    for (uint32_t tag = 1; tag <= SHARED_TAGS; tag++) {
        pthread_barrier_wait(&crowd->start);
        create_and_destroy(r, crowd->module, tag);
        VkShaderModule own = module_create(r, code_plain);
        create_and_destroy(r, own, tag);
        r->vk.DestroyShaderModule(r->device, own, NULL);
    }
    return NULL;
}

static void many_threads(struct rig *r)
{
    struct crowd crowd = {r, .module = module_of(r, code_plain, NULL)};
    kit_layout(r);
    pthread_barrier_init(&crowd.start, NULL, THREADS);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        RIG_REQUIRE(!pthread_create(&threads[i], NULL, create_with_the_crowd, &crowd));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    RIG_NAME(r, SHADER_MODULE, crowd.module, "shared");
    kit_close(r);
}

static void check_crowd(const struct rig_run *run)
{
    assert_int_equal(timeline_count(&run->timeline, .type = "shader"), SHARED_TAGS);
    for (uint32_t tag = 1; tag <= SHARED_TAGS; tag++) {
        assert_hint(run, tag, "shared");
        assert_int_equal(tagged_integer(run, tag, "creation_count"), 2 * THREADS);
        assert_int_equal(
            count_of_shader(&run->timeline, "shader_code", shader_tagged(&run->timeline, tag)), 1);
    }
}

static int cycle_count(void)
{
    return test_long() ? 100000 : 500;
}

/* Each cycle also makes a module of code that was never seen, and that no pipeline uses. */
static void cycles(struct rig *r)
{
    enum { GENERATOR_WORD = 2 };
    VkShaderModule lasting = module_of(r, code_with_debug_info, NULL);
    uint32_t *words = memcpy(malloc(code_plain.size), code_plain.words, code_plain.size);
    static const char *const notes[] = {"heap before", "heap between", "heap after"};
    for (size_t third = 0; third < RIG_COUNT(notes); third++) {
        for (int i = 0; i < cycle_count(); i++) {
            VkShaderModule module = module_create(r, code_plain);
            create_and_destroy(r, module, 1);
            r->vk.DestroyShaderModule(r->device, module, NULL);
            create_and_destroy(r, lasting, 2);
            words[GENERATOR_WORD]++;
            module = module_create(r, (struct spirv){words, code_plain.size});
            r->vk.DestroyShaderModule(r->device, module, NULL);
        }
        rig_tell(notes[third], (int64_t)mallinfo2().uordblks);
    }
    free(words);
    kit_close(r);
}

static void check_no_growth(const struct rig_run *run)
{
    assert_int_equal(tagged_integer(run, 1, "creation_count"), 3 * cycle_count());
    /* The least that a cycle could leak is 32 bytes. The heap may also grow once, by some KiB. */
    const int64_t limit = 16 * (int64_t)cycle_count(), between = rig_note(run, "heap between");
    assert_true(between - rig_note(run, "heap before") < limit ||
                rig_note(run, "heap after") - between < limit);
}

static const struct rig_case cases[] = {
    {"creations are as the program's own feedback has them", feedback_and_threads,
     .doors = RIG_LAYER, .swiftshader = true, .check = check_feedback},
    {"and so in Vulkan 1.0", feedback_and_threads,
     .setup = {VK_API_VERSION_1_0, .device_extensions = {"VK_EXT_pipeline_creation_feedback"}},
     .doors = RIG_WRAP, .check = check_feedback},
    {"threads that make the same pipelines share their shaders", many_threads, .doors = RIG_LAYER,
     .environment = {"GPUZONE_SHADERS=1"}, .check = check_crowd},
    /* Lavapipe 22 itself leaks with each pipeline. */
    {"making and destroying pipelines takes no more memory", cycles, .doors = RIG_LAYER,
     .prepare = use_current_stack, .no_validation = true, .check = check_no_growth},
};

RIG_MAIN(cases)
