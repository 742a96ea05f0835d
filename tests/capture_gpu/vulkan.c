/* Pausing a Vulkan program, and changing its detail, with command buffers from either side. */
#include "tests/contract/requests.h"
#include "tests/vulkan/rig/case.h"
#include "tests/vulkan/rig/gates.h"

#include <gpuzone/gpu.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define ONE_TIME VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
#define LOWER(count) "recorded_at_lower_detail=" #count

struct scene {
    VkPipeline graphics, compute;
};

static struct scene scene_make(struct rig *r)
{
    const struct scene scene = {
        rig_graphics_pipeline(r, (struct rig_pipeline_setup){.target = rig_default_target(r)}),
        rig_compute_pipeline(r)};
    RIG_NAME(r, PIPELINE, scene.graphics, "paint");
    RIG_NAME(r, PIPELINE, scene.compute, "solve");
    RIG_NAME(r, IMAGE_VIEW, rig_default_target(r)->view, "canvas");
    return scene;
}

/* One zone of every kind. Ends the command buffer. */
static VkCommandBuffer everything(struct rig *r, struct scene scene, VkCommandBuffer cmd)
{
    rig_label(r, cmd, "label");
    rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_INLINE);
    rig_draw(r, cmd, scene.graphics);
    r->vk.CmdEndRenderPass(cmd);
    gpu_zone_begin(cmd, "zone");
    rig_dispatch(r, cmd, scene.compute);
    gpu_zone_end(cmd);
    rig_fill(r, cmd); /* with a barrier */
    rig_label_end(r, cmd);
    return rig_end(r, cmd);
}

static void run(struct rig *r, VkCommandBuffer cmd)
{
    RIG_SUBMIT(r, cmd);
    rig_wait(r);
}

static void frame(struct rig *r, struct scene scene)
{
    run(r, everything(r, scene, rig_begin(r, NULL, ONE_TIME)));
}

static void require_draws_hooked(struct rig *r, bool is_hooked)
{
    RIG_REQUIRE(leads_to_hook(r->vk.GetDeviceProcAddr(r->device, "vkCmdDraw")) == is_hooked);
}

static void rise_and_fall(struct rig *r)
{
    const struct scene scene = scene_make(r);
    RIG_NAME(r, QUEUE, r->queue->handle, "main");
    frame(r, scene);
    request_resume("draw");
    frame(r, scene);
    require_draws_hooked(r, true);
    request_resume("submit");
    frame(r, scene);
    request_resume("draw");
    frame(r, scene);
    request_pause();
    frame(r, scene);
    require_draws_hooked(r, false);
    request_resume("pass");
    frame(r, scene);
    require_draws_hooked(r, false);
}

static void check_names(const struct rig_run *run)
{
    assert_int_equal(rig_count(run, "paint"), timeline_count(&run->timeline, .kind = "draw"));
    assert_int_equal(rig_count(run, "solve"), timeline_count(&run->timeline, .kind = "dispatch"));
    assert_int_equal(rig_count(run, "canvas"), timeline_count(&run->timeline, .kind = "pass"));
    timeline_each (pass, &run->timeline, .kind = "pass")
        assert_contains(event_string(pass, "args.attachments"), "R8G8B8A8");
    timeline_only(&run->timeline, .type = "queue", .name = "main");
}

static void recorded_while_paused(struct rig *r)
{
    const struct scene scene = scene_make(r);
    VkCommandBuffer reused = everything(r, scene, rig_begin(r, "reused", 0));
    VkCommandBuffer once = everything(r, scene, rig_begin(r, "once", ONE_TIME));
    run(r, reused);
    request_resume("submit");
    run(r, reused);
    request_resume("draw");
    RIG_SUBMIT(r, reused, rig_record(r, "new", 0));
    rig_wait(r);
    run(r, once);
}

static void check_no_counts_are_claimed(const struct rig_run *run)
{
    assert_null(event_field(rig_zone(run, "reused"), "args.dispatches"));
    assert_false(event_flag(rig_zone(run, "reused"), "approximate"));
    assert_true(event_integer(rig_zone(run, "reused"), "end_ns") <=
                event_integer(rig_zone(run, "new"), "start_ns"));
}

static void recorded_at_draw_detail(struct rig *r)
{
    VkCommandBuffer cmd = everything(r, scene_make(r), rig_begin(r, NULL, (uint32_t)rig_parameter));
    run(r, cmd);
    request_pause();
    for (int i = 0; i < 3; i++)
        run(r, cmd);
    request_resume("submit");
    run(r, cmd);
    request_resume("pass");
    run(r, cmd);
    request_resume(NULL);
    run(r, cmd);
}

