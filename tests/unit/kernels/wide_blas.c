/* Passes for an OpenBLAS that was built with 64-bit integers, and ends the process if it is asked for a product. */
#include <stdlib.h>

const char *openblas_get_config(void);
int openblas_get_parallel(void);
void cblas_sgemm(void), cblas_dgemm(void);

const char *openblas_get_config(void) {
    return "OpenBLAS 0.3.21  USE64BITINT DYNAMIC_ARCH";
}

int openblas_get_parallel(void) {
    return 1;
}

void cblas_sgemm(void) {
    abort();
}

void cblas_dgemm(void) {
    abort();
}
