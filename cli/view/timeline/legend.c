/* Finds rows and labels by a hash of all that tells them apart. */
#include "cli/view/timeline/legend.h"

#include "cli/view/page.h"
#include "format/hash.h"

#include <limits.h>

enum { MOST_ROWS = 32768, MOST_NAME_BYTES = 16 << 20, MOST_ARGUMENTS = 16 };

/* What a label takes besides its texts. */
enum { LABEL_BYTES = sizeof(struct label) + 2 * sizeof(struct map_entry) };

static uint64_t hash_text(uint64_t seed, const char *text)
{
    return text ? hash_bytes(seed, text, strlen(text)) : hash_word(seed, 0);
}

/* Keeps enough of a long text for page_name() to see that it must cut it. */
static const char *keep(struct legend *legend, const char *text, size_t most)
{
    return text ? text_keep_made(&legend->texts, allocated(strndup(text, most + MB_LEN_MAX)))
                : NULL;
}

void legend_free(struct legend *legend)
{
    for (ARRAY_EACH(label, legend->labels))
        free((void *)label->arguments);
    map_clear(&legend->texts);
    map_clear(&legend->row_numbers);
    map_clear(&legend->label_numbers);
    free(legend->rows.items);
    free(legend->labels.items);
    free(legend->processes.items);
}

void legend_add_process(struct legend *legend, const struct trace_process *process)
{
    os_lock(&legend->mutex);
    size_t index = 0;
    while (index < legend->processes.count && legend->processes.items[index].pid != process->pid)
        index++;
    *ARRAY_AT(legend->processes, index) = (struct legend_process){
        process->pid, keep(legend, process->name, NAME_BYTES), process->start_ns, process->end_ns};
    os_unlock(&legend->mutex);
}

uint32_t legend_add_row(struct legend *legend, struct row row)
{
    const uint64_t key = row_hash(&row);
    os_lock(&legend->mutex);
    const struct map_entry *entry =
        legend->rows.count < MOST_ROWS
            ? allocated(map_get(&legend->row_numbers, NULL, key, sizeof *entry))
            : map_find(&legend->row_numbers, NULL, key);
    legend->dropped_rows += !entry;
    if (entry) {
        struct row *known = ARRAY_AT(legend->rows, entry->index);
        row.name = row.name[0] || !known->name ? keep(legend, row.name, NAME_BYTES) : known->name;
        row.description = keep(legend, row.description, NAME_BYTES);
        *known = row;
    }
    os_unlock(&legend->mutex);
    return entry ? entry->index : NO_ROW;
}

static uint64_t label_key(const struct label *label)
{
    const uint64_t texts =
        hash_text(hash_text(hash_text(0, label->name), label->kind), label->file);
    return hash_word(hash_word(texts, (uint64_t)label->line << 32 | (uint32_t)label->color),
                     2u * label->is_wait + label->is_unfinished);
}

uint32_t legend_add_label(struct legend *legend, struct label label)
{
    const uint64_t key = label_key(&label);
    os_lock(&legend->mutex);
    const struct map_entry *entry = map_find(&legend->label_numbers, NULL, key);
    if (!entry && legend->name_bytes > MOST_NAME_BYTES)
        label = (struct label){"(too many names)", label.kind, .color = TRACE_NO_COLOR,
                               .is_unfinished = label.is_unfinished};
    if (!entry)
        entry = allocated(map_get(&legend->label_numbers, NULL, label_key(&label), sizeof *entry));
    if (entry->index == legend->labels.count) {
        label.name = keep(legend, label.name, WHOLE_NAME_BYTES);
        label.kind = keep(legend, label.kind, NAME_BYTES);
        label.file = keep(legend, label.file, NAME_BYTES);
        label.plain = entry->index;
        legend->name_bytes += LABEL_BYTES + strlen(label.name);
        ARRAY_APPEND(legend->labels, label);
    }
    os_unlock(&legend->mutex);
    return entry->index;
}

static uint64_t hash_argument(uint64_t seed, const struct trace_argument *argument)
{
    seed = hash_word(hash_text(seed, argument->key), argument->type);
    return argument->type == TRACE_STRING ? hash_text(seed, argument->string_value)
                                          : hash_word(seed, argument->unsigned_value);
}

uint32_t legend_add_details(struct legend *legend, uint32_t plain, const struct trace_zone *zone,
                            int64_t *bytes_left)
{
    const size_t count = (size_t)least_of((int64_t)zone->argument_count, MOST_ARGUMENTS);
    if (*bytes_left <= 0 || (!count && !zone->attributes->text[0]))
        return plain;
    uint64_t key = hash_text(hash_word(1, plain), zone->attributes->text);
    for (size_t i = 0; i < count; i++)
        key = hash_argument(key, &zone->arguments[i]);

    os_lock(&legend->mutex);
    const struct map_entry *entry =
        allocated(map_get(&legend->label_numbers, NULL, key, sizeof *entry));
    if (entry->index == legend->labels.count) {
        struct label label = legend->labels.items[plain];
        struct trace_argument *arguments = allocated(calloc(count + 1, sizeof *arguments));
        label.text = keep(legend, zone->attributes->text, NAME_BYTES);
        label.arguments = arguments;
        label.argument_count = count;
        *bytes_left -= (int64_t)(LABEL_BYTES + strlen(label.text) + count * sizeof *arguments);
        for (size_t i = 0; i < count; i++) {
            arguments[i] = zone->arguments[i];
            arguments[i].key = keep(legend, arguments[i].key, NAME_BYTES);
            if (arguments[i].type != TRACE_STRING)
                continue;
            arguments[i].string_value = keep(legend, arguments[i].string_value, NAME_BYTES);
            *bytes_left -= (int64_t)strlen(arguments[i].string_value);
        }
        ARRAY_APPEND(legend->labels, label);
    }
    os_unlock(&legend->mutex);
    return entry->index;
}

struct row legend_row(struct legend *legend, uint32_t number)
{
    os_lock(&legend->mutex);
    const struct row row = legend->rows.items[number];
    os_unlock(&legend->mutex);
    return row;
}

struct label legend_label(struct legend *legend, uint32_t number)
{
    os_lock(&legend->mutex);
    const struct label label = legend->labels.items[number];
    os_unlock(&legend->mutex);
    return label;
}

bool legend_process(struct legend *legend, size_t index, struct legend_process *process)
{
    os_lock(&legend->mutex);
    const bool exists = index < legend->processes.count;
    if (exists)
        *process = legend->processes.items[index];
    os_unlock(&legend->mutex);
    return exists;
}

size_t legend_dropped_rows(struct legend *legend)
{
    os_lock(&legend->mutex);
    const size_t count = legend->dropped_rows;
    os_unlock(&legend->mutex);
    return count;
}
