/* What the kernels of the corpus share. Their arguments are described in entries.c. Where two threads may write one
 * word, they write the same value or add to it atomically, so that the result does not depend on their order. */
#define KERNEL extern "C" __global__ void

typedef long long i64;
typedef unsigned long long u64;

#define THREAD (static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x))
#define THREADS (static_cast<int>(gridDim.x * blockDim.x))
#define THREAD_64 (static_cast<i64>(blockIdx.x) * blockDim.x + threadIdx.x)
