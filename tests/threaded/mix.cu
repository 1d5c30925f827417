/* Two launches that write one buffer do not commute, so the result tells their order. Both ends of `from` are read,
 * so that a half-written one shows. */
extern "C" __global__ void mix(unsigned *to, unsigned to_words, const unsigned *from, unsigned from_words,
                               unsigned value) {
    unsigned add = from[0] + 2 * from[from_words - 1] + value;
    unsigned share = (to_words + gridDim.x - 1) / gridDim.x, end = min(to_words, (blockIdx.x + 1) * share);
    for (unsigned i = blockIdx.x * share + threadIdx.x; i < end; i += blockDim.x) to[i] = 5 * to[i] + add;
}
