// 512-point complex FFTs, one for each work-group of 64, in three radix-8 passes.
#define POINTS 512
#define TEAM 64

static float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

static float2 turn(float half_turns) { return (float2)(cospi(half_turns), sinpi(half_turns)); }

static void radix8(float2 *v, float sign) {
#pragma unroll
    for (int span = 4; span > 0; span /= 2) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            if (i & span) continue;
            float2 difference = v[i] - v[i + span];
            v[i] += v[i + span];
            v[i + span] = times(difference, turn(sign * (i & (span - 1)) / span));
        }
    }
    float2 one = v[1], three = v[3];
    v[1] = v[4], v[4] = one, v[3] = v[6], v[6] = three;
}

// Transforms the points that the team holds, eight each, `TEAM` apart.
static void transform(float2 *v, __local float2 *shared, float sign) {
    int me = get_local_id(0);
#pragma unroll
    for (int done = 1; done < POINTS; done *= 8) {
        int k = me % done;
#pragma unroll
        for (int i = 1; i < 8; i++) v[i] = times(v[i], turn(sign * i * k / (4 * done)));
        radix8(v, sign);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < 8; i++) shared[(me - k) * 8 + k + i * done] = v[i];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < 8; i++) v[i] = shared[me + i * TEAM];
    }
}

#define EACH_POINT for (int i = 0, at = get_group_id(0) * POINTS + get_local_id(0); i < 8; i++, at += TEAM)
#define FFT_KERNEL __kernel __attribute__((reqd_work_group_size(TEAM, 1, 1))) void

FFT_KERNEL forward(__global const float2 *input, __global float2 *output) {
    __local float2 shared[POINTS];
    float2 v[8];
    EACH_POINT v[i] = input[at];
    transform(v, shared, -1);
    EACH_POINT output[at] = v[i];
}

FFT_KERNEL inverse(__global const float2 *input, __global float2 *output) {
    __local float2 shared[POINTS];
    float2 v[8];
    EACH_POINT v[i] = input[at] / POINTS;
    transform(v, shared, 1);
    EACH_POINT output[at] = v[i];
}

FFT_KERNEL convolve(__global const float2 *input, __global const float2 *filter, __global float2 *output) {
    __local float2 shared[POINTS];
    float2 v[8], w[8];
    EACH_POINT v[i] = input[at], w[i] = filter[at % POINTS];
    transform(v, shared, -1);
    transform(w, shared, -1);
    EACH_POINT v[i] = times(v[i], w[i]) / POINTS;
    transform(v, shared, 1);
    EACH_POINT output[at] = v[i];
}
