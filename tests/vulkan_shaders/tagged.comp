// Does nothing. A test finds its pipeline in the trace by the value that it gives TAG.
#version 450

#ifndef WIDTH
#define WIDTH 4
#endif

layout(local_size_x = WIDTH, local_size_y = 2) in;
layout(constant_id = 0) const uint TAG = 0;
shared uint sum;

void main()
{
    atomicAdd(sum, TAG);
}
