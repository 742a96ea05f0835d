/* Plays a batch's commands in order, and reports those that break a rule. */
#include "tests/hostile/layer.h"

#include <inttypes.h>

struct player {
    struct queue *queue;
    const struct command *pass; /* the one that began the current pass */
    uint32_t subpass;
    bool suspended;
    bool per_tile;
    uint64_t stamp_count;
    uint64_t first_stamp;
    uint64_t end_stamp;
};

typedef void command_fn(struct player *player, const struct command *command);

static void play(struct player *player, VkCommandBuffer handle, command_fn *visit)
{
    const struct command_buffer *buffer = FIND(COMMAND_BUFFER, handle);
    for (size_t i = 0; buffer && i < buffer->count; i++) {
        const struct command *command = (const struct command *)buffer->object.array + i;
        if (command->type == COMMAND_EXECUTE)
            play(player, command->secondary, visit);
        else
            visit(player, command);
    }
}

/* A write takes one query for each view. */
static uint32_t view_count(const struct player *player)
{
    if (!player->pass)
        return 1;
    const struct render_pass *pass = FIND(RENDER_PASS, player->pass->pass.handle);
    uint32_t mask = player->pass->pass.view_mask;
    if (pass && player->subpass < pass->subpass_count)
        mask = pass->view_masks[player->subpass];
    return mask ? (uint32_t)__builtin_popcount(mask) : 1;
}

static void write_queries(struct player *player, const struct command *command)
{
    struct query_pool *pool = FIND(QUERY_POOL, command->range.pool);
    if (!pool)
        return;
    uint32_t views = view_count(player);
    uint64_t stamp =
        pool->type == VK_QUERY_TYPE_TIMESTAMP ? ++player->queue->device->stamp_count : 0;
    if (command->range.first + views > pool->count) {
        report_violation("multiview_overlap", command->name);
        return;
    }
    for (uint32_t view = 0; view < views; view++) {
        struct query *query = &pool->queries[command->range.first + view];
        if (query->state == QUERY_OTHER_VIEW || (view && query->state == QUERY_WRITTEN))
            report_violation("multiview_overlap", command->name);
        else if (query->state != QUERY_RESET)
            report_violation("not_reset", command->name);
        query->state = view ? QUERY_OTHER_VIEW : QUERY_WRITTEN;
        query->stamp = view ? 0 : stamp;
    }
}

void reset_queries(struct query_range range)
{
    struct query_pool *pool = FIND(QUERY_POOL, range.pool);
    for (uint32_t i = range.first; pool && i < range.first + range.count && i < pool->count; i++) {
        pool->queries[i].state = QUERY_RESET;
        pool->queries[i].stamp = 0;
    }
}

static void copy_queries(struct player *player, const struct command *command)
{
    struct query_range range = command->range;
    const struct query_pool *pool = FIND(QUERY_POOL, range.pool);
    for (uint32_t i = range.first; pool && i < range.first + range.count; i++) {
        if (i >= pool->count || pool->queries[i].state < QUERY_WRITTEN) {
            report_violation("never_written", command->name);
            return;
        }
    }
    results_expect(player->queue, range, command->target);
}

static void require_family(const struct player *player, const struct command *command,
                           VkQueueFlags others)
{
    if (!(player->queue->flags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | others)))
        report_violation("wrong_family", command->name);
}

static void check_command(struct player *player, const struct command *command)
{
    bool resumes =
        command->type == COMMAND_BEGIN_PASS && (command->pass.flags & VK_RENDERING_RESUMING_BIT);
    if (player->suspended != resumes)
        report_violation("suspended_pass", command->name);

    switch (command->type) {
    case COMMAND_WRITE:
        if (player->per_tile)
            report_violation("per_tile_query", command->name);
        write_queries(player, command);
        break;
    case COMMAND_BEGIN_PER_TILE:
    case COMMAND_END_PER_TILE:
        player->per_tile = command->type == COMMAND_BEGIN_PER_TILE;
        break;
    case COMMAND_RESET:
        require_family(player, command, VK_QUEUE_VIDEO_DECODE_BIT_KHR);
        reset_queries(command->range);
        report_line("reset\n");
        break;
    case COMMAND_COPY:
        require_family(player, command, 0);
        copy_queries(player, command);
        report_line("copy\n");
        break;
    case COMMAND_BEGIN_PASS:
        player->pass = command;
        player->subpass = 0;
        player->suspended = false;
        break;
    case COMMAND_NEXT_SUBPASS:
        player->subpass++;
        break;
    case COMMAND_END_PASS:
        player->suspended =
            player->pass && (player->pass->pass.flags & VK_RENDERING_SUSPENDING_BIT);
        player->pass = NULL;
        break;
    default:
        break;
    }
}

static void log_fill(struct player *player, const struct command *command)
{
    const struct query_pool *pool = FIND(QUERY_POOL, command->range.pool);
    if (command->type == COMMAND_WRITE && pool && pool->type == VK_QUERY_TYPE_TIMESTAMP)
        player->stamp_count++;
    if (command->type == COMMAND_FILL)
        report_line("fill %" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", command->data,
                    player->first_stamp, player->first_stamp + player->stamp_count,
                    player->end_stamp);
}

void check_batch(struct queue *queue, const VkCommandBuffer *buffers, uint32_t count)
{
    struct player player = {.queue = queue, .first_stamp = queue->device->stamp_count + 1};
    for (uint32_t i = 0; i < count; i++) {
        const struct command_buffer *buffer = FIND(COMMAND_BUFFER, buffers[i]);
        if (!buffer || buffer->failed)
            report_violation("failed_recording", "vkQueueSubmit");
        play(&player, buffers[i], check_command);
    }
    if (player.suspended)
        report_violation("suspended_pass", "the end of the batch");
    player.end_stamp = queue->device->stamp_count + 1;
    for (uint32_t i = 0; i < count; i++)
        play(&player, buffers[i], log_fill);
}
