/* A group's members are stored as they lie in memory: a head, the pieces, the blocks, the tallies.
 */
#include "trace/window/groups.h"

#include "os/command/files.h"

#include <errno.h>

struct members_head {
    uint64_t piece_count, block_count, tally_count;
};

struct group_tally {
    struct map_entry entry; /* by type and key */
    struct summary_tally tally;
};

static void add_tallies(struct map *joined, const struct piece *piece, struct error_log *errors)
{
    for (uint32_t i = 0; i < piece->tally_count; i++) {
        const struct summary_tally *next = &piece->tallies[i];
        struct group_tally *sum = map_get_or_fail(
            joined, NULL, (uint64_t)next->type << 32 | next->key, sizeof *sum, errors);
        if (!sum)
            return;
        sum->tally.type = next->type;
        sum->tally.key = next->key;
        summary_tally_append(&sum->tally, next);
    }
}

struct piece pieces_join(const struct piece *pieces, size_t count, struct error_log *errors)
{
    struct piece all = {.first_ticks = UINT64_MAX};
    struct summary summary;
    struct map tallies = {0};
    summary_clear(&summary);
    for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
        summary_append(&summary, &piece->summary, NULL, 0);
        add_tallies(&tallies, piece, errors);
        if (!piece->is_gap && piece->first_ticks < all.first_ticks)
            all.first_ticks = piece->first_ticks;
        all.last_ticks = piece->last_ticks > all.last_ticks ? piece->last_ticks : all.last_ticks;
        all.size += piece->size;
        all.level = piece->level > all.level ? piece->level : all.level;
        all.is_wanted |= piece->is_gap || piece->is_wanted;
    }
    all.first_ticks = all.first_ticks < all.last_ticks ? all.first_ticks : all.last_ticks;
    all.summary = summary.fields;
    const size_t size = map_count(&tallies) * sizeof *all.tallies;
    all.tallies = size ? malloc(size) : NULL;
    check_memory(errors, all.tallies || !size);
    for (MAP_EACH(group_tally, each, &tallies))
        if (all.tallies)
            all.tallies[all.tally_count++] = each->tally;
    map_clear(&tallies);
    return all;
}

static bool put(FILE *file, const void *items, size_t count, size_t size)
{
    return count == 0 || fwrite(items, size, count, file) == count;
}

void group_make(FILE *file, piece_list *pieces, size_t first, block_list *blocks,
                struct error_log *errors)
{
    struct piece *const members = pieces->items + first, *const end = pieces->items + pieces->count;
    struct members_head head = {.piece_count = pieces->count - first};
    for (struct piece *piece = members; piece < end; piece++) {
        piece->block = (size_t)head.block_count;
        head.block_count += piece->level ? 0 : piece->block_count;
        head.tally_count += piece->tally_count;
    }
    struct piece group = pieces_join(members, (size_t)head.piece_count, errors);
    group.level++;
    group.block_count = 1;
    group.members_offset = (uint64_t)os_stream_position(file);
    blocks->count -= (size_t)head.block_count;
    bool is_written =
        put(file, &head, 1, sizeof head) &&
        put(file, members, (size_t)head.piece_count, sizeof *members) &&
        put(file, blocks->items + blocks->count, (size_t)head.block_count, sizeof *blocks->items);
    for (struct piece *piece = members; piece < end; piece++) {
        is_written &= put(file, piece->tallies, piece->tally_count, sizeof *piece->tallies);
        free(piece->tallies);
    }
    if (!is_written)
        error_log_fail(errors, "cannot write a temporary file in %s: %s", os_temporary_folder(),
                       strerror(errno));
    *members = group;
    pieces->count = first + 1;
}

void piece_append_copy(piece_list *pieces, const struct piece *piece, const struct source *source,
                       struct error_log *errors)
{
    struct piece copy = *piece;
    const size_t size = piece->tally_count * sizeof *piece->tallies;
    copy.tallies = size ? malloc(size) : NULL;
    if (copy.tallies)
        memcpy(copy.tallies, piece->tallies, size);
    if (piece->last_ticks) {
        const int64_t first_ns = source_ns(source, piece->first_ticks);
        copy.summary.first_ticks = (uint64_t)first_ns;
        copy.summary.length_ticks =
            (uint64_t)later(0, source_ns(source, piece->last_ticks) - first_ns);
    }
    if (!check_memory(errors, (copy.tallies || !size) && array_push(pieces, copy)))
        free(copy.tallies);
}

static bool get(FILE *file, uint64_t offset, void *bytes, size_t size, struct error_log *errors)
{
    if (os_read_at(file, offset, bytes, size) != (int64_t)size)
        error_log_fail(errors, "cannot read a temporary file in %s", os_temporary_folder());
    return !errors->failed;
}

void group_load(FILE *file, const struct piece *group, const struct source *source,
                piece_list *pieces, block_list *blocks, struct error_log *errors)
{
    struct members_head head;
    if (!check_not_cancelled(errors) ||
        !get(file, group->members_offset, &head, sizeof head, errors))
        return;
    const size_t count = (size_t)head.piece_count, block_count = (size_t)head.block_count;
    const size_t size = count * sizeof(struct piece) + block_count * sizeof(struct indexed_block) +
                        (size_t)head.tally_count * sizeof(struct summary_tally);
    struct piece *members = malloc(size);
    if (check_memory(errors, members && array_reserve(blocks, block_count)) &&
        get(file, group->members_offset + sizeof head, members, size, errors)) {
        struct indexed_block *listed = (struct indexed_block *)(members + count);
        struct summary_tally *tallies = (struct summary_tally *)(listed + block_count);
        for (struct piece *piece = members; piece < members + count; piece++) {
            piece->block += blocks->count;
            piece->tallies = tallies;
            tallies += piece->tally_count;
            piece_append_copy(pieces, piece, source, errors);
        }
        for (size_t i = 0; i < block_count; i++)
            blocks->items[blocks->count++] = listed[i];
    }
    free(members);
}
