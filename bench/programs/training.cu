// Trains a multilayer perceptron to classify seeded data, with cuBLAS for the products and Adam for the updates.
//
// All device memory is one arena. The batch and the learning rate change with each step, so the host captures the step
// again and passes it to cudaGraphExecUpdate. A step is that, the launch, and the wait for the loss.
#include "common.cuh"

#include <cublas_v2.h>

#define CHECK_CUBLAS(call) check_cublas(call, #call, __LINE__)

static void check_cublas(cublasStatus_t status, const char *call, int line) {
    if (status != CUBLAS_STATUS_SUCCESS) fail("%s:%d: %s: %s", __FILE__, line, call, cublasGetStatusString(status));
}

constexpr int STEPS = 200;
constexpr int BATCHES = 64; // The size of the data set, which training goes through again and again.
constexpr float PEAK_RATE = 1e-3f, BETA1 = 0.9f, BETA2 = 0.999f, ADAM_EPSILON = 1e-8f;
constexpr size_t ARENA_BYTES = 96 << 20, WORKSPACE_BYTES = 32 << 20;

struct Shape {
    int batch;
    std::vector<int> widths; // From the features to the classes.
};

// Each sample is noise around the centre of its class.
__global__ void make_samples(float *samples, int *labels, int count, int features, int classes) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count * features) return;
    int sample = i / features, feature = i % features, label = random_bits(1, sample) % classes;
    samples[i] = 0.2f * random_signed(2, label * features + feature) + random_signed(3, i);
    if (feature == 0) labels[sample] = label;
}

__global__ void add_bias(float *y, const float *bias, int count, int width, bool relu) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    float value = y[i] + bias[i % width];
    y[i] = relu ? fmaxf(value, 0.0f) : value;
}

// Each sample's cross entropy, and the gradient of their mean. A block is a warp and one sample.
__global__ void cross_entropy(float *losses, float *gradient, const float *logits, const int *labels, int classes) {
    int sample = blockIdx.x, label = labels[sample];
    const float *row = logits + sample * classes;
    float largest = -INFINITY, total = 0.0f;
    for (int i = threadIdx.x; i < classes; i += WARP) largest = fmaxf(largest, row[i]);
    largest = warp_max(largest);
    for (int i = threadIdx.x; i < classes; i += WARP) total += expf(row[i] - largest);
    total = warp_sum(total);
    for (int i = threadIdx.x; i < classes; i += WARP)
        gradient[sample * classes + i] = (expf(row[i] - largest) / total - (i == label)) / gridDim.x;
    if (threadIdx.x == 0) losses[sample] = logf(total) + largest - row[label];
}

// One block.
__global__ void mean(float *out, const float *values, int count) {
    float sum = 0.0f;
    for (int i = threadIdx.x; i < count; i += blockDim.x) sum += values[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0) *out = sum / count;
}

__global__ void relu_backward(float *gradient, const float *y, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count && y[i] <= 0.0f) gradient[i] = 0.0f;
}

__global__ void bias_backward(float *bias_gradient, const float *y_gradient, int batch, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= width) return;
    float sum = 0.0f;
    for (int sample = 0; sample < batch; sample++) sum += y_gradient[sample * width + i];
    bias_gradient[i] += sum;
}

struct Parameter {
    float *values, *gradient, *first_moment, *second_moment;
    int count;
};

__global__ void adam(Parameter p, float rate, float first_correction, float second_correction) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= p.count) return;
    float gradient = p.gradient[i];
    float first = BETA1 * p.first_moment[i] + (1.0f - BETA1) * gradient;
    float second = BETA2 * p.second_moment[i] + (1.0f - BETA2) * gradient * gradient;
    p.first_moment[i] = first;
    p.second_moment[i] = second;
    p.values[i] -= rate * (first / first_correction) / (sqrtf(second / second_correction) + ADAM_EPSILON);
}

// One allocation of zeros, handed out in pieces with the alignment that cuBLAS wants.
class Arena {
  public:
    explicit Arena(cudaStream_t stream) : base(device_array<char>(ARENA_BYTES)) {
        CHECK(cudaMemsetAsync(base, 0, ARENA_BYTES, stream));
    }

