/* Reads samples into a tree, and writes it depth first, with each text once. */
#include "cli/view/figures/flame.h"

#include "cli/common/texts.h"

enum { MOST_WRITTEN_NODES = 12000 };

static bool take_sample(void *tree, const struct trace_sample *sample)
{
    stack_tree_add(tree, sample);
    return true;
}

bool flame_read(struct input *input, struct stack_tree *tree)
{
    return input_read(input, &(struct trace_visitor){.sample = take_sample}, tree);
}

static void write_text(struct json *json, struct map *texts, const char *text)
{
    const struct map_entry *entry = map_named(texts, 0, text, sizeof *entry);
    json_uint(json, NULL, entry->index);
}

/* A thread's module is its process. */
static void write_node(struct json *json, const struct stack_node *node, uint64_t depth,
                       struct map *texts)
{
    char *label = node->thread ? thread_label(node->thread) : NULL;
    json_begin_array(json, NULL);
    json_uint(json, NULL, depth);
    write_text(json, texts, label ? label : node->name);
    write_text(json, texts, label ? node->thread->process->name : node->module);
    json_double(json, NULL, node->weight);
    json_uint(json, NULL, node->sample_count);
    json_double(json, NULL, node->left_out);
    json_end_array(json);
    free(label);
}

static void write_kind(struct page_writer *page, const struct stack_node *root, struct map *texts)
{
    struct json *json = &page->json;
    json_begin_object(json, NULL);
    page_name(page, "kind", root->name);
    page_name(page, "unit", root->module);
    json_double(json, "weight", root->weight);
    json_uint(json, "samples", root->sample_count);
    json_begin_array(json, "nodes");
    uint64_t depth = 0;
    for (const struct stack_node *node = root->first_child; node;) {
        write_node(json, node, depth, texts);
        if (node->first_child) {
            node = node->first_child;
            depth++;
            continue;
        }
        for (; !node->next && depth; depth--)
            node = node->parent;
        node = node->next;
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_tree(struct page_writer *page, const void *context)
{
    const struct stack_tree *tree = context;
    struct map texts = {0};
    json_begin_array(&page->json, "flames");
    for (const struct stack_node *root = tree->first_root; root; root = root->next)
        write_kind(page, root, &texts);
    json_end_array(&page->json);
    json_begin_array(&page->json, "texts");
    for (MAP_EACH(map_entry, text, &texts))
        page_name(page, NULL, text->name);
    json_end_array(&page->json);
    map_clear(&texts);
}

void flame_write(struct page_writer *page, struct stack_tree *tree, size_t bytes)
{
    stack_tree_finish(tree, MOST_WRITTEN_NODES);
    while (page_measure(page, write_tree, tree) > bytes && map_count(&tree->nodes))
        stack_tree_finish(tree, map_count(&tree->nodes) * 3 / 4);
    write_tree(page, tree);
}
