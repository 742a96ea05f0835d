/* The answer `flame`. */
#ifndef GPUZONE_CLI_VIEW_FIGURES_FLAME_H
#define GPUZONE_CLI_VIEW_FIGURES_FLAME_H

#include "cli/input/input.h"
#include "cli/view/figures/stack_tree.h"
#include "cli/view/page.h"

/* Takes a reading. The tree starts as zeros; free it whatever this returns. */
bool flame_read(struct input *input, struct stack_tree *tree);
/* Writes `texts` and `flames`. Light nodes are left out until they fit in `bytes`. */
void flame_write(struct page_writer *page, struct stack_tree *tree, size_t bytes);

#endif
