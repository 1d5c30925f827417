/* A program's own cuBLAS calls between Reel's ops. */
#include "peer.h"

#include <cublas_v2.h>
#include <dlfcn.h>

#define FIND(library, name) ((__typeof__(name) *)find_function(library, #name))

enum { SIDE = 16, MATRIX_BYTES = SIDE * SIDE * sizeof(float), WORKSPACE_BYTES = 32 << 20 };

struct products {
    void *library;
    cublasHandle_t handle;
    reel_buffer factor, square;
};

static void *find_function(void *library, const char *name) {
    void *function = dlsym(library, name);
    CHECK_THAT(function, "cuBLAS has no %s", name);
    return function;
}

static void *address_of(reel_buffer buffer) {
    void *address;
    CHECK_OK(reel_buffer_get_address(buffer, &address));
    return address;
}

static void raw_square(const struct products *products) {
    const float one = 1, zero = 0, *factor = address_of(products->factor);
    CHECK_EQUAL(FIND(products->library, cublasSgemm_v2)(products->handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE,
                                                        &one, factor, SIDE, factor, SIDE, &zero,
                                                        address_of(products->square), SIDE),
                CUBLAS_STATUS_SUCCESS);
}

static reel_status square_twice(reel_stream stream, void *user) {
    const struct products *products = user;
    CHECK_OK(reel_fill(stream, products->factor, reel_f32(1)));
    raw_square(products);
    CHECK_OK(reel_copy(stream, products->factor, products->square));
    raw_square(products);
    return reel_copy(stream, products->factor, products->square);
}

static void check_and_clear(reel_stream stream, const struct products *products, float wanted) {
    float found[SIDE * SIDE];
    CHECK_OK(reel_download(stream, found, products->factor, sizeof found));
    for (int i = 0; i < SIDE * SIDE; i++) CHECK_THAT(found[i] == wanted, "%g, not %g", found[i], wanted);
    CHECK_OK(reel_fill(stream, products->factor, reel_f32(0)));
    CHECK_OK(reel_fill(stream, products->square, reel_f32(0)));
}

static void check_stream(const struct peer *peer, struct products *products) {
    void *workspace = address_of(fixture_buffer(peer->fixture, NULL, WORKSPACE_BYTES));
    products->factor = fixture_buffer(peer->fixture, NULL, MATRIX_BYTES);
    products->square = fixture_buffer(peer->fixture, NULL, MATRIX_BYTES);
    CHECK_EQUAL(FIND(products->library, cublasSetStream_v2)(products->handle, peer->raw), 0);
    CHECK_EQUAL(FIND(products->library, cublasSetWorkspace_v2)(products->handle, workspace, WORKSPACE_BYTES), 0);
    CHECK_OK(square_twice(peer->stream, products));
    check_and_clear(peer->stream, products, SIDE * SIDE * SIDE);
    if (peer->kind == STREAM_DEFAULT) return;
    FOR_EACH_MODE(options) {
        reel_graph graph;
        CHECK_OK(reel_capture(peer->stream, &options, square_twice, products, &graph));
        check_and_clear(peer->stream, products, 0);
        CHECK_OK(reel_graph_launch(peer->stream, graph));
        check_and_clear(peer->stream, products, SIDE * SIDE * SIDE);
    }
}

TEST(cublas_calls_keep_their_place_eagerly_and_in_each_mode) {
    for (enum stream_kind kind = STREAM_SHARED; kind <= STREAM_DEFAULT; kind++) {
        struct peer peer = peer_open(kind);
        struct products products = {.library = dlopen(CUBLAS_PATH, RTLD_NOW)};
        CHECK_THAT(products.library, "%s", dlerror());
        CHECK_EQUAL(FIND(products.library, cublasCreate_v2)(&products.handle), 0);
        check_stream(&peer, &products);
        CHECK_EQUAL(FIND(products.library, cublasDestroy_v2)(products.handle), 0);
        peer_close(&peer);
    }
}

/* ---- The bits of reel_gemm_as_cublas ---- */

enum { OPERAND_WORDS = 1 << 21 };

struct comparison {
    struct fixture fixture;
    struct products cublas;
    reel_buffer a, b, c;
};

