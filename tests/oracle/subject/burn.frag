// Takes a time that is in proportion to `rounds`. Each `variant` is another pipeline.
#version 450
layout(constant_id = 0) const uint variant = 0;
layout(push_constant) uniform Size { uint rounds; };
layout(location = 0) out vec4 color;

void main()
{
    float value = gl_FragCoord.x + float(variant);
    for (uint i = 0; i < rounds; i++)
        value = fract(value * 1.37 + 0.11);
    color = vec4(value);
}
