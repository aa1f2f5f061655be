#ifndef FACTOR
#define FACTOR 2
#endif
__kernel void scale(__global int *values) { values[get_global_id(0)] *= FACTOR; }
