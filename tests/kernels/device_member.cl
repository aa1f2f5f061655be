// The struct has one size everywhere, but its member has two types.
#ifdef cl_khr_fp64
typedef struct { float value; } cell_t;
#else
typedef struct { int value; } cell_t;
#endif
__kernel void unaffected(__global int *out) { out[0] = 1; }
__kernel void fill(__global cell_t *cells) { cells[0].value = 1; }
#ifdef SWAPPED
__kernel void area(int height, int width) {}
#else
__kernel void area(int width, int height) {}
#endif
