/* Keeps the highest count of each process and cause. */
#include "cli/view/known_losses.h"

struct known_loss {
    struct map_entry entry; /* by pid and cause */
    struct loss_stats row;
};

void known_losses_free(struct known_losses *known)
{
    map_clear(&known->all);
    map_clear(&known->texts);
}

void known_losses_follow(struct known_losses *known, uint64_t numbering)
{
    if (numbering != known->numbering)
        map_clear(&known->all);
    known->numbering = numbering;
}

void known_losses_add(struct known_losses *known, const struct loss_stats *loss)
{
    struct known_loss *kept = map_named(&known->all, loss->pid, loss->name, sizeof *kept);
    if (loss->count >= kept->row.count)
        kept->row =
            (struct loss_stats){text_keep(&known->texts, loss->name),
                                text_keep(&known->texts, loss->meaning), loss->pid, loss->count};
}

static int highest_first(const void *left, const void *right)
{
    return COMPARE(((const struct known_loss *)right)->row.count,
                   ((const struct known_loss *)left)->row.count);
}

void known_losses_exchange(struct known_losses *known, struct stats *stats)
{
    for (ARRAY_EACH(loss, stats->losses))
        known_losses_add(known, loss);
    map_sort(&known->all, highest_first);
    stats->losses.count = 0;
    for (MAP_EACH(known_loss, kept, &known->all))
        ARRAY_APPEND(stats->losses, kept->row);
}