/* Each is recorded to its end at the detail of its begin, whatever the other does to the gates. */
static void straddling(struct rig *r)
{
    const struct scene scene = scene_make(r);
    VkCommandBuffer high = rig_begin(r, "high", 0);
    request_pause();
    VkCommandBuffer low = rig_begin(r, "low", 0);
    require_draws_hooked(r, true);
    request_resume("pass");
    VkCommandBuffer middle = everything(r, scene, rig_begin(r, "middle", 0));
    everything(r, scene, high);
    everything(r, scene, low);
    request_resume(NULL);
    run(r, high);
    run(r, low);
    run(r, middle);
    rig_begin(r, "abandoned", 0);
    RIG_OK(r->vk.ResetCommandPool(r->device, r->queue->pool, 0));
    request_pause();
    frame(r, scene);
    require_draws_hooked(r, false);
}

static void check_straddling(const struct rig_run *run)
{
    assert_int_equal(event_integer(rig_zone(run, "high"), "args.draws"), 1);
    assert_int_equal(event_integer(rig_zone(run, "middle"), "args.dispatches"), 1);
    assert_null(event_field(rig_zone(run, "middle"), "args.draws"));
}

struct neighbour {
    struct rig *r;
    VkCommandPool pool;
    atomic_uint begins;
    atomic_bool is_over;
};

static void *begin_until_over(void *argument)
{
    struct neighbour *neighbour = argument;
    struct rig *r = neighbour->r;
    VkCommandBuffer cmd = rig_allocate(r, neighbour->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    for (; !neighbour->is_over; neighbour->begins++) {
        rig_restart(r, cmd, 0);
        rig_end(r, cmd);
    }
    return NULL;
}

enum { BURSTS = 20, DRAWS_PER_BURST = 100 };

/* Each of the neighbour's begins asks whether the gates may fall. */
static void beside_a_lower_detail(struct rig *r)
{
    const struct scene scene = scene_make(r);
    VkCommandBuffer cmd = rig_begin(r, "high", 0);
    rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_INLINE);
    r->vk.CmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, scene.graphics);
    request_pause();
    struct neighbour neighbour = {.r = r, .pool = rig_pool(r, 0)};
    pthread_t thread;
    RIG_REQUIRE(pthread_create(&thread, NULL, begin_until_over, &neighbour) == 0);
    for (int burst = 0; burst < BURSTS; burst++) {
        for (const unsigned from = neighbour.begins; neighbour.begins == from;)
            sched_yield();
        for (int i = 0; i < DRAWS_PER_BURST; i++)
            r->vk.CmdDraw(cmd, 0, 1, 0, 0);
    }
    neighbour.is_over = true;
    RIG_REQUIRE(pthread_join(thread, NULL) == 0);
    r->vk.CmdEndRenderPass(cmd);
    request_resume(NULL);
    run(r, rig_end(r, cmd));
}

static void check_no_draw_is_missed(const struct rig_run *run)
{
    assert_int_equal(rig_count(run, "paint"), BURSTS * DRAWS_PER_BURST);
}

static VkCommandBuffer drawing_secondary(struct rig *r, struct scene scene, const char *name)
{
    const VkCommandBufferInheritanceInfo inherited = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
        .renderPass = rig_default_target(r)->pass};
    VkCommandBuffer cmd = rig_begin_secondary(r, name, 0, &inherited);
    rig_draw(r, cmd, scene.graphics);
    return rig_end(r, cmd);
}

static VkCommandBuffer primary_of(struct rig *r, uint32_t count, const VkCommandBuffer *secondaries)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_begin_pass(r, cmd, rig_default_target(r), VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    r->vk.CmdExecuteCommands(cmd, count, secondaries);
    r->vk.CmdEndRenderPass(cmd);
    return rig_end(r, cmd);
}

static void mixed_secondaries(struct rig *r)
{
    const struct scene scene = scene_make(r);
    VkCommandBuffer high = drawing_secondary(r, scene, "high");
    request_pause();
    run(r, primary_of(r, 1, &high));
    const VkCommandBuffer all[] = {drawing_secondary(r, scene, "low"), high,
                                   drawing_secondary(r, scene, "low")};
    request_resume(NULL);
    run(r, primary_of(r, RIG_COUNT(all), all));
}

