/* A visitor that takes forests gets the very zones that another gets one by one. */
#include "tests/trace/transcript.h"

#include "format/hash.h"
#include "trace/event_forest.h"
#include "trace/file/uint_buffer.h"

#include <stdio.h>

struct digest {
    uint64_t hash; /* of all that the zones have, in their order */
    uint64_t zones, zones_in_forests, losses;
};

static bool add_zone(void *context, const struct trace_cpu_zone *cpu)
{
    struct digest *digest = context;
    digest->zones++;
    for (const struct trace_cpu_zone *each = cpu; each; each = each == cpu ? cpu->parent : NULL) {
        const uint64_t facts[] = {each->zone.site->index,
                                  (uint64_t)each->zone.start_ns,
                                  (uint64_t)cpu->zone.end_ns,
                                  cpu->zone.argument_count,
                                  each->depth,
                                  each->tid,
                                  cpu->end_tid,
                                  cpu->thread->index,
                                  cpu->unfinished};
        digest->hash = hash_bytes(digest->hash, facts, sizeof facts);
    }
    return true;
}

static bool add_loss(void *context, const struct trace_loss *loss)
{
    ((struct digest *)context)->losses += loss->count;
    return true;
}

/* The sum of the lengths of the trees in the range, of which the last must end at *end_ns. */
static int64_t length_of_trees(const struct trace_forest_zone *root,
                               const struct trace_forest_zone *end, int64_t *end_ns)
{
    int64_t ns = 0;
    for (; root < end; root = trace_forest_next_tree(root)) {
        ns += root->length_ns;
        *end_ns = (int64_t)root->start_ns + root->length_ns;
    }
    assert_ptr_equal(root, end);
    return ns;
}

static bool add_forest(void *context, const struct trace_forest *forest)
{
    const struct trace_forest_zone *const end = forest->zones + forest->count;
    const struct trace_forest_zone *ends[TRACE_FOREST_MAX_DEPTH];
    size_t depth = 0;
    int64_t end_ns = 0;
    assert_int_equal(forest->roots_ns, length_of_trees(forest->zones, end, &end_ns));
    assert_int_equal(forest->start_ns, forest->origin_ns + forest->zones->start_ns);
    assert_int_equal(forest->end_ns, forest->origin_ns + end_ns);
    for (const struct trace_forest_zone *zone = forest->zones; zone < end; zone++) {
        assert_true(zone->site < forest->site_count);
        while (depth && ends[depth - 1] <= zone)
            depth--;
        assert_true(depth < TRACE_FOREST_MAX_DEPTH);
        ends[depth++] = trace_forest_next_tree(zone);
        assert_int_equal(zone->length_ns - zone->self_ns,
                         length_of_trees(zone + 1, trace_forest_next_tree(zone), &end_ns));
    }
    ((struct digest *)context)->zones_in_forests += forest->count;
    return trace_forest_visit(forest, add_zone, context);
}

static struct digest digest_of(const char *path, bool takes_forests)
{
    struct digest digest = {0};
    struct trace_error error;
    struct trace *trace = trace_open(path, NULL, NULL, &error);
    const struct trace_visitor visitor = {
        .cpu_zone = add_zone, .loss = add_loss, .cpu_forest = takes_forests ? add_forest : NULL};
    assert_true(trace && trace_read(trace, &visitor, &digest, &error));
    trace_close(trace);
    return digest;
}

struct habits {
    uint32_t names;
    uint32_t begins_in_100; /* of the edges, while it is going deeper */
    uint32_t most_depth;
    uint32_t step_bits;
    uint32_t rarity; /* one in so many edges is followed by something unusual */
    bool has_crooked_clock;
    uint32_t least_percent; /* of its zones, in forests */
};

enum { EDGES = 20000 };

static uint32_t random_below(uint64_t *state, uint32_t limit)
{
    *state = hash_word(*state, 1);
    return (uint32_t)(*state >> 8) % limit;
}

static void add_endless_uint(struct builder_stream *thread)
{
    for (int i = 0; i < 2 * UINT_BUFFER_BYTES; i++)
        builder_bytes(thread, "\x81", 1);
    builder_flush(thread);
}

static void add_oddity(struct builder_stream *thread, uint64_t *random, int64_t *ticks)
{
    const uint32_t choice = random_below(random, 6);
    if (choice == 0)
        builder_argument(thread, (struct trace_argument){"n", TRACE_UINT, .unsigned_value = 1});
    else if (choice == 1)
        *ticks -= 500;
    else if (choice == 2)
        *ticks += (int64_t)1 << random_below(random, 34);
    else if (choice == 3)
        builder_flush(thread);
    else if (choice == 4) /* ends at the same time, in more bytes than they need */
        builder_bytes(thread, "\x81\x80\x00\x81\x80\x80\x00\x81\x80\x80\x80\x00", 12);
    else
        add_endless_uint(thread);
}

