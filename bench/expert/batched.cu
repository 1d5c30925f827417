// The demo's kernels for all channels at once, with a block for each channel.
#include "expert/parameters.h"
#include "kernels/builtin.cu" // for Philox

// The copy, the dither and the window in one kernel, with a thread for each sample of a frame.
KERNEL frame_all(const __grid_constant__ batch hop) {
    const auto &channel = hop.channels[blockIdx.x];
    random_state *generator = hop.generators + blockIdx.x;
    int i = threadIdx.x, overlap = hop.size - hop.advance;
    uint64_t drawn = generator->position;
    float sample = i < overlap ? channel.samples[i + hop.advance]
                               : channel.signal[(size_t)*channel.position * hop.advance + (i - overlap)];
    float noise = unit_f32(philox(generator->seed, (drawn + i) / 4).word[(drawn + i) % 4]);
    __syncthreads();
    if (i == 0) generator->position = drawn + hop.size;
    channel.samples[i] = sample;
    hop.frames[blockIdx.x * hop.size + i] =
        (sample + (noise - 0.5f) / 32768) * (0.5f - 0.5f * cospif(2.0f * i / hop.size));
}

// A thread for each band.
KERNEL decibels_all(const __grid_constant__ batch hop) {
    const auto &channel = hop.channels[blockIdx.x];
    unsigned column = *channel.position;
    float mel = hop.mel[blockIdx.x * blockDim.x + threadIdx.x];
    channel.columns[(size_t)column * blockDim.x + threadIdx.x] = 10 * log10f(fmaxf(mel, 1e-12f));
    __syncthreads();
    if (threadIdx.x == 0) *channel.position = (column + 1) % hop.hops;
}
