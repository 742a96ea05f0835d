// A square over a quarter of the viewport, at a place that differs from draw to draw.
#version 450

void main()
{
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    vec2 place = fract(gl_InstanceIndex * vec2(0.618, 0.414));
    gl_Position = vec4(corner + place - 1, 0, 1);
}
