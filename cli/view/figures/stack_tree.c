/* Whenever the tree is full, its lighter half is folded into the parents. A stack that comes again
 * afterwards starts anew, so a node may lack some weight, which then is in its parent's `left_out`.
 */
#include "cli/view/figures/stack_tree.h"

enum { MOST_NODES = 100000 };

typedef ARRAY(struct stack_node *) node_list;

/* Kinds have different units, so nodes compare by their shares. None has more than its parent. */
static double share_of(const struct stack_node *node)
{
    return !node->parent ? 2 : node->root->weight > 0 ? node->weight / node->root->weight : 0;
}

/* The heaviest first, and parents before their children. */
static int compare_nodes(const void *left, const void *right)
{
    const struct stack_node *a = *(struct stack_node *const *)left;
    const struct stack_node *b = *(struct stack_node *const *)right;
    const int order = COMPARE(share_of(b), share_of(a));
    return order ? order : COMPARE(a->entry.index, b->entry.index);
}

/* Returns the nodes that are left, the heaviest first. */
static node_list prune(struct stack_tree *tree, size_t most_nodes)
{
    node_list nodes = {0};
    for (MAP_EACH(stack_node, node, &tree->nodes)) {
        node->entry.index = (uint32_t)nodes.count; /* removals have left these out of order */
        ARRAY_APPEND(nodes, node);
    }
    array_sort(&nodes, compare_nodes);
    for (; nodes.count > most_nodes; nodes.count--) {
        struct stack_node *node = nodes.items[nodes.count - 1];
        if (node->parent)
            node->parent->left_out += node->weight;
        map_remove(&tree->nodes, node);
    }
    return nodes;
}

static struct stack_node *add_to_child(struct stack_tree *tree, struct stack_node *parent,
                                       uint32_t index, const struct trace_sample *sample)
{
    struct stack_node *node = allocated(map_get(&tree->nodes, parent, index, sizeof *node));
    node->parent = parent;
    node->root = parent ? parent->root : node;
    node->weight += (double)sample->weight;
    node->sample_count++;
    return node;
}

void stack_tree_add(struct stack_tree *tree, const struct trace_sample *sample)
{
    if (map_count(&tree->nodes) > MOST_NODES)
        free(prune(tree, MOST_NODES / 2).items);
    const struct map_entry *kind = map_named(&tree->kinds, 0, sample->kind, sizeof *kind);
    struct stack_node *node = add_to_child(tree, NULL, kind->index, sample);
    node->name = sample->kind;
    node->module = sample->unit;
    node = add_to_child(tree, node, sample->thread->index, sample);
    node->thread = sample->thread;
    for (size_t i = sample->stack.count; i-- > 0;) {
        const struct trace_stack_frame *frame = sample->stack.frames[i];
        node = add_to_child(tree, node, frame->function_index, sample);
        node->name = frame->function;
        node->module = frame->module;
    }
}

void stack_tree_finish(struct stack_tree *tree, size_t most_nodes)
{
    const node_list nodes = prune(tree, most_nodes);
    tree->first_root = NULL;
    for (size_t i = 0; i < nodes.count; i++)
        nodes.items[i]->first_child = NULL;
    for (size_t i = nodes.count; i-- > 0;) {
        struct stack_node *node = nodes.items[i];
        struct stack_node **first = node->parent ? &node->parent->first_child : &tree->first_root;
        node->next = *first;
        *first = node;
    }
    free(nodes.items);
}

void stack_tree_free(struct stack_tree *tree)
{
    map_clear(&tree->nodes);
    map_clear(&tree->kinds);
}