static void check_pass_claims_no_counts(const struct rig_run *run)
{
    assert_null(event_field(rig_zone(run, "canvas"), "args.draws"));
    assert_null(event_field(rig_zone(run, "canvas"), "args.shader_count"));
}

static VkCommandBuffer pass_part(struct rig *r, VkRenderingFlags flags)
{
    VkCommandBuffer cmd = rig_begin(r, NULL, 0);
    rig_begin_rendering(r, cmd, flags, 0);
    r->vk.CmdEndRendering(cmd);
    return rig_end(r, cmd);
}

static void mixed_parts_of_a_pass(struct rig *r)
{
    VkCommandBuffer low_first = pass_part(r, VK_RENDERING_SUSPENDING_BIT);
    VkCommandBuffer low_last = pass_part(r, VK_RENDERING_RESUMING_BIT);
    request_resume(NULL);
    RIG_SUBMIT(r, low_first, pass_part(r, VK_RENDERING_RESUMING_BIT));
    RIG_SUBMIT(r, pass_part(r, VK_RENDERING_SUSPENDING_BIT), low_last, rig_record(r, "next", 0));
}

static void labels_across(struct rig *r)
{
    RIG_SUBMIT(r, rig_half(r, "spans"), rig_half(r, "cut"), rig_half(r, "late"));
    request_pause();
    VkCommandBuffer early_end = rig_half(r, NULL), early_begin = rig_half(r, "no");
    RIG_SUBMIT(r, rig_half(r, NULL), rig_half(r, NULL), rig_half(r, "no"));
    request_resume(NULL);
    RIG_SUBMIT(r, rig_half(r, "a"), early_end, early_begin, rig_record(r, "b", 0),
               rig_half(r, NULL));
    RIG_SUBMIT(r, rig_half(r, NULL), rig_record(r, "c", 0), rig_half(r, NULL));
}

static void queue_label(struct rig *r, const char *name)
{
    const VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                        .pLabelName = name};
    if (name)
        r->vk.QueueBeginDebugUtilsLabelEXT(r->queue->handle, &label);
    else
        r->vk.QueueEndDebugUtilsLabelEXT(r->queue->handle);
}

static void queue_labels_across(struct rig *r)
{
    queue_label(r, "spans");
    queue_label(r, "cut");
    RIG_SUBMIT(r, rig_record(r, "a", 0));
    queue_label(r, "no work before the pause");
    request_pause();
    RIG_SUBMIT(r, rig_record(r, "no", 0));
    queue_label(r, NULL);
    queue_label(r, NULL);
    queue_label(r, "no");
    request_resume("submit");
    queue_label(r, "no");
    request_resume(NULL);
    queue_label(r, "inner");
    RIG_SUBMIT(r, rig_record(r, "b", 0));
    for (int i = 0; i < 3; i++)
        queue_label(r, NULL);
    RIG_SUBMIT(r, rig_record(r, "c", 0));
    queue_label(r, NULL);
}

static void queue_label_starts_late(struct rig *r)
{
    queue_label(r, "late");
    request_pause();
    RIG_SUBMIT(r, rig_record(r, "no", 0));
    request_resume(NULL);
    queue_label(r, "exact");
    RIG_SUBMIT(r, rig_record(r, "a", 0));
    queue_label(r, NULL);
    queue_label(r, NULL);
}

/* The command buffer is pending all through the pause's start, and runs again in it. */
static void in_flight(struct rig *r)
{
    VkSemaphore gate = rig_semaphore(r, VK_SEMAPHORE_TYPE_TIMELINE);
    VkCommandBuffer cmd = rig_begin(r, NULL, SIMULTANEOUS);
    rig_label(r, cmd, "held");
    rig_barrier(r, cmd);
    rig_label_end(r, cmd);
    rig_submit_synced(r, rig_end(r, cmd), (struct rig_sync){.wait = gate, .wait_value = 1});
    request_pause();
    RIG_SUBMIT(r, cmd);
    rig_tell("released", rig_now_ns());
    rig_signal(r, gate, 1);
}

static void check_in_flight(const struct rig_run *run)
{
    yajl_val held = rig_zone(run, "held");
    assert_true(event_integer(held, "start_ns") + event_integer(held, "error_ns") >=
                rig_note(run, "released"));
}

enum { ALLOCATED_BYTES = 1 << 20 };

