typedef struct { float3 position; float mass; } particle_t;
__kernel void advance(__global particle_t *particles, float4 step) {
    particles[get_global_id(0)].position += step.xyz;
}
