// The passes round cuFFT's transforms, for cufft.py. It defines ROWS, COLUMNS, CHANNELS, SIDE and the PADDED sizes.

constexpr int MAP_ROWS = ROWS - SIDE + 1, MAP_COLUMNS = COLUMNS - SIDE + 1;
constexpr int PLANE = PADDED_ROWS * PADDED_COLUMNS, SPECTRUM = PADDED_ROWS * (PADDED_COLUMNS / 2 + 1);
// A block that scans has a thread for four columns.
constexpr int THREADS = 1024;
static_assert(COLUMNS <= 4 * THREADS && COLUMNS % 4 == 0 && PADDED_COLUMNS % 4 == 0, "rows are read in fours");

// A thread's four pixels.
union Quad {
    unsigned words[CHANNELS];
    unsigned char samples[4][CHANNELS];
};

__device__ Quad load(const unsigned *scene, int y, int quad) {
    Quad own;
    for (int word = 0; word < CHANNELS; word++) own.words[word] = scene[(y * (COLUMNS / 4) + quad) * CHANNELS + word];
    return own;
}

__device__ uint2 scan_warp(uint2 own) {
    for (int gap = 1; gap < 32; gap *= 2) {
        const unsigned x = __shfl_up_sync(~0u, own.x, gap), y = __shfl_up_sync(~0u, own.y, gap);
        if (threadIdx.x % 32 >= gap) own = make_uint2(own.x + x, own.y + y);
    }
    return own;
}

// The sum over this thread and all before it.
__device__ uint2 scan(uint2 own) {
    __shared__ uint2 warps[32];
    own = scan_warp(own);
    if (threadIdx.x % 32 == 31) warps[threadIdx.x / 32] = own;
    __syncthreads();
    if (threadIdx.x < 32) warps[threadIdx.x] = scan_warp(warps[threadIdx.x]);
    __syncthreads();
    const uint2 before = threadIdx.x < 32 ? make_uint2(0, 0) : warps[threadIdx.x / 32 - 1];
    return make_uint2(own.x + before.x, own.y + before.y);
}

__device__ float spread(unsigned sum, unsigned squares) {
    return float(1ull * SIDE * SIDE * squares - 1ull * sum * sum) / (SIDE * SIDE);
}

// The first blocks take a channel of the template each, and the others a row of the scene.
extern "C" __global__ void __launch_bounds__(THREADS)
    stage(const unsigned *scene, const unsigned char *cells, float *planes, float *spreads, unsigned *peaks) {
    if (blockIdx.x >= CHANNELS) {
        const int y = blockIdx.x - CHANNELS;
        if (4 * threadIdx.x >= COLUMNS) return;
        const Quad own = load(scene, y, threadIdx.x);
        for (int c = 0; c < CHANNELS; c++) {
            const auto at = [&](int k) { return own.samples[k][c] - 128.0f; };
            reinterpret_cast<float4 *>(planes + c * PLANE + y * PADDED_COLUMNS)[threadIdx.x] =
                make_float4(at(0), at(1), at(2), at(3));
        }
        return;
    }
    __shared__ float mean;
    const int c = blockIdx.x;
    uint2 sums = make_uint2(0, 0);
    for (int cell = threadIdx.x; cell < SIDE * SIDE; cell += THREADS) {
        const unsigned sample = cells[cell * CHANNELS + c];
        sums = make_uint2(sums.x + sample, sums.y + sample * sample);
    }
    sums = scan(sums);
    if (threadIdx.x == THREADS - 1) {
        mean = float(sums.x) / (SIDE * SIDE);
        spreads[c] = spread(sums.x, sums.y);
        peaks[0] = 0;
    }
    __syncthreads();
    for (int cell = threadIdx.x; cell < SIDE * SIDE; cell += THREADS) {
        planes[(CHANNELS + c) * PLANE + cell / SIDE * PADDED_COLUMNS + cell % SIDE] = cells[cell * CHANNELS + c] - mean;
    }
}

