__kernel void local_size(__global ulong *out) {
    __local volatile uchar array[CL_DEVICE_LOCAL_MEM_SIZE / 4];
    array[sizeof array - 1] = 4;
    out[0] = sizeof array * array[sizeof array - 1];
}
