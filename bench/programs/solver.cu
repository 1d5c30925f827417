// Heats a square plate whose edges are held at zero, with implicit time steps that conjugate gradients solve.
//
// The stencil and the limits are in __constant__ memory. The iterations are the body of a while node, so the GPU
// decides when to stop. A step is one time step: a launch of the graph, and the wait for the solve's outcome.
#include "common.cuh"

struct Coefficients {
    float centre, along_x, along_y; // The five-point stencil of A, which is I minus the time step times the Laplacian.
    float tolerance;                // The factor by which a solve shrinks its residual.
    int max_iterations;
};

__constant__ Coefficients coefficients;

// The plate conducts better along x than along y.
constexpr float DIFFUSION_X = 8.0f, DIFFUSION_Y = 5.0f;
static const Coefficients HEAT = {1 + 2 * DIFFUSION_X + 2 * DIFFUSION_Y, -DIFFUSION_X, -DIFFUSION_Y, 1e-5f, 500};

// The scalars of a solve.
struct Progress {
    float alpha, beta;
    float squares, target; // The residual's squared norm, and that at which the solve has converged.
    int iterations, unfinished;
};

__device__ float apply_stencil(const float *v, int i, int side) {
    int x = i % side, y = i / side;
    float beside = (x > 0 ? v[i - 1] : 0.0f) + (x < side - 1 ? v[i + 1] : 0.0f);
    float above_and_below = (y > 0 ? v[i - side] : 0.0f) + (y < side - 1 ? v[i + side] : 0.0f);
    return coefficients.centre * v[i] + coefficients.along_x * beside + coefficients.along_y * above_and_below;
}

// A dot product takes two kernels: each block of the first stores its sum, and the single block of the second adds
// those.
__device__ void store_partial(float *partials, float term) {
    float sum = block_sum(term);
    if (threadIdx.x == 0) partials[blockIdx.x] = sum;
}

__device__ float add_partials(const float *partials, int count) {
    float sum = 0.0f;
    for (int i = threadIdx.x; i < count; i += blockDim.x) sum += partials[i];
    return block_sum(sum);
}

// b = u + source, and r = p = b - A u: the old temperatures are the first guess at the new ones.
__global__ void first_residual(float *b, float *r, float *p, float *partials, const float *u, const float *source,
                               int side) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float residual = 0.0f;
    if (i < side * side) {
        b[i] = u[i] + source[i];
        residual = b[i] - apply_stencil(u, i, side);
        r[i] = p[i] = residual;
    }
    store_partial(partials, residual * residual);
}

__global__ void begin_solve(Progress *progress, const float *partials, int count) {
    float squares = add_partials(partials, count);
    if (threadIdx.x != 0) return;
    progress->squares = squares;
    progress->target = squares * coefficients.tolerance * coefficients.tolerance;
    progress->iterations = 0;
}

// q = A p, and the partial sums of p . q.
__global__ void apply_operator(float *q, float *partials, const float *p, int side) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float term = 0.0f;
    if (i < side * side) {
        q[i] = apply_stencil(p, i, side);
        term = p[i] * q[i];
    }
    store_partial(partials, term);
}

__global__ void find_alpha(Progress *progress, const float *partials, int count) {
    float curvature = add_partials(partials, count);
    if (threadIdx.x == 0) progress->alpha = progress->squares / curvature;
}

// u += alpha p and r -= alpha q, and the partial sums of r . r.
__global__ void update_solution(float *u, float *r, float *partials, const float *p, const float *q,
                                const Progress *progress, int cells) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float residual = 0.0f;
    if (i < cells) {
        float alpha = progress->alpha;
        u[i] += alpha * p[i];
        residual = r[i] - alpha * q[i];
        r[i] = residual;
    }
    store_partial(partials, residual * residual);
}

__global__ void find_beta(Progress *progress, const float *partials, int count) {
    float squares = add_partials(partials, count);
    if (threadIdx.x != 0) return;
    progress->beta = squares / progress->squares;
    progress->squares = squares;
    progress->iterations++;
    progress->unfinished = squares > progress->target && progress->iterations < coefficients.max_iterations;
}

__global__ void update_direction(float *p, const float *r, const Progress *progress, int cells) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < cells) p[i] = r[i] + progress->beta * p[i];
}

