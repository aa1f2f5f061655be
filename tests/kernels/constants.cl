#ifdef WIDE
#define CHANNELS X(RED) X(ALPHA) X(DEPTH)
#define STEP 2
#else
#define CHANNELS X(RED) X(DEPTH)
#define STEP 1
#endif
#define X(name) name,
#define DECLARE(name, value) constant int name = value;
enum { CHANNELS };
DECLARE(BY_ARGUMENT, STEP)
int between(void) { return 0; }

typedef struct { char a; int b; } loose_t;
#ifdef WIDE
#pragma pack(1)
#endif
typedef int spacer_t;
typedef struct { char a; int b; } sometimes_packed_t;
#pragma pack()
#define SOMETIMES_PACKED sizeof(sometimes_packed_t)
#pragma pack(push, STEP)
typedef struct { char a; int b; } by_macro_t;
#pragma pack(pop)
#define PACKED_BY_MACRO sizeof(by_macro_t)

#ifdef NEVER_GIVEN
#define WIDE
#endif
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
typedef struct ALIGNED(4) { int v[STEP]; } row_t;
#define ROW_SIZE sizeof(row_t)
#ifdef WIDE
_Pragma("pack(push, 1)")
#endif
typedef int another_spacer_t;
typedef struct { char a; int b; } by_operator_t;
#pragma pack()
#define PACKED_BY_OPERATOR sizeof(by_operator_t)
#ifdef CLK_RGBA
#define KNOWS_FORMATS 1
#else
#define KNOWS_FORMATS 0
#endif

#define FIXED_NAMES Y(NORTH) Y(SOUTH)
#define Y(name) name,
enum { FIXED_NAMES };
constant int BRACED[][2] = { { 1, 2 }, { 3, 4 }, { 5, 6 } };
#define BRACED_ROWS (sizeof BRACED / sizeof BRACED[0])
#define TINY 0x1.8p-24f
#define GAP (FLT_EPSILON * 4)
#define BYTE ((uchar)200)
#define WIDENED (BYTE + BYTE)

#ifdef WIDE
typedef long counter;
#else
typedef int counter;
kernel void count(global counter *out) { *out = 1; }
#endif

kernel void report(global long *out) {
    out[0] = DEPTH, out[1] = BY_ARGUMENT, out[2] = SOMETIMES_PACKED, out[3] = PACKED_BY_MACRO;
    out[4] = ROW_SIZE, out[5] = PACKED_BY_OPERATOR, out[6] = KNOWS_FORMATS;
}
