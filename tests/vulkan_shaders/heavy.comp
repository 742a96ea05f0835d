// Holds TAG vectors at once, so that a compiler's statistics depend on it.
#version 450

layout(local_size_x = 64) in;
layout(constant_id = 0) const uint TAG = 1;
layout(binding = 0) buffer Data { vec4 values[]; };

void main()
{
    vec4 held[TAG];
    for (uint i = 0; i < TAG; i++)
        held[i] = values[gl_GlobalInvocationID.x * TAG + i];
    for (uint i = 0; i < TAG; i++)
        values[gl_GlobalInvocationID.x + i] = held[i] * held[TAG - 1 - i];
}
