// Counts the steps that each number takes to reach 1.
__kernel void collatz(__global uint *steps) {
    uint count = 0;
    for (ulong unpublished_value = get_global_id(0) + 1; unpublished_value != 1; count++)
        unpublished_value = unpublished_value % 2 ? 3 * unpublished_value + 1 : unpublished_value / 2;
    steps[get_global_id(0)] = count;
}
