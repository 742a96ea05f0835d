// Takes a time that is in proportion to `rounds`. Each `variant` is another pipeline to compile.
#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint variant = 0;
layout(push_constant) uniform Size { uint rounds; };
layout(binding = 0) writeonly buffer Results { float results[64]; };

#define TWICE(code) code code

void main()
{
    float value = float(gl_LocalInvocationIndex + variant);
    for (uint i = 0; i < rounds; i++) {
        TWICE(TWICE(TWICE(TWICE(TWICE(value = fract(value * 1.37 + 0.11);)))))
    }
    results[gl_LocalInvocationIndex] = value;
}
