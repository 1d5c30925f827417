// The model of llama.cuh in float64 on the host, to check the decoders against.
#pragma once

#include "llama.cuh"

namespace reference {

using Vector = std::vector<double>;

inline Vector multiply(const Vector &matrix, const Vector &x) {
    size_t columns = x.size();
    Vector y(matrix.size() / columns);
    const double *weight = matrix.data(), *input = x.data();
    for (double &sum : y)
        for (size_t i = 0; i < columns; i++) sum += *weight++ * input[i];
    return y;
}

inline Vector normalize(Vector x, const std::vector<float> &gains) {
    double squares = 0;
    for (double value : x) squares += value * value;
    for (size_t i = 0; i < x.size(); i++) x[i] *= gains[i] / std::sqrt(squares / x.size() + NORM_EPSILON);
    return x;
}

inline Vector embed_position(Vector x, size_t position) {
    for (size_t i = 0; i < x.size(); i += 2) {
        double angle = position / std::pow((double)ROPE_BASE, (double)(i % HEAD_SIZE) / HEAD_SIZE);
        double even = x[i], odd = x[i + 1];
        x[i] = even * std::cos(angle) - odd * std::sin(angle);
        x[i + 1] = even * std::sin(angle) + odd * std::cos(angle);
    }
    return x;
}

inline Vector attend(Shape shape, const Vector &query, const std::vector<Vector> &keys,
                     const std::vector<Vector> &values) {
    Vector out(query.size());
    for (int head = 0; head < shape.heads; head++) {
        int own = head * HEAD_SIZE, shared = head * shape.kv_heads / shape.heads * HEAD_SIZE;
        double total = 0;
        for (size_t t = 0; t < keys.size(); t++) {
            const double *q = &query[own], *k = &keys[t][shared], *v = &values[t][shared];
            double score = 0, *mixed = &out[own];
            for (int i = 0; i < HEAD_SIZE; i++) score += q[i] * k[i];
            double weight = std::exp(score / std::sqrt((double)HEAD_SIZE));
            for (int i = 0; i < HEAD_SIZE; i++) mixed[i] += weight * v[i];
            total += weight;
        }
        for (int i = 0; i < HEAD_SIZE; i++) out[own + i] /= total;
    }
    return out;
}

inline void add(Vector &x, const Vector &y) {
    for (size_t i = 0; i < x.size(); i++) x[i] += y[i];
}

// Takes the residual streams of all positions through one layer.
template <typename Matrix>
void apply_layer(Shape shape, const Layer<Matrix> &layer, std::vector<Vector> &residuals, cudaStream_t stream) {
    Vector query = layer.query.to_host(stream), key = layer.key.to_host(stream), value = layer.value.to_host(stream);
    Vector output = layer.output.to_host(stream), gate = layer.gate.to_host(stream), up = layer.up.to_host(stream);
    Vector down = layer.down.to_host(stream);
    std::vector<float> attention_norm = download(layer.attention_norm, shape.width(), stream);
    std::vector<float> feed_forward_norm = download(layer.feed_forward_norm, shape.width(), stream);

    std::vector<Vector> keys, values;
    for (size_t position = 0; position < residuals.size(); position++) {
        Vector &x = residuals[position];
        Vector normed = normalize(x, attention_norm);
        keys.push_back(embed_position(multiply(key, normed), position));
        values.push_back(multiply(value, normed));
        add(x, multiply(output, attend(shape, embed_position(multiply(query, normed), position), keys, values)));

        normed = normalize(x, feed_forward_norm);
        Vector gates = multiply(gate, normed), hidden = multiply(up, normed);
        for (size_t i = 0; i < hidden.size(); i++) hidden[i] *= gates[i] / (1 + std::exp(-gates[i]));
        add(x, multiply(down, hidden));
    }
}

// The logits of every position. The tokens are those that the GPU chose, so a near tie cannot make the two diverge.
template <typename Matrix>
Vector logits(const Model<Matrix> &model, const std::vector<int> &tokens, cudaStream_t stream) {
    int width = model.shape.width();
    Vector embedding = model.embedding.to_host(stream), classifier = model.classifier.to_host(stream);
    std::vector<float> final_norm = download(model.final_norm, width, stream);

    std::vector<Vector> residuals;
    for (int position = 0; position < TOKENS; position++) {
        const double *row = &embedding[tokens[position] * width];
        residuals.emplace_back(row, row + width);
    }
    for (const Layer<Matrix> &layer : model.layers) apply_layer(model.shape, layer, residuals, stream);

    Vector all;
    for (const Vector &x : residuals) {
        Vector row = multiply(classifier, normalize(x, final_norm));
        all.insert(all.end(), row.begin(), row.end());
    }
    return all;
}

} // namespace reference
