/* A quick hash, for tables and for telling apart a few things that a program itself made. Its 64 bits do not
 * collide by chance, but can be made to: what comes from a file needs digest.h. */
#ifndef REEL_BASE_HASH_H
#define REEL_BASE_HASH_H

#include "base/heap.h"

static inline uint64_t rl_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

static inline uint64_t rl_mix_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, MIN(size - at, sizeof word));
        hash = rl_mix(hash, word);
    }
    return hash;
}

#endif
