typedef enum { ADD, SUBTRACT = -3, MULTIPLY } operation_t;
typedef union { uint bits; float value; uchar bytes[3]; } word_t;
typedef struct __attribute__((packed)) { char tag; long wide; float4 vector; } packed_t;
typedef struct item { float3 position; char tag; long weight; } item_t;
typedef struct { item_t items[2]; word_t word; struct { short length, step; } inner; } nest_t;

__kernel void scalars(__global long *out, char a, uchar b, short c, ushort d, int e, uint f, long g, ulong h, float i) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g, out[7] = h, out[8] = i;
}
__kernel void vectors(__global float *out, char2 a, float3 b, int4 c, ushort8 d, long16 e, __global const float3 *f) {
    out[0] = a.y, out[1] = b.z, out[2] = c.w, out[3] = d.s7, out[4] = e.sf, out[5] = f[1].z;
}
__kernel void halves(__global const half *in, __global half *out) { vstore_half(2 * vload_half(0, in), 0, out); }
__kernel void records(__global float *out, nest_t nest, __global const packed_t *packed, operation_t operation) {
    out[0] = nest.items[1].position.z, out[1] = nest.items[1].weight, out[2] = nest.word.value;
    out[3] = nest.inner.step, out[4] = packed[1].wide, out[5] = packed[1].vector.w, out[6] = operation == MULTIPLY;
}
__kernel void weigh(__global item_t *items, float4 by) { items[get_global_id(0)].weight *= (long)by.w; }
__kernel void add(__global const int *in, __global int *out, int amount) {
    out[get_global_id(0)] = (in ? in[get_global_id(0)] : 0) + amount;
}
__kernel void first_byte(__global const void *in, __global int *out) { out[0] = *(__global const uchar *)in; }
__kernel void positions(__global int *out) {
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    out[(x - get_global_offset(0)) + 2 * (y - get_global_offset(1)) + 4 * (z - get_global_offset(2))] = 100 * x + 10 * y + z;
}
__kernel void nothing(void) {}

// Names that Rust or the bindings have a use for.
typedef struct { int type, self, _padding4; } Program;
typedef enum value { Some = 1 } mode;
typedef enum { ONLY } value;
__kernel void takes_value(value value) {}
__kernel void match(__global int *self, int fn, int None, int self_, Program Result, mode mode) {
    self[0] = fn + None + self_ + Result.type + Result.self + mode;
}
__kernel void load(__global int *program) { program[0] = 1; }
__kernel void origin(__global int *args) { args[0] += 2; }
