// Half of the device's local memory, up to 16 KiB. The array's size differs from device to device.
#define CAPACITY ((CL_DEVICE_LOCAL_MEM_SIZE < 32768 ? CL_DEVICE_LOCAL_MEM_SIZE / 2 : 16384) / sizeof(uint))

// Each work-group adds up `length` values, which it stages in `tile`.
static void sum_tile(__global const uint *values, uint count, __global uint *total, __local uint *tile, uint length) {
    uint first = get_group_id(0) * length, me = get_local_id(0), team = get_local_size(0);
    for (uint i = me; i < length; i += team) tile[i] = first + i < count ? values[first + i] : 0;
    for (uint left = length; left > 1; left = (left + 1) / 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = me; i < left / 2; i += team) tile[i] += tile[i + (left + 1) / 2];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 0) atomic_add(total, tile[0]);
}

// Tells the host how this device was compiled for.
__kernel void describe(__global uint *facts) {
    facts[0] = CL_DEVICE_LOCAL_MEM_SIZE;
    facts[1] = CAPACITY;
}

// Sums through an array that the compiler sizes.
__kernel void sum_by_macro(__global const uint *values, uint count, __global uint *total) {
    __local uint tile[CAPACITY];
    sum_tile(values, count, total, tile, CAPACITY);
}

// Sums through an array that the host sizes.
__kernel void sum_by_argument(__global const uint *values, uint count, __global uint *total, __local uint *tile, uint length) {
    sum_tile(values, count, total, tile, length);
}
