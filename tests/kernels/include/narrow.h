#define BITS 32
