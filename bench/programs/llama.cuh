// The Llama-style model of both decoders: its shapes, its seeded weights, and the device code that they have in common.
#pragma once

#include "common.cuh"

#include <cuda_fp16.h>

constexpr int HEAD_SIZE = 64;
constexpr int TOKENS = 128;      // The positions that a run decodes.
constexpr int PROMPT_TOKENS = 8; // The first tokens are given. Each later one is the likeliest after those before it.
constexpr int ARGMAX_BLOCK = 1024;
constexpr float NORM_EPSILON = 1e-5f;
constexpr float ROPE_BASE = 10000.0f;

struct Shape {
    int layers, heads, kv_heads, hidden, vocabulary;
    bool tied; // Whether the classifier is the embedding.

    int width() const {
        return heads * HEAD_SIZE;
    }
    int kv_width() const {
        return kv_heads * HEAD_SIZE;
    }
};

constexpr Shape SHAPE_135M = {30, 9, 3, 1536, 49152, true};   // That of SmolLM-135M.
constexpr Shape SHAPE_1_1B = {22, 32, 4, 5632, 32000, false}; // That of TinyLlama-1.1B.
constexpr Shape SHAPE_TINY = {2, 4, 2, 352, 1101, false};     // Small enough for the float64 reference.

// A Matrix is a decoder's own way to store weights. Matrix::seeded gives them a variance of 1 / columns, so a product
// keeps the scale of its input. Every product follows a norm, so the residual stream grows by about one in each layer
// at most, which is far from the limit of fp16.
template <typename Matrix> struct Layer {
    float *attention_norm, *feed_forward_norm;
    Matrix query, key, value, output, gate, up, down;
};

template <typename Matrix> struct Model {
    Shape shape;
    Matrix embedding, classifier;
    std::vector<Layer<Matrix>> layers;
    float *final_norm;
};

template <typename Matrix> Model<Matrix> seeded_model(Shape shape, cudaStream_t stream) {
    int width = shape.width();
    uint32_t seed = 1;
    auto matrix = [&](int rows, int columns) { return Matrix::seeded(rows, columns, seed++, stream); };
    auto norm = [&] {
        float *gains = device_array<float>(width);
        fill_seeded(gains, width, seed++, 1.0f, 0.2f, stream);
        return gains;
    };

    Model<Matrix> model;
    model.shape = shape;
    model.embedding = matrix(shape.vocabulary, width);
    model.classifier = shape.tied ? model.embedding : matrix(shape.vocabulary, width);
    model.final_norm = norm();
    model.layers.resize(shape.layers);
    for (Layer<Matrix> &layer : model.layers) {
        layer.attention_norm = norm();
        layer.query = matrix(width, width);
        layer.key = matrix(shape.kv_width(), width);
        layer.value = matrix(shape.kv_width(), width);
        layer.output = matrix(width, width);
        layer.feed_forward_norm = norm();
        layer.gate = matrix(shape.hidden, width);
        layer.up = matrix(shape.hidden, width);
        layer.down = matrix(width, shape.hidden);
    }
    return model;
}

inline std::vector<int> seeded_prompt(Shape shape) {
    std::vector<int> prompt(PROMPT_TOKENS);
    for (int i = 0; i < PROMPT_TOKENS; i++) prompt[i] = random_bits(0, i) % shape.vocabulary;
    return prompt;
}

// What a run gives.
struct Generation {
    std::vector<int> tokens;   // TOKENS + 1 of them, beginning with the prompt.
    std::vector<float> logits; // TOKENS rows. Row n predicts token n + 1.
    std::vector<double> step_times;
};

// One block.
template <typename T> __global__ void rms_norm(T *out, const T *x, const float *gains, int width) {
    float squares = 0.0f;
    for (int i = threadIdx.x; i < width; i += blockDim.x) squares += float(x[i]) * float(x[i]);
    float scale = rsqrtf(block_sum(squares) / width + NORM_EPSILON);
    for (int i = threadIdx.x; i < width; i += blockDim.x) out[i] = T(float(x[i]) * scale * gains[i]);
}

// The rotary position embedding of elements 2 * pair and 2 * pair + 1 of a row of heads.
__device__ inline float2 rotate(float2 v, int pair, int position) {
    float angle = position * powf(ROPE_BASE, -2.0f * (pair % (HEAD_SIZE / 2)) / HEAD_SIZE);
    float sine, cosine;
    sincosf(angle, &sine, &cosine);
    return make_float2(v.x * cosine - v.y * sine, v.x * sine + v.y * cosine);
}

__device__ inline float silu(float x) {
    return x / (1.0f + expf(-x));
}

// The first index of the largest value, found by one block. It is in range even if the values are not numbers.
__device__ inline int block_argmax(const float *values, int count) {
    __shared__ int first;
    if (threadIdx.x == 0) first = count - 1;
    float best = -INFINITY;
    int best_index = count - 1;
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        if (values[i] > best) {
            best = values[i];
            best_index = i;
        }
    }
    if (block_max(best) == best) atomicMin(&first, best_index);
    __syncthreads();
    return first;
}
