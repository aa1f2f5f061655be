#define BASE 6