    template <typename T> T *take(size_t count) {
        T *piece = (T *)(base + used);
        used += (count * sizeof(T) + 255) / 256 * 256;
        if (used > ARENA_BYTES) fail("the arena has %zu bytes, but %zu are needed", ARENA_BYTES, used);
        return piece;
    }

    Parameter take_parameter(int count) {
        return {take<float>(count), take<float>(count), take<float>(count), take<float>(count), count};
    }

  private:
    char *base;
    size_t used = 0;
};

// The weights have a row for each output, and y a row for each sample. cuBLAS is column-major, so it sees transposes.
struct Layer {
    int inputs, outputs;
    Parameter weights, bias;
    float *y, *y_gradient;
};

struct Network {
    cudaStream_t stream;
    cublasHandle_t cublas;
    int batch;
    std::vector<Layer> layers;
    float *samples, *sample_losses, *loss;
    int *labels;
};

static Network seeded_network(const Shape &shape, cudaStream_t stream) {
    Arena arena(stream);
    Network net;
    net.stream = stream;
    net.batch = shape.batch;
    CHECK_CUBLAS(cublasCreate(&net.cublas));
    CHECK_CUBLAS(cublasSetStream(net.cublas, stream));
    // With a workspace of ours, cuBLAS allocates nothing during a capture.
    CHECK_CUBLAS(cublasSetWorkspace(net.cublas, arena.take<char>(WORKSPACE_BYTES), WORKSPACE_BYTES));

    for (size_t i = 0; i + 1 < shape.widths.size(); i++) {
        Layer layer;
        layer.inputs = shape.widths[i];
        layer.outputs = shape.widths[i + 1];
        layer.weights = arena.take_parameter(layer.outputs * layer.inputs);
        layer.bias = arena.take_parameter(layer.outputs);
        layer.y = arena.take<float>(shape.batch * layer.outputs);
        layer.y_gradient = arena.take<float>(shape.batch * layer.outputs);
        fill_seeded(layer.weights.values, layer.weights.count, 100 + i, 0.0f, sqrtf(6.0f / layer.inputs), stream);
        fill_seeded(layer.bias.values, layer.bias.count, 200 + i, 0.0f, 0.05f, stream);
        net.layers.push_back(layer);
    }

    int count = BATCHES * shape.batch, features = shape.widths.front(), classes = shape.widths.back();
    net.samples = arena.take<float>(count * features);
    net.labels = arena.take<int>(count);
    net.sample_losses = arena.take<float>(shape.batch);
    net.loss = arena.take<float>(1);
    make_samples<<<blocks_for(count * features), BLOCK, 0, stream>>>(net.samples, net.labels, count, features, classes);
    CHECK(cudaGetLastError());
    return net;
}

static const float ZERO = 0.0f, ONE = 1.0f;

static void forward(const Network &net, const float *x, const int *labels) {
    const Layer &last = net.layers.back();
    for (const Layer &layer : net.layers) {
        int count = net.batch * layer.outputs;
        CHECK_CUBLAS(cublasSgemm(net.cublas, CUBLAS_OP_T, CUBLAS_OP_N, layer.outputs, net.batch, layer.inputs, &ONE,
                                 layer.weights.values, layer.inputs, x, layer.inputs, &ZERO, layer.y, layer.outputs));
        add_bias<<<blocks_for(count), BLOCK, 0, net.stream>>>(layer.y, layer.bias.values, count, layer.outputs,
                                                              &layer != &last);
        x = layer.y;
    }
    cross_entropy<<<net.batch, WARP, 0, net.stream>>>(net.sample_losses, last.y_gradient, last.y, labels, last.outputs);
    mean<<<1, BLOCK, 0, net.stream>>>(net.loss, net.sample_losses, net.batch);
    CHECK(cudaGetLastError());
}