static const char *write_trace(struct habits habits)
{
    const char *path = scratch_path("forests.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, 7, "game", 100);
    struct builder_stream *thread = builder_thread(source, 8, "main");
    uint64_t random = habits.names, clock_ns = 1000000;
    int64_t ticks = 1000000, sampled_ticks = ticks;
    for (uint32_t i = 0, depth = 0; i < EDGES; i++) {
        ticks += random_below(&random, 1u << random_below(&random, habits.step_bits + 1));
        const bool deepens = i / 500 % 2 == 0;
        if (depth < habits.most_depth &&
            (random_below(&random, 100) < habits.begins_in_100) == deepens) {
            char name[16];
            snprintf(name, sizeof name, "z%u", random_below(&random, habits.names));
            builder_begin(thread, name, ticks);
            depth++;
        } else {
            builder_end(thread, ticks);
            depth -= depth > 0;
        }
        if (random_below(&random, habits.rarity) == 0)
            add_oddity(thread, &random, &ticks);
        if (habits.has_crooked_clock && i % 900 == 899 && ticks > sampled_ticks) {
            clock_ns += (uint64_t)(ticks - sampled_ticks) * (370 + random_below(&random, 9)) / 1000;
            clock_ns += i / 900 == 11 ? 5000000000 : 0; /* a suspend */
            sampled_ticks = ticks;
            BUILDER_UINTS(builder_definitions(source), ticks, RECORD_HOST_CLOCK, clock_ns, 0);
        }
    }
    builder_stop(source, ticks + 1000);
    builder_close(builder);
    return path;
}

TEST(forests_hold_the_same_zones)
{
    static const struct habits all[] = {
        {1, 50, 1, 6, 100000, false, 90},  /* leaves, and ends with no begin */
        {20, 50, 8, 14, 300, false, 70},   /* steps of one, two and three bytes */
        {20, 55, 8, 12, 1000, true, 60},   /* many pieces of the clock */
        {3, 90, 1000, 4, 1000, false, 5},  /* deeper than a forest */
        {9000, 50, 3, 8, 5000, false, 70}, /* more sites than a forest has */
        {5, 50, 4, 23, 20, true, 0},       /* hardly a long run */
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        const char *path = write_trace(all[i]);
        const struct digest single = digest_of(path, false), found = digest_of(path, true);
        assert_in_range(single.zones, EDGES / 5, EDGES);
        assert_int_equal(found.zones, single.zones);
        assert_int_equal(found.losses, single.losses);
        assert_int_equal(found.hash, single.hash);
        assert_true(100 * found.zones_in_forests >= all[i].least_percent * found.zones);
    }
}

TEST(a_recursion_just_too_deep_for_a_forest_is_read)
{
    enum { REPEATS = 50 };
    const char *path = scratch_path("recursion.gpuz");
    struct builder *builder = builder_create(path);
    struct builder_source *source = builder_process(builder, 7, "game", 100);
    struct builder_stream *thread = builder_thread(source, 8, "main");
    int64_t ticks = 1000000;
    for (int i = 0; i < REPEATS; i++) {
        for (int depth = 0; depth < TRACE_FOREST_MAX_DEPTH + i % 2; depth++)
            builder_begin(thread, "down", ticks += 10);
        for (int depth = 0; depth < TRACE_FOREST_MAX_DEPTH + i % 2; depth++)
            builder_end(thread, ticks += 10);
    }
    builder_stop(source, ticks + 1000);
    builder_close(builder);
    const struct digest found = digest_of(path, true);
    assert_int_equal(found.zones, REPEATS * TRACE_FOREST_MAX_DEPTH + REPEATS / 2);
    assert_int_equal(found.hash, digest_of(path, false).hash);
    assert_true(found.zones_in_forests > 0);
}

TEST(uints_are_decoded_with_and_without_vectors)
{
    enum { COUNT = 3000 };
    uint8_t bytes[4 * COUNT], *starts[COUNT], *end = bytes;
    uint32_t values[COUNT];
    uint64_t random = 1;
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = random_below(&random, 1u << 28) >> random_below(&random, 28);
        end = put_uint(starts[i] = end, values[i]);
    }
    for (int has_vectors = 0; has_vectors < 2; has_vectors++) {
        struct uint_buffer buffer;
        uint_buffer_start(&buffer, bytes);
        const uint16_t *half = buffer.halves;
        for (size_t i = 0; i < COUNT - UINT_BUFFER_BYTES - UINT_BUFFER_KEPT; i++) {
            if (buffer.end - half <= 2) {
                (has_vectors ? uint_buffer_fill : uint_buffer_fill_plainly)(&buffer, half);
                half = buffer.halves;
            }
            assert_ptr_equal(uint_buffer_place(&buffer, bytes, half), starts[i]);
            uint32_t value;
            assert_true(halves_take(&half, &value));
            assert_int_equal(value, values[i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forests_hold_the_same_zones),
        cmocka_unit_test(a_recursion_just_too_deep_for_a_forest_is_read),
        cmocka_unit_test(uints_are_decoded_with_and_without_vectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
