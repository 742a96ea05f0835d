/* Plays a made-up program into the builder, frame by frame. */
#include "tests/properties/random_trace.h"

#include "tests/calibrate/chance.h"
#include "tests/support/test.h"
#include "tests/trace/builder_events.h"

enum { MOST_DEPTH = 4 };
enum { VULKAN, SECOND_VULKAN, OPENCL, OPENGL, CUSTOM, QUEUE_COUNT };

struct actor {
    struct builder_stream *stream;
    uint32_t tid;
    int64_t ns, cpu_ns;
    uint64_t sleeps;
    int depth;
};

struct queue {
    struct builder_stream *stream;
    int64_t ns; /* of its last stamp */
    uint64_t submits[2];
    int64_t ends_ns[2]; /* these two: of the last submit, and the one before */
    int open_labels;
};

struct play {
    uint64_t seed;
    struct builder_source *source;
    struct actor main, worker;
    struct queue queues[QUEUE_COUNT];
    int64_t lock_free_ns;
    int open_slices;
    uint64_t allocations;
};

static int64_t pause_ns(struct play *play, int64_t most)
{
    return one_in(&play->seed, 3) ? 0 : between(&play->seed, 1, most) * RANDOM_GRID_NS;
}

static const char *any_name(struct play *play)
{
    static const char *const names[] = {"animate", "blur", "cull", "draw sky", "emit", "idle"};
    return names[between(&play->seed, 0, COUNT_OF(names) - 1)];
}

/* Each queue has names of its own. */
static const char *gpu_name(struct play *play, const struct queue *queue)
{
    return test_format("%s %td", any_name(play), queue - play->queues);
}

static int64_t latest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void work(struct play *play, struct actor *actor)
{
    const int64_t ns = pause_ns(play, one_in(&play->seed, 150) ? 400 : 4);
    actor->ns += ns;
    actor->cpu_ns += ns;
}

/* Zones that stay open last over frames. */
static void wander(struct play *play, struct actor *actor, int steps, int least_depth)
{
    while (steps-- > 0) {
        if (actor->depth < MOST_DEPTH && (actor->depth == least_depth || one_in(&play->seed, 2))) {
            builder_begin(actor->stream, any_name(play), actor->ns);
            actor->depth++;
        } else {
            builder_end(actor->stream, actor->ns);
            actor->depth--;
        }
        work(play, actor);
    }
}

static void unwind(struct actor *actor, int depth)
{
    for (; actor->depth > depth; actor->depth--)
        builder_end(actor->stream, actor->ns);
}

static void use_lock(struct play *play, struct actor *actor)
{
    LOCK(actor->stream, actor->ns, WAIT, 1, "world");
    actor->ns = latest(actor->ns + 1, play->lock_free_ns);
    LOCK(actor->stream, actor->ns, OBTAIN, 1, "world");
    actor->ns += RANDOM_GRID_NS - actor->ns % RANDOM_GRID_NS;
    wander(play, actor, 2, actor->depth > 1);
    LOCK(actor->stream, actor->ns, RELEASE, 1, "world");
    play->lock_free_ns = actor->ns;
}

static void read_clock(struct actor *actor)
{
    BUILDER_UINTS(actor->stream, actor->ns, RECORD_THREAD_TIME, (uint64_t)actor->cpu_ns,
                  actor->sleeps, 0);
}

static void finish_submit(struct play *play, struct queue *queue, int64_t end_ns)
{
    queue->submits[1] = queue->submits[0];
    queue->ends_ns[1] = queue->ends_ns[0];
    queue->submits[0] = builder_submit(queue->stream, play->main.tid, play->main.ns);
    queue->ends_ns[0] = end_ns;
    builder_results(queue->stream, queue->submits[0], end_ns);
}

static void gpu_zone(struct play *play, struct queue *queue, enum mark_scope scope)
{
    const int64_t start_ns = queue->ns += pause_ns(play, 1);
    queue->ns += pause_ns(play, one_in(&play->seed, 100) ? 300 : 8);
    builder_gpu_zone(queue->stream, scope, gpu_name(play, queue), start_ns, queue->ns);
}

/* A label may begin in one submit, and end in the middle of a later one's pass. */
static void toggle_label(struct play *play, struct queue *queue)
{
    const bool ends = queue->open_labels > 0 && !one_in(&play->seed, 3);
    if (ends)
        builder_gpu_end(queue->stream, SCOPE_LABEL, queue->ns);
    else
        builder_gpu_begin(queue->stream, SCOPE_LABEL, gpu_name(play, queue), queue->ns);
    queue->open_labels += ends ? -1 : 1;
}

