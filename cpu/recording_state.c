/* The variables of recording_state.h. */
#include "cpu/recording_state.h"

int gpuzone_recording_v1;
atomic_bool session_start_deferred;
atomic_uint recordings_begun;
