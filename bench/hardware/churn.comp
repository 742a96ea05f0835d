// Arithmetic that no compiler can shorten.
#version 450

layout(local_size_x = 64) in;
layout(push_constant) uniform Load { uint iterations; };
layout(binding = 0) writeonly buffer Results { float results[]; };

void main()
{
    vec4 value = vec4(gl_GlobalInvocationID.x, 1, 2, 3) * 0.000001;
    for (uint i = 0; i < iterations; i++)
        value = value * value.yzwx + 0.1;
    results[gl_GlobalInvocationID.x] = dot(value, value);
}