extern "C" __global__ void multiply(const float2 *spectra, float2 *product) {
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at >= SPECTRUM) return;
    float2 sum = make_float2(0, 0);
    for (int c = 0; c < CHANNELS; c++) {
        const float2 a = spectra[c * SPECTRUM + at], b = spectra[(CHANNELS + c) * SPECTRUM + at];
        sum = make_float2(sum.x + a.x * b.x + a.y * b.y, sum.y + a.y * b.x - a.x * b.y);
    }
    product[at] = sum;
}

// A block slides exact column sums down a band of rows, and turns the correlation into scores in place.
extern "C" __global__ void __launch_bounds__(THREADS) score(const unsigned *scene, const float *spreads, float *map) {
    __shared__ uint2 before[4 * THREADS + 1];
    const int band = (MAP_ROWS + gridDim.x - 1) / gridDim.x, top = blockIdx.x * band;
    if (top >= MAP_ROWS) return;
    uint2 columns[4][CHANNELS] = {};
    const auto add = [&](int y, unsigned sign) {
        if (4 * threadIdx.x >= COLUMNS) return;
        const Quad own = load(scene, y, threadIdx.x);
        for (int k = 0; k < 4; k++) {
            for (int c = 0; c < CHANNELS; c++) {
                columns[k][c].x += sign * own.samples[k][c];
                columns[k][c].y += sign * own.samples[k][c] * own.samples[k][c];
            }
        }
    };
    float own_spread = 0;
    for (int c = 0; c < CHANNELS; c++) own_spread += spreads[c];
    if (threadIdx.x == 0) before[0] = make_uint2(0, 0);
#pragma unroll 4
    for (int y = top; y < top + SIDE - 1; y++) add(y, 1);
    for (int y = top; y < top + band && y < MAP_ROWS; y++) {
        add(y + SIDE - 1, 1);
        float energy[4] = {};
#pragma unroll
        for (int c = 0; c < CHANNELS; c++) {
            uint2 sum = make_uint2(0, 0);
            for (int k = 0; k < 4; k++) sum = make_uint2(sum.x + columns[k][c].x, sum.y + columns[k][c].y);
            sum = scan(sum);
            for (int k = 3; k >= 0; k--) {
                before[4 * threadIdx.x + k + 1] = sum;
                sum = make_uint2(sum.x - columns[k][c].x, sum.y - columns[k][c].y);
            }
            __syncthreads();
            for (int k = 0, x = threadIdx.x; k < 4; k++, x += THREADS) {
                if (x >= MAP_COLUMNS) continue;
                energy[k] += spread(before[x + SIDE].x - before[x].x, before[x + SIDE].y - before[x].y);
            }
        }
        for (int k = 0, x = threadIdx.x; k < 4; k++, x += THREADS) {
            if (x >= MAP_COLUMNS) continue;
            map[y * PADDED_COLUMNS + x] *= energy[k] > 0 ? rsqrtf(energy[k] * own_spread) / PLANE : 0;
        }
        add(y, ~0u);
    }
}

// `peaks` is a count, and then the column, row and score of each.
extern "C" __global__ void find_peaks(const float *map, float threshold, unsigned most, unsigned *peaks) {
    const int y = blockIdx.y, left = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (left >= MAP_COLUMNS) return;
    const float4 four = *reinterpret_cast<const float4 *>(map + y * PADDED_COLUMNS + left);
    const float own[] = {four.x, four.y, four.z, four.w};
    for (int k = 0, x = left; k < 4; k++, x++) {
        bool is_peak = x < MAP_COLUMNS && own[k] >= threshold;
        for (int near = 0; is_peak && near < 9; near++) {
            const unsigned column = x + near % 3 - 1, row = y + near / 3 - 1;
            is_peak = column >= MAP_COLUMNS || row >= MAP_ROWS || map[row * PADDED_COLUMNS + column] <= own[k];
        }
        const unsigned place = is_peak ? atomicAdd(peaks, 1u) : most;
        if (place < most) {
            peaks[3 * place + 1] = x, peaks[3 * place + 2] = y, peaks[3 * place + 3] = __float_as_uint(own[k]);
        }
    }
}
