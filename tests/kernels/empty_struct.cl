typedef struct {} nothing_t;

kernel void after_nothing(nothing_t nothing, global int *out, int value) { *out = value; }
