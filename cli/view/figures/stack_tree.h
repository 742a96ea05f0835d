/* Samples' call stacks, merged by kind, thread and function, in bounded memory. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_STACK_TREE_H
#define GPUZONE_CLI_VIEW_FIGURES_STACK_TREE_H

#include "analysis/common.h"
#include "trace/events.h"

/* Its texts last as long as the input. */
struct stack_node {
    struct map_entry entry; /* by its parent, and its kind, thread or function */
    struct stack_node *parent, *root;
    const char *name, *module;         /* of a root, the kind and the unit */
    const struct trace_thread *thread; /* of a root's child, which has no name */
    double weight;
    double left_out; /* the weight of children that were too light to keep */
    uint64_t sample_count;
    struct stack_node *first_child, *next; /* once it is finished; the heaviest first */
};

/* Starts as zeros. */
struct stack_tree {
    struct map nodes; /* each comes after its parent */
    struct map kinds;
    struct stack_node *first_root; /* once it is finished */
};

void stack_tree_add(struct stack_tree *tree, const struct trace_sample *sample);
/* Keeps at most that many nodes, and links them. It may be finished again, with fewer. */
void stack_tree_finish(struct stack_tree *tree, size_t most_nodes);
void stack_tree_free(struct stack_tree *tree);

#endif
