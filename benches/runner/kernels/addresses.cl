// What would differ if a cubin were assembled without the driver's own options.
__kernel void addresses(__global float *out, __local int *given) {
    __local int own[4];
    __local int *volatile first = own, *volatile second = given;
    out[get_global_id(0)] = (first == 0) + 2 * (second == 0) + 4 * (size_t)first + 65536 * (size_t)second;
}
