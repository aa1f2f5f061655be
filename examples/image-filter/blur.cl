__constant sampler_t NEAREST = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// Replaces each pixel with the mean of the square around it.
__kernel void blur(__read_only image2d_t input, __write_only image2d_t output, int radius) {
    int2 here = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int y = -radius; y <= radius; y++)
        for (int x = -radius; x <= radius; x++) sum += read_imagef(input, NEAREST, here + (int2)(x, y));
    write_imagef(output, here, sum / (float)((2 * radius + 1) * (2 * radius + 1)));
}
