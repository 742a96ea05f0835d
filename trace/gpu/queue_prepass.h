#include "trace/gpu/queues.h"
