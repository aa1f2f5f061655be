#pragma once
#define BITS 64
typedef struct { int low, high; } wide_t;
__kernel void only_wide(__global wide_t *out) { out->high = 1; }