static void submit_to_vulkan(struct play *play, struct queue *queue)
{
    builder_gpu_begin(queue->stream, SCOPE_SUBMIT, NULL, queue->ns);
    for (int64_t passes = between(&play->seed, 0, 3); passes > 0; passes--) {
        if (one_in(&play->seed, 3))
            toggle_label(play, queue);
        builder_gpu_begin(queue->stream, SCOPE_PASS, gpu_name(play, queue), queue->ns);
        gpu_zone(play, queue, SCOPE_DRAW);
        if (one_in(&play->seed, 4))
            toggle_label(play, queue);
        builder_gpu_end(queue->stream, SCOPE_PASS, queue->ns += pause_ns(play, 2));
    }
    builder_gpu_end(queue->stream, SCOPE_SUBMIT, queue->ns);
    finish_submit(play, queue, queue->ns);
}

/* Out of order, so kernels overlap. */
static void enqueue_kernel(struct play *play, struct queue *queue)
{
    const int64_t end_ns = queue->ns + pause_ns(play, 20);
    builder_gpu_zone(queue->stream, SCOPE_KERNEL, gpu_name(play, queue), queue->ns, end_ns);
    finish_submit(play, queue, end_ns);
}

/* Each stamp is a submit. */
static void stamp_opengl(struct play *play, enum mark_op op, enum mark_scope scope)
{
    struct queue *queue = &play->queues[OPENGL];
    queue->ns = latest(queue->ns, play->main.ns) + pause_ns(play, 4);
    builder_mark(queue->stream,
                 (struct builder_mark){op, scope,
                                       scope == SCOPE_PASS ? gpu_name(play, queue) : "frame",
                                       .result = queue->ns});
    finish_submit(play, queue, queue->ns);
    if (op == MARK_END && !one_in(&play->seed, 3))
        builder_record(queue->stream, play->main.ns, RECORD_QUEUE_FLUSH, "", 0);
}

static void submit(struct play *play, int index)
{
    struct queue *queue = &play->queues[index];
    struct actor *main = &play->main;
    queue->ns = latest(queue->ns, main->ns + pause_ns(play, 3));
    if (index == OPENGL) {
        stamp_opengl(play, MARK_BEGIN, SCOPE_PASS);
        work(play, main);
        stamp_opengl(play, MARK_END, SCOPE_PASS);
        return;
    }
    builder_begin(main->stream, index == OPENCL ? "clEnqueueNDRangeKernel" : "vkQueueSubmit",
                  main->ns);
    if (index == OPENCL) {
        enqueue_kernel(play, queue);
    } else if (index == CUSTOM) {
        gpu_zone(play, queue, SCOPE_ZONE);
        finish_submit(play, queue, queue->ns);
    } else {
        submit_to_vulkan(play, queue);
    }
    builder_submitted(main->stream, queue->stream, queue->submits[0]);
    builder_end(main->stream, main->ns += pause_ns(play, 1));
}

static void wait_for(struct play *play, int index)
{
    const struct queue *queue = &play->queues[index];
    struct actor *main = &play->main;
    const int64_t age = between(&play->seed, 0, 1);
    if (!queue->submits[age])
        return;
    builder_begin(main->stream,
                  index == OPENCL   ? "clWaitForEvents"
                  : index == OPENGL ? "glClientWaitSync"
                                    : "vkWaitForFences",
                  main->ns);
    if (index != OPENGL)
        builder_waited_for(main->stream, queue->stream, queue->submits[age]);
    main->ns = latest(main->ns, queue->ends_ns[age]);
    main->sleeps++;
    builder_end(main->stream, main->ns);
}

/* The fiber's zone is open while it is suspended. */
static void run_worker(struct play *play, int frame)
{
    struct actor *worker = &play->worker;
    worker->ns = latest(worker->ns, play->main.ns - pause_ns(play, 10));
    wander(play, worker, (int)between(&play->seed, 0, 4), 0);
    if (one_in(&play->seed, 3) && worker->depth > 0)
        use_lock(play, worker);
    FIBER(worker->stream, worker->ns, 1, "job");
    if (frame % 4 == 0)
        builder_begin(worker->stream, "task", worker->ns);
    work(play, worker);
    if (frame % 4 == 3)
        builder_end(worker->stream, worker->ns);
    FIBER(worker->stream, worker->ns += 1, 0, "");
    worker->ns += RANDOM_GRID_NS - 1;
    if (one_in(&play->seed, 6))
        read_clock(worker);
}

