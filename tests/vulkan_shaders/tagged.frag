// Takes TAG steps to find a colour.
#version 450

layout(constant_id = 0) const uint TAG = 0;
layout(location = 0) out vec4 color;

void main()
{
    color = gl_FragCoord;
    for (uint i = 0; i < TAG; i++)
        color = sin(color);
}
