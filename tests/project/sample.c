/* Runs a sample of the manual that is not a whole program. docs.sh names its file in SAMPLE. */
#include <reel/reel.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 1024, ROUNDS = 10 };

static const char source[] = "#define I (blockIdx.x * blockDim.x + threadIdx.x)\n"
                             "struct view { float *data; int count; };\n"
                             "__global__ void diffuse(float *to, const float *from) { to[I] = from[I] / 2; }\n"
                             "__global__ void react(float *u, float *v, int round) { v[I] += u[I]++ * round; }\n"
                             "__global__ void negate(view values) { if (I < values.count) values.data[I] *= -1; }\n";

/* These are not static, since a sample may leave any of them unused. */
reel_device device;
reel_stream stream;
reel_kernel diffuse, react, negate;
reel_buffer u, u2, v, v2, x, y, weights;
reel_shape shape;

static void must(reel_status status) {
    if (status == REEL_OK) return;
    fprintf(stderr, "%s\n", reel_error());
    exit(1);
}

static void run_sample(void) {
#ifdef SAMPLE
#include SAMPLE
#endif
}

int main(void) {
    reel_module module;
    must(reel_device_open(NULL, &device));
    must(reel_stream_create(device, NULL, &stream));
    must(reel_module_compile(device, source, NULL, &module));
    must(reel_module_get_kernel(module, "diffuse", &diffuse));
    must(reel_module_get_kernel(module, "react", &react));
    must(reel_module_get_kernel(module, "negate", &negate));
    reel_buffer *buffers[] = {&u, &u2, &v, &v2, &x, &y, &weights, NULL};
    for (reel_buffer **buffer = buffers; *buffer; buffer++)
        must(reel_buffer_create(device, CELLS * sizeof(float), 0, *buffer));
    shape = reel_cover(CELLS, 256);

    run_sample();
    must(reel_device_close(device));
    return 0;
}