__global__ void set_condition(cudaGraphConditionalHandle condition, const Progress *progress) {
    cudaGraphSetConditional(condition, progress->unfinished);
}

struct Plate {
    cudaStream_t stream;
    int side, cells, blocks;
    float *u, *source, *b, *r, *p, *q, *partials;
    Progress *progress, *progress_on_host;
};

static Plate cold_plate(int side, cudaStream_t stream) {
    Plate s;
    s.stream = stream;
    s.side = side;
    s.cells = side * side;
    s.blocks = blocks_for(s.cells);
    for (float **field : {&s.u, &s.source, &s.b, &s.r, &s.p, &s.q}) *field = device_array<float>(s.cells);
    s.partials = device_array<float>(s.blocks);
    s.progress = device_array<Progress>(1);
    CHECK(cudaMallocHost(&s.progress_on_host, sizeof(Progress)));
    CHECK(cudaMemsetAsync(s.u, 0, s.cells * sizeof(float), stream));
    fill_seeded(s.source, s.cells, 1, 1.0f, 1.0f, stream);
    return s;
}

static void queue_beginning(const Plate &s) {
    first_residual<<<s.blocks, BLOCK, 0, s.stream>>>(s.b, s.r, s.p, s.partials, s.u, s.source, s.side);
    begin_solve<<<1, BLOCK, 0, s.stream>>>(s.progress, s.partials, s.blocks);
    CHECK(cudaGetLastError());
}

static void queue_iteration(const Plate &s) {
    apply_operator<<<s.blocks, BLOCK, 0, s.stream>>>(s.q, s.partials, s.p, s.side);
    find_alpha<<<1, BLOCK, 0, s.stream>>>(s.progress, s.partials, s.blocks);
    update_solution<<<s.blocks, BLOCK, 0, s.stream>>>(s.u, s.r, s.partials, s.p, s.q, s.progress, s.cells);
    find_beta<<<1, BLOCK, 0, s.stream>>>(s.progress, s.partials, s.blocks);
    update_direction<<<s.blocks, BLOCK, 0, s.stream>>>(s.p, s.r, s.progress, s.cells);
    CHECK(cudaGetLastError());
}

static Progress read_progress(const Plate &s) {
    CHECK(cudaMemcpyAsync(s.progress_on_host, s.progress, sizeof(Progress), cudaMemcpyDeviceToHost, s.stream));
    CHECK(cudaStreamSynchronize(s.stream));
    return *s.progress_on_host;
}

// Returns the node's body, which is still empty.
static cudaGraph_t add_while_node(cudaGraph_t graph, cudaGraphNode_t after, cudaGraphConditionalHandle condition) {
    cudaGraphNodeParams parameters = {};
    parameters.type = cudaGraphNodeTypeConditional;
    parameters.conditional.handle = condition;
    parameters.conditional.type = cudaGraphCondTypeWhile;
    parameters.conditional.size = 1;
    cudaGraphNode_t node;
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddNode(&node, graph, &after, nullptr, 1, &parameters));
#else
    CHECK(cudaGraphAddNode(&node, graph, &after, 1, &parameters));
#endif
    return parameters.conditional.phGraph_out[0];
}

