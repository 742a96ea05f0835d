/* The columns of `shaders`. The keys are its interface for scripts. */
#include "cli/shaders/tables.h"

#define CELL(member, type, heading) COLUMN(struct shader_row, member, type, heading)
#define CELL_IF_VARIED(member, type, heading) \
    COLUMN_IF_VARIED(struct shader_row, member, type, heading)

static const struct column shader_columns[] = {
    CELL(name, TEXT, "shader"),
    CELL(id, TEXT, "id"),
    CELL_IF_VARIED(pid, ID, "pid"),
    CELL(api, TEXT, NULL),
    CELL(kind, TEXT, NULL),
    CELL(gpu_ns, TIME, "time"),
    CELL(gpu_share, SHARE, "share"),
    CELL(calls, COUNT, "calls"),
    CELL(call_ns, TIME, NULL),
    CELL_IF_VARIED(shared_ns, TIME, "in shared passes"),
    CELL(shared_passes, COUNT, NULL),
    CELL(stages, TEXT, "stages"),
    CELL(entry_points, TEXT, NULL),
    CELL(specialization, TEXT, NULL),
    CELL(workgroup_size, TEXT, "workgroup"),
    CELL(created_ns, TIME, NULL),
    CELL(created_frame, ID, NULL),
    CELL(created_tid, ID, NULL),
    CELL(created_thread, TEXT, NULL),
    CELL(creation_ns, TIME, "creation"),
    CELL(cache, TEXT, "cache"),
    CELL(creation_count, COUNT, NULL),
    CELL(cache_miss_count, COUNT, NULL),
    CELL(total_creation_ns, TIME, NULL),
    CELL(registers, NUMBER, "registers"),
    CELL(spills, NUMBER, "spills"),
    CELL(waves, NUMBER, NULL),
    CELL(occupancy, SHARE, "occupancy"),
    CELL(instructions, NUMBER, "instructions"),
    CELL(finding, TEXT, NULL),
};

#define KEY(row, member, type) COLUMN(struct shader_##row##_row, member, type, NULL)

static const struct column statistic_columns[] = {
    KEY(statistic, id, TEXT),   KEY(statistic, pid, ID),       KEY(statistic, part, TEXT),
    KEY(statistic, name, TEXT), KEY(statistic, value, NUMBER), KEY(statistic, digits, TEXT),
};

static const struct column code_columns[] = {
    KEY(code, id, TEXT),     KEY(code, pid, ID),     KEY(code, part, TEXT),
    KEY(code, format, TEXT), KEY(code, size, BYTES), KEY(code, file, TEXT),
};

static const struct column use_columns[] = {
    KEY(use, id, TEXT),        KEY(use, pid, ID),
    KEY(use, label, TEXT),     KEY(use, pass, TEXT),
    KEY(use, gpu_ns, TIME),    KEY(use, calls, COUNT),
    KEY(use, shared_ns, TIME), KEY(use, shared_passes, COUNT),
};

void shader_tables(const struct shader_listing *listing, struct table tables[SHADER_TABLE_COUNT])
{
    tables[0] = ARRAY_TABLE("shaders", "Shaders", shader_columns, listing->shaders);
    tables[1] = ARRAY_TABLE("statistics", NULL, statistic_columns, listing->statistics);
    tables[2] = ARRAY_TABLE("code", NULL, code_columns, listing->codes);
    tables[3] = ARRAY_TABLE("uses", NULL, use_columns, listing->uses);
}

/* Names come late, where a long one pushes no figure aside. */
static const struct column time_columns[] = {
    CELL(gpu_ns, TIME, "time"),
    CELL(gpu_share, SHARE, "share"),
    CELL(shown_calls, NUMBER, "calls"),
    CELL(shared_ns, TIME, "shared"),
    CELL(registers, NUMBER, "regs"),
    CELL(spills, NUMBER, "spills"),
    CELL(occupancy, SHARE, "occup."),
    CELL(instructions, NUMBER, "instr."),
    CELL_IF_VARIED(stages, TEXT, "stages"),
    CELL(workgroup_size, TEXT, "workgroup"),
    CELL_IF_VARIED(pid, ID, "pid"),
    CELL(short_id, TEXT, "id"),
    CELL(name, TEXT, "shader"),
};

static const struct column creation_columns[] = {
    CELL(creation_ns, TIME, "took"),
    CELL(cache, TEXT, "cache"),
    CELL(created_after_ns, TIME, "at"),
    CELL(created_frame, ID, "frame"),
    CELL_IF_VARIED(created_tid, ID, "thread"),
    CELL_IF_VARIED(pid, ID, "pid"),
    CELL(short_id, TEXT, "id"),
    CELL(name, TEXT, "shader"),
    CELL(short_specialization, TEXT, "specialization"),
};

static void print_table(struct output *output, struct table table, size_t most_rows)
{
    struct column columns[COUNT_OF(shader_columns)];
    table_hide_empty_columns(&table, columns, most_rows);
    output_print(output, "\n");
    table_print_text(output, &table, most_rows);
}

static int compare_creations(const void *left, const void *right)
{
    const struct shader_row *a = left, *b = right;
    const int order = COMPARE(b->creation_ns, a->creation_ns);
    return order ? order : COMPARE(a->facts->entry.index, b->facts->entry.index);
}

void shader_tables_print(struct output *output, const struct shader_listing *listing,
                         size_t most_rows)
{
    ARRAY(struct shader_row) created = {0};
    for (ARRAY_EACH(row, listing->shaders))
        if (row->creation_count)
            ARRAY_APPEND(created, *row);
    array_sort(&created, compare_creations);
    print_table(output, ARRAY_TABLE(NULL, "By GPU time", time_columns, listing->shaders),
                most_rows);
    if (created.count)
        print_table(output, ARRAY_TABLE(NULL, "By creation time", creation_columns, created),
                    most_rows);
    free(created.items);
}
