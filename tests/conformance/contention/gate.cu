/* The kernels of the tests in which streams are held up. */

/* For words that the host uses while the kernel runs. */
#ifdef __REEL_CPU__
#define LOAD(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define STORE(word, value) __atomic_store_n(word, value, __ATOMIC_RELEASE)
#else
#define LOAD(word) (*(const volatile unsigned *)(word))
#define STORE(word, value) (*(volatile unsigned *)(word) = (value), __threadfence_system())
#endif

/* It never gives up: a test whose call waits for this kernel by mistake must hang, and not pass late. */
extern "C" __global__ void wait_until_open(const unsigned *is_open) {
    while (!LOAD(is_open)) __nanosleep(500000);
}

extern "C" __global__ void count_if_zero(unsigned *count, const unsigned *word, unsigned value) {
    if (*word == 0 && value == 0) STORE(count, LOAD(count) + 1);
}

extern "C" __global__ void append_digit(unsigned *number, unsigned digit) {
    *number = 10 * *number + digit;
}
