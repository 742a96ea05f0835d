#version 450
layout(local_size_x_id = 3, local_size_y = 2) in;
layout(constant_id = 5) const int STEPS = 1;
shared int total;

void main()
{
    atomicAdd(total, STEPS);
}
