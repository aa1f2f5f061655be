typedef struct { int count; size_t length; } span_t;
__kernel void private_pointer(int *x) {}
__kernel void pointer_to_pointer(__global int *__global *x) {}
__kernel void takes_bool(bool x) {}
__kernel void takes_half(half x) {}
__kernel void takes_size(size_t x) {}
__kernel void takes_difference(ptrdiff_t x) {}
__kernel void takes_addresses(intptr_t x, uintptr_t y) {}
__kernel void takes_event(event_t x) {}
__kernel void takes_span(span_t x) {}
__kernel int returns(void) { return 1; }
__kernel void step(void) {}
