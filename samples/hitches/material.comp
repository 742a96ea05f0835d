#version 450
// Each value of the constant makes a new pipeline, which no cache has seen. The shader is long so
// that making one takes far longer than the loop around it, on any driver.
layout(local_size_x = 8) in;
layout(constant_id = 0) const uint variant = 0;
shared float tint;

#define FOUR_TIMES(step) step step step step

void main()
{
    float value = float(variant + gl_LocalInvocationIndex);
    FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(value = sin(value) + cos(value * 1.37);)))
    tint = value;
}