// Adds to the parameters' gradients.
static void backward(const Network &net, const float *samples) {
    for (int i = (int)net.layers.size() - 1; i >= 0; i--) {
        const Layer &layer = net.layers[i];
        const float *x = i > 0 ? net.layers[i - 1].y : samples;
        CHECK_CUBLAS(cublasSgemm(net.cublas, CUBLAS_OP_N, CUBLAS_OP_T, layer.inputs, layer.outputs, net.batch, &ONE, x,
                                 layer.inputs, layer.y_gradient, layer.outputs, &ONE, layer.weights.gradient,
                                 layer.inputs));
        bias_backward<<<blocks_for(layer.outputs), BLOCK, 0, net.stream>>>(layer.bias.gradient, layer.y_gradient,
                                                                           net.batch, layer.outputs);
        if (i == 0) break;

        float *x_gradient = net.layers[i - 1].y_gradient;
        int count = net.batch * layer.inputs;
        CHECK_CUBLAS(cublasSgemm(net.cublas, CUBLAS_OP_N, CUBLAS_OP_N, layer.inputs, net.batch, layer.outputs, &ONE,
                                 layer.weights.values, layer.inputs, layer.y_gradient, layer.outputs, &ZERO, x_gradient,
                                 layer.inputs));
        relu_backward<<<blocks_for(count), BLOCK, 0, net.stream>>>(x_gradient, x, count);
    }
    CHECK(cudaGetLastError());
}

static std::vector<Parameter> parameters(const Network &net) {
    std::vector<Parameter> all;
    for (const Layer &layer : net.layers) all.insert(all.end(), {layer.weights, layer.bias});
    return all;
}

static void compute_gradients(const Network &net, int batch_index) {
    int first = batch_index * net.batch;
    const float *samples = net.samples + first * net.layers[0].inputs;
    for (const Parameter &p : parameters(net))
        CHECK(cudaMemsetAsync(p.gradient, 0, p.count * sizeof(float), net.stream));
    forward(net, samples, net.labels + first);
    backward(net, samples);
}

static void queue_step(const Network &net, int step, float *loss_on_host) {
    compute_gradients(net, step % BATCHES);
    float rate = PEAK_RATE * (STEPS - step) / STEPS;
    float first_correction = 1.0f - powf(BETA1, step + 1), second_correction = 1.0f - powf(BETA2, step + 1);
    for (const Parameter &p : parameters(net))
        adam<<<blocks_for(p.count), BLOCK, 0, net.stream>>>(p, rate, first_correction, second_correction);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpyAsync(loss_on_host, net.loss, sizeof(float), cudaMemcpyDeviceToHost, net.stream));
}

static void launch_step_as_graph(const Network &net, int step, float *loss_on_host, cudaGraphExec_t *executable) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(net.stream, cudaStreamCaptureModeGlobal));
    queue_step(net, step, loss_on_host);
    CHECK(cudaStreamEndCapture(net.stream, &graph));
    if (*executable) {
        // Only arguments change, so a refusal is an error and no reason to instantiate again.
        cudaGraphExecUpdateResultInfo info = {};
        cudaError_t error = cudaGraphExecUpdate(*executable, graph, &info);
        if (error != cudaSuccess)
            fail("cudaGraphExecUpdate in step %d: %s, with result %d", step, cudaGetErrorString(error),
                 (int)info.result);
    } else {
        CHECK(cudaGraphInstantiate(executable, graph, 0));
    }
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaGraphLaunch(*executable, net.stream));
}

// The values or the gradients of all parameters, one after another.
static std::vector<float> download_all(const Network &net, float *Parameter::*array) {
    std::vector<float> all;
    for (const Parameter &p : parameters(net)) {
        std::vector<float> part = download(p.*array, p.count, net.stream);
        all.insert(all.end(), part.begin(), part.end());
    }
    return all;
}

struct Training {
    std::vector<float> losses, parameters;
    std::vector<double> step_times;
};

