typedef struct { float mass; float3 position; } body_t;
__kernel void scale(__global const float *input, __global float *output, float factor) {}
__kernel void move(__global body_t *bodies) {}
