// Takes a time that is in proportion to `rounds`.
#version 450
layout(push_constant) uniform Size { uint rounds; };
layout(location = 0) out vec4 color;

void main()
{
    float value = gl_FragCoord.x;
    for (uint i = 0; i < rounds; i++)
        value = fract(value * 1.37 + 0.11);
    color = vec4(value);
}
