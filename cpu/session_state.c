/* The variables of session_state.h. */
#include "cpu/session_state.h"

int gpuzone_recording_v1;
atomic_bool session_start_deferred;
atomic_uint recordings_begun;
