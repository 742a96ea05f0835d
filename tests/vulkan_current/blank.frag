// Writes nothing, so it needs no attachment.
#version 450

void main()
{
}
