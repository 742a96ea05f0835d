// Arithmetic that no compiler can shorten.
#version 450

layout(push_constant) uniform Load { uint iterations; };
layout(location = 0) out vec4 color;

void main()
{
    vec4 value = gl_FragCoord * 0.0001;
    for (uint i = 0; i < iterations; i++)
        value = value * value.yzwx + 0.1;
    color = value;
}
