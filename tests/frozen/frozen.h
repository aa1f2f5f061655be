#pragma once
typedef enum { FIRST, SECOND } kind_t;
typedef struct { float3 position; int value; char name[3]; } cell_t;