static cudaGraph_t build_time_step(const Plate &s) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(s.stream, cudaStreamCaptureModeGlobal));
    queue_beginning(s);
    cudaGraphNode_t beginning = last_captured_node(s.stream);
    CHECK(cudaStreamEndCapture(s.stream, &graph));

    // Each launch sets the condition to 1, so the body runs at least once.
    cudaGraphConditionalHandle condition;
    CHECK(cudaGraphConditionalHandleCreate(&condition, graph, 1, cudaGraphCondAssignDefault));
    cudaGraph_t body = add_while_node(graph, beginning, condition);
    CHECK(cudaStreamBeginCaptureToGraph(s.stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
    queue_iteration(s);
    set_condition<<<1, 1, 0, s.stream>>>(condition, s.progress);
    CHECK(cudaGetLastError());
    CHECK(cudaStreamEndCapture(s.stream, &body));
    return graph;
}

struct Simulation {
    std::vector<float> source, temperatures, last_right_side;
    std::vector<float> squares; // Each solve's last squared residual.
    std::vector<int> iterations;
    std::vector<double> step_times;
};

static Simulation simulate(int side, int steps, Launch launch, cudaStream_t stream) {
    Plate plate = cold_plate(side, stream);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    if (launch == Launch::graph) {
        graph = build_time_step(plate);
        CHECK(cudaGraphInstantiate(&executable, graph, 0));
    }

    Simulation simulation;
    for (int step = 0; step < steps; step++) {
        double start = microseconds();
        if (executable) {
            CHECK(cudaGraphLaunch(executable, stream));
        } else {
            queue_beginning(plate);
            do {
                queue_iteration(plate);
            } while (read_progress(plate).unfinished);
        }
        Progress end = read_progress(plate);
        simulation.step_times.push_back(microseconds() - start);
        if (!(end.squares <= end.target && end.target > 0))
            fail("step %d did not converge: after %d iterations the squared residual is %g, and its target %g", step,
                 end.iterations, end.squares, end.target);
        simulation.squares.push_back(end.squares);
        simulation.iterations.push_back(end.iterations);
    }
    if (executable) {
        CHECK(cudaGraphExecDestroy(executable));
        CHECK(cudaGraphDestroy(graph));
    }
    simulation.source = download(plate.source, plate.cells, stream);
    simulation.temperatures = download(plate.u, plate.cells, stream);
    simulation.last_right_side = download(plate.b, plate.cells, stream);
    return simulation;
}

// The neighbours' part of A u at one cell, in float64 on the host.
static double neighbours(const std::vector<double> &u, int i, int side) {
    auto at = [&](int x, int y) { return x < 0 || y < 0 || x >= side || y >= side ? 0.0 : u[y * side + x]; };
    int x = i % side, y = i / side;
    return HEAT.along_x * (at(x - 1, y) + at(x + 1, y)) + HEAT.along_y * (at(x, y - 1) + at(x, y + 1));
}

// Conjugate gradients only update their residual, so this computes that of the last solve afresh.
static void expect_solved(const Simulation &simulation, int side) {
    std::vector<double> u(simulation.temperatures.begin(), simulation.temperatures.end());
    double residual_squares = 0, right_side_squares = 0;
    for (int i = 0; i < side * side; i++) {
        double b = simulation.last_right_side[i], residual = b - HEAT.centre * u[i] - neighbours(u, i, side);
        residual_squares += residual * residual;
        right_side_squares += b * b;
    }
    double relative = std::sqrt(residual_squares / right_side_squares);
    if (!(relative < 5e-5)) fail("the last solve leaves a residual of %g of its right side", relative);
}

// The same time steps by Gauss-Seidel sweeps, each of which shrinks the error by at least 1 / centre of itself.
static std::vector<double> reference_temperatures(const std::vector<float> &source, int side, int steps) {
    std::vector<double> u(source.size());
    for (int step = 0; step < steps; step++) {
        std::vector<double> old = u;
        for (int sweep = 0; sweep < 500; sweep++)
            for (int i = 0; i < side * side; i++) u[i] = (old[i] + source[i] - neighbours(u, i, side)) / HEAT.centre;
    }
    return u;
}

int main(int argc, char **argv) {
    const int side = 256, steps = 100;
    bool check = parse_check_option(argc, argv);
    cudaStream_t stream = open_gpu();
    CHECK(cudaMemcpyToSymbolAsync(coefficients, &HEAT, sizeof HEAT, 0, cudaMemcpyHostToDevice, stream));
    Simulation simulation = simulate(side, steps, Launch::graph, stream);
    expect_solved(simulation, side);

    if (check) {
        Simulation plain = simulate(side, steps, Launch::plain, stream);
        expect_same_bits("iterations", simulation.iterations, plain.iterations);
        expect_same_bits("residuals", simulation.squares, plain.squares);
        expect_same_bits("temperatures", simulation.temperatures, plain.temperatures);

        const int tiny_side = 21, tiny_steps = 4;
        Simulation tiny = simulate(tiny_side, tiny_steps, Launch::graph, stream);
        expect_close("temperatures", tiny.temperatures, reference_temperatures(tiny.source, tiny_side, tiny_steps),
                     1e-4);
    }
    report(Checksum().add(simulation.temperatures).add(simulation.squares).add(simulation.iterations),
           simulation.step_times);
    return 0;
}