static void allocated_while_paused(struct rig *r)
{
    const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = ALLOCATED_BYTES,
                                       .memoryTypeIndex = r->memory_type};
    VkDeviceMemory memory;
    RIG_OK(r->vk.AllocateMemory(r->device, &info, NULL, &memory));
    request_resume(NULL);
    run(r, rig_record(r, "a", 0));
    request_pause();
    r->vk.FreeMemory(r->device, memory, NULL);
}

static void check_heap_is_counted(const struct rig_run *run)
{
    assert_true(event_integer(timeline_only(&run->timeline, .type = "counter"), "value") >=
                ALLOCATED_BYTES);
}

#define PAUSED "GPUZONE_PAUSED=1"
#define AT_DRAW "GPUZONE_DETAIL=draw"
#define FOUR_FRAMES \
    "submit=4 command_buffer=3 pass=3 label=3 zone=4 draw=2 dispatch=3 transfer=2 barrier=2"

static const struct rig_case cases[] = {
    {"the detail rises and falls after a paused start", rise_and_fall, .environment = {PAUSED},
     .doors = RIG_LAYER | RIG_WRAP | RIG_PROTOTYPES, .zones = FOUR_FRAMES, .check = check_names},
    {"the detail rises from submits, with no dynamic rendering", rise_and_fall,
     .setup = {.api_version = VK_API_VERSION_1_1}, .environment = {"GPUZONE_DETAIL=submit"},
     .zones =
         "submit=5 command_buffer=3 pass=3 label=3 zone=5 draw=2 dispatch=3 transfer=2 barrier=2",
     .check = check_names},
    {"buffers from a pause are timed whole", recorded_while_paused, .environment = {PAUSED},
     .zones = "submit=3 command_buffer=3 label=1 zone=2 transfer=1 barrier=1", .losses = LOWER(3),
     .check = check_no_counts_are_claimed},
    {"a buffer of draw detail serves any other", recorded_at_draw_detail, .environment = {AT_DRAW},
     .zones = FOUR_FRAMES},
    {"so does one for simultaneous use", recorded_at_draw_detail, .parameter = SIMULTANEOUS,
     .doors = RIG_LAYER, .swiftshader = true, .environment = {AT_DRAW}, .zones = FOUR_FRAMES},
    {"a buffer keeps the detail of its begin", straddling, .doors = RIG_LAYER,
     .environment = {AT_DRAW},
     .zones =
         "submit=3 command_buffer=3 pass=2 label=2 zone=3 draw=1 dispatch=2 transfer=1 barrier=1",
     .losses = LOWER(2), .check = check_straddling},
    {"also while another thread begins buffers at a lower one", beside_a_lower_detail,
     .doors = RIG_LAYER | RIG_PROTOTYPES, .no_validation = true, .environment = {AT_DRAW},
     .check = check_no_draw_is_missed},
    {"secondaries of several details mix", mixed_secondaries, .environment = {AT_DRAW},
     .zones = "submit=1 command_buffer=4 pass=1 draw=1", .losses = LOWER(2), .approximate = "low=2",
     .check = check_pass_claims_no_counts},
    {"so do the parts of a suspended pass", mixed_parts_of_a_pass, .environment = {PAUSED},
     .zones = "submit=2 command_buffer=5 pass=1 label=1", .losses = LOWER(2),
     .edges = "<pass pass> <next next>", .approximate = "*"},
    {"labels pair across a pause", labels_across, .doors = RIG_LAYER, .swiftshader = true,
     .zones = "submit=3 command_buffer=11 label=6", .losses = LOWER(2),
     .edges = "<spans <cut <late late> cut> <a a> <b b> <c c> spans>",
     .approximate = "a=1 cut=1 late=1"},
    {"so do a queue's", queue_labels_across, .doors = RIG_LAYER,
     .zones = "submit=3 command_buffer=3 label=6",
     .edges = "<spans <cut <a a> cut> <inner <b b> inner> <c c> spans>", .approximate = "cut=1"},
    {"one that misses its first submits is approximate", queue_label_starts_late,
     .doors = RIG_LAYER, .zones = "submit=1 command_buffer=1 label=3", .approximate = "late=1"},
    {"work in flight at a pause is completed", in_flight,
     .zones = "submit=1 command_buffer=1 label=1", .check = check_in_flight},
    {"memory from a pause is counted without frames", allocated_while_paused,
     .environment = {PAUSED}, .check = check_heap_is_counted},
};

RIG_MAIN(cases)
