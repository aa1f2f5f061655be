__kernel void any_shape(__global int *out) { out[get_global_id(0)] = get_local_size(0); }
__kernel __attribute__((reqd_work_group_size(8, 1, 1))) void eight(__global int *out) {
    out[get_global_id(0)] = get_local_size(0);
}
__kernel void churn(__global uint *values, uint rounds) {
    uint x = values[get_global_id(0)];
    for (uint i = 0; i < rounds; i++) x = (x ^ x >> 7) * 1664525 + 1;
    values[get_global_id(0)] = x;
}