/* Its words are finite and below 1, as floats and as pairs of halves. */
static reel_buffer random_operand(struct fixture fixture, uint32_t state) {
    static uint32_t words[OPERAND_WORDS];
    for (size_t i = 0; i < OPERAND_WORDS; i++)
        words[i] = ((state = state * 1664525 + 1013904223) & 0x83ff83ff) | 0x38003800;
    return fixture_buffer(fixture, words, sizeof words);
}

static void plain_product(const struct comparison *with, const reel_gemm_layout *layout) {
    const float one = 1, zero = 0, *a = address_of(with->a), *b = address_of(with->b);
    int m = (int)layout->m, n = (int)layout->n, k = (int)layout->k, lda = layout->transpose_a ? k : m;
    cublasOperation_t form = layout->transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N;
    __typeof__(cublasGemmEx) *mixed = FIND(with->cublas.library, cublasGemmEx);
    CHECK_OK(reel_stream_sync(with->fixture.stream));
    CHECK_EQUAL(layout->type == REEL_F32
                    ? FIND(with->cublas.library, cublasSgemm_v2)(with->cublas.handle, form, CUBLAS_OP_N, m, n, k, &one,
                                                                 a, lda, b, k, &zero, address_of(with->c), m)
                    : mixed(with->cublas.handle, form, CUBLAS_OP_N, m, n, k, &one, a, CUDA_R_16F, lda, b, CUDA_R_16F, k,
                            &zero, address_of(with->c), CUDA_R_16F, m, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
                CUBLAS_STATUS_SUCCESS);
    CHECK_DRIVER(cuCtxSynchronize());
}

static void check_same_bits(const struct comparison *with, reel_gemm_layout layout) {
    static char wanted[1 << 20], found[1 << 20];
    reel_stream stream = with->fixture.stream;
    reel_buffer c = reel_slice(with->c, 0, layout.m * layout.n * (layout.type == REEL_F32 ? 4 : 2));
    plain_product(with, &layout);
    CHECK_OK(reel_download(stream, wanted, c, c.size));
    for (int is_replayed = 0; is_replayed < 2; is_replayed++) {
        reel_graph graph = {0};
        CHECK_OK(reel_fill(stream, with->c, reel_u32(0)));
        if (is_replayed) CHECK_OK(reel_capture_begin(stream, NULL));
        CHECK_OK(reel_gemm_as_cublas(stream, &layout, 1, with->a, with->b, 0, c));
        if (is_replayed) CHECK_OK(reel_capture_end(stream, &graph));
        if (is_replayed) CHECK_OK(reel_graph_launch(stream, graph));
        CHECK_OK(reel_download(stream, found, c, c.size));
        CHECK_THAT(!memcmp(found, wanted, c.size), "%zu x %zu x %zu differs; type %d, transposed %d, replayed %d",
                   layout.m, layout.n, layout.k, layout.type, layout.transpose_a, is_replayed);
        CHECK_OK(reel_release(graph.id));
    }
}

TEST(a_product_as_cublas_has_the_bits_of_a_new_handle) {
    static const size_t sizes[][3] = {{1, 64, 4096},  {64, 1, 4096},  {8, 8, 65536},    {32, 32, 32768},
                                      {64, 64, 8192}, {512, 4, 3072}, {256, 256, 4096}, {33, 17, 5000}};
    struct peer peer = peer_open(STREAM_PRIVATE);
    struct comparison with = {peer.fixture,
                              {.library = dlopen(CUBLAS_PATH, RTLD_NOW)},
                              random_operand(peer.fixture, 1),
                              random_operand(peer.fixture, 2),
                              fixture_buffer(peer.fixture, NULL, 1 << 20)};
    with.fixture.stream = peer.stream;
    CHECK_THAT(with.cublas.library, "%s", dlerror());
    CHECK_OK(reel_device_sync(peer.device));
    CHECK_EQUAL(FIND(with.cublas.library, cublasCreate_v2)(&with.cublas.handle), 0);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        for (int form = 0; form < 4; form++)
            check_same_bits(&with, (reel_gemm_layout){sizes[i][0], sizes[i][1], sizes[i][2],
                                                      form & 2 ? REEL_F16 : REEL_F32, .transpose_a = form & 1});
    CHECK_EQUAL(FIND(with.cublas.library, cublasDestroy_v2)(with.cublas.handle), 0);
    peer_close(&peer);
}
