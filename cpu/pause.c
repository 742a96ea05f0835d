/* The variable of pause.h. */
#include "cpu/pause.h"

static const uint32_t no_state;
const uint32_t *capture_state_word = &no_state;
