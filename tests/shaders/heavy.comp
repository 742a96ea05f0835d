#version 450
// light.comp after an edit that keeps more values alive than a GPU has registers.
layout(local_size_x = 64) in;
layout(binding = 0) coherent volatile buffer Data { vec4 values[]; };

#define FOUR(F, n) F(n) F(n + 1) F(n + 2) F(n + 3)
#define TWENTY(F, n) FOUR(F, n) FOUR(F, n + 4) FOUR(F, n + 8) FOUR(F, n + 12) FOUR(F, n + 16)
#define ALL(F) TWENTY(F, 0) TWENTY(F, 20) TWENTY(F, 40) TWENTY(F, 60)
#define LOAD(n) kept[n] = values[i + n];
#define STORE(n) values[i + n] = kept[n];

void main()
{
    uint i = gl_GlobalInvocationID.x;
    vec4 kept[80];
    ALL(LOAD)
    ALL(STORE)
}