static Training train(const Shape &shape, Launch launch, cudaStream_t stream) {
    Network net = seeded_network(shape, stream);
    float *loss;
    CHECK(cudaMallocHost(&loss, sizeof *loss));
    compute_gradients(net, 0); // cuBLAS loads its kernels at their first use, which should not be in a capture.
    CHECK(cudaStreamSynchronize(stream));

    Training training;
    cudaGraphExec_t executable = nullptr;
    for (int step = 0; step < STEPS; step++) {
        double start = microseconds();
        if (launch == Launch::graph)
            launch_step_as_graph(net, step, loss, &executable);
        else
            queue_step(net, step, loss);
        CHECK(cudaStreamSynchronize(stream));
        training.step_times.push_back(microseconds() - start);
        training.losses.push_back(*loss);
    }
    training.parameters = download_all(net, &Parameter::values);
    if (executable) CHECK(cudaGraphExecDestroy(executable));
    CHECK_CUBLAS(cublasDestroy(net.cublas));
    return training;
}

static void expect_sane(const Training &training) {
    for (int step = 0; step < STEPS; step++)
        if (!std::isfinite(training.losses[step])) fail("the loss of step %d is %g", step, training.losses[step]);
    for (float value : training.parameters)
        if (!std::isfinite(value)) fail("a parameter is %g", value);
    float first = training.losses.front(), last = training.losses.back();
    if (!(last > 0 && last < first / 4)) fail("the loss went from %g to %g, and not below a quarter", first, last);
}

// The loss of a batch, in float64 on the host. The parameters are in the order of download_all.
static double reference_loss(const Shape &shape, const std::vector<double> &values, const std::vector<float> &samples,
                             const std::vector<int> &labels) {
    double loss = 0;
    for (int sample = 0; sample < shape.batch; sample++) {
        const float *features = &samples[sample * shape.widths[0]];
        std::vector<double> x(features, features + shape.widths[0]);
        const double *next = values.data();
        for (size_t layer = 1; layer < shape.widths.size(); layer++) {
            std::vector<double> y(shape.widths[layer]);
            for (double &sum : y)
                for (double input : x) sum += *next++ * (layer > 1 ? std::max(input, 0.0) : input);
            for (double &sum : y) sum += *next++;
            x = y;
        }
        double total = 0;
        for (double logit : x) total += std::exp(logit);
        loss += std::log(total) - x[labels[sample]];
    }
    return loss / shape.batch;
}

// Compares a tiny network's loss with float64, and its gradients with central differences.
static void check_gradients(cudaStream_t stream) {
    Shape shape = {6, {12, 10, 9, 5}};
    Network net = seeded_network(shape, stream);
    compute_gradients(net, 0);
    std::vector<float> samples = download(net.samples, shape.batch * shape.widths[0], stream);
    std::vector<int> labels = download(net.labels, shape.batch, stream);
    std::vector<float> initial = download_all(net, &Parameter::values);

    const double nudge = 1e-6;
    std::vector<double> values(initial.begin(), initial.end()), gradients;
    for (size_t i = 0; i < values.size(); i++) {
        values[i] = initial[i] + nudge;
        double above = reference_loss(shape, values, samples, labels);
        values[i] = initial[i] - nudge;
        gradients.push_back((above - reference_loss(shape, values, samples, labels)) / (2 * nudge));
        values[i] = initial[i];
    }
    expect_close("loss", download(net.loss, 1, stream), {reference_loss(shape, values, samples, labels)}, 1e-5);
    expect_close("gradients", download_all(net, &Parameter::gradient), gradients, 1e-5);
    CHECK_CUBLAS(cublasDestroy(net.cublas));
}

int main(int argc, char **argv) {
    bool check = parse_check_option(argc, argv);
    cudaStream_t stream = open_gpu();
    Shape shape = {128, {256, 512, 512, 256, 16}};
    Training training = train(shape, Launch::graph, stream);
    expect_sane(training);

    if (check) {
        Training plain = train(shape, Launch::plain, stream);
        expect_same_bits("losses", training.losses, plain.losses);
        expect_same_bits("parameters", training.parameters, plain.parameters);
        check_gradients(stream);
    }
    report(Checksum().add(training.losses).add(training.parameters), training.step_times);
    return 0;
}
