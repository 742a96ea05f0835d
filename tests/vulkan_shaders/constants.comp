// Has a constant of each type, and two for its workgroup's size.
#version 450

layout(local_size_x = 2, local_size_y = 3, local_size_z = 2) in;
layout(local_size_x_id = 10, local_size_y_id = 11) in;
layout(constant_id = 0) const uint TAG = 0;
layout(constant_id = 1) const int OFFSET = 0;
layout(constant_id = 2) const float SCALE = 1;
layout(constant_id = 3) const bool FAST = false;
shared uint sum;

void main()
{
    atomicAdd(sum, FAST ? TAG : uint(OFFSET * SCALE));
}
