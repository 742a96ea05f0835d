#version 450
// A shader before its edit: see heavy.comp.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { vec4 values[]; };

void main()
{
    values[gl_GlobalInvocationID.x] *= 2.0;
}