static void use_the_rest(struct play *play)
{
    struct actor *main = &play->main;
    const bool ends = play->open_slices > 0 && one_in(&play->seed, 2);
    if (ends)
        RECORD(main->stream, main->ns, SLICE_END, ON_TRACK(1));
    else
        RECORD(main->stream, main->ns, SLICE_BEGIN, NAME(any_name(play)), ON_TRACK(1));
    play->open_slices += ends ? -1 : 1;
    if (play->allocations > 2)
        MEMORY(main->stream, main->ns, FREE, "heap", play->allocations - 2, 0);
    play->allocations++;
    MEMORY(main->stream, main->ns, ALLOC, "heap", play->allocations, between(&play->seed, 1, 999));
    builder_counter(play->source, "load", "", main->ns, between(&play->seed, 0, 99));
}

static void play_frame(struct play *play, int frame, unsigned used_queues, int least_depth)
{
    struct actor *main = &play->main;
    const bool has_opengl = used_queues >> OPENGL & 1;
    if (has_opengl)
        stamp_opengl(play, MARK_BEGIN, SCOPE_SUBMIT);
    use_the_rest(play);
    run_worker(play, frame);
    for (int queue = 0; queue < QUEUE_COUNT; queue++) {
        wander(play, main, 2, least_depth);
        for (int i = 0; i < 2 && used_queues >> queue & 1 && !one_in(&play->seed, 4); i++)
            submit(play, queue);
        if (one_in(&play->seed, 2))
            wait_for(play, queue);
    }
    if (one_in(&play->seed, 3) && main->depth > 0)
        use_lock(play, main);
    if (one_in(&play->seed, 2))
        unwind(main, least_depth);
    main->sleeps++;
    main->ns += pause_ns(play, 10);
    if (has_opengl)
        stamp_opengl(play, MARK_END, SCOPE_SUBMIT);
    builder_begin(main->stream, has_opengl ? "eglSwapBuffers" : "vkQueuePresentKHR", main->ns);
    builder_end(main->stream, main->ns += RANDOM_GRID_NS + pause_ns(play, 10));
    read_clock(main);
    const uint64_t queue_id =
        builder_next_header(play->queues[__builtin_ctz(used_queues)].stream).stream;
    BUILDER_UINTS(builder_shared(play->source), main->ns, RECORD_FRAME,
                  builder_name(play->source, "present"), main->tid, queue_id);
    if (frame % 3 == 1)
        BUILDER_UINTS(builder_shared(play->source), main->ns, RECORD_FRAME,
                      builder_name(play->source, "audio"), main->tid, queue_id);
}

const char *random_trace(uint64_t seed, uint32_t pid)
{
    static const enum gpu_api apis[QUEUE_COUNT] = {GPU_API_VULKAN, GPU_API_VULKAN, GPU_API_OPENCL,
                                                   GPU_API_OPENGL, GPU_API_CUSTOM};
    const char *path = scratch_path("random.gpuz");
    struct builder *builder = builder_create(path);
    struct play play = {.seed = seed << 32 | pid};
    const int64_t start_ns = SECOND + pause_ns(&play, 100);
    play.source = builder_process(builder, pid, test_format("game %u", pid), start_ns);
    play.main = (struct actor){builder_thread(play.source, pid, "main"), pid, .ns = start_ns};
    play.worker =
        (struct actor){builder_thread(play.source, pid + 1, "worker"), pid + 1, .ns = start_ns};
    builder_zone(builder_thread(play.source, pid + 2, "loader"), "load", start_ns, start_ns + 1);
    for (int i = 0; i < QUEUE_COUNT; i++)
        play.queues[i].stream = builder_queue(play.source, apis[i], "queue");

    const unsigned used_queues = (unsigned)between(&play.seed, 1, (1 << QUEUE_COUNT) - 1);
    const int least_depth = one_in(&play.seed, 2);
    for (int frame = 0; frame < RANDOM_FRAMES; frame++)
        play_frame(&play, frame, used_queues, frame > 0 && play.main.depth > 0 ? least_depth : 0);
    unwind(&play.main, 0);
    int64_t end_ns = latest(play.main.ns, play.worker.ns);
    for (int i = 0; i < QUEUE_COUNT; i++)
        end_ns = latest(end_ns, play.queues[i].ns + (int64_t)20 * RANDOM_GRID_NS);
    builder_stop(play.source, end_ns);
    builder_close(builder);
    return path;
}
