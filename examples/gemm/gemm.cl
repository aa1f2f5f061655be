#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Multiplies two square matrices whose size is a multiple of TILE.
__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void gemm(__global const REAL *a, __global const REAL *b, __global REAL *c, uint size) {
    __local REAL left[TILE][TILE], right[TILE][TILE];
    uint x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    REAL sum = 0;
    for (uint start = 0; start < size; start += TILE) {
        left[y][x] = a[row * size + start + x];
        right[y][x] = b[(start + y) * size + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * size + column] = sum;
}
