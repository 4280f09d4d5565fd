/* A block of 64 bytes at once, through the compiler's vector types. A comparison gives 0 or -1 a
 * byte. A file that defines VECTOR_AVX2 first gets wider vectors, for its VECTOR_CODE to use. */
#ifndef GYRE_CRAWL_SCAN_VECTOR_H
#define GYRE_CRAWL_SCAN_VECTOR_H

#include <stdint.h>
#include <string.h>

#if defined(VECTOR_AVX2)
#include <immintrin.h>
#define VECTOR_SIZE 32
#define VECTOR_CODE __attribute__((target("avx2,bmi,bmi2")))
#else
#define VECTOR_SIZE 16
#define VECTOR_CODE
#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__AARCH64EL__)
#include <arm_neon.h>
#endif
#endif

#define VECTOR_INLINE static inline __attribute__((always_inline)) VECTOR_CODE

enum {
    BLOCK = 64,
    BLOCK_PARTS = BLOCK / VECTOR_SIZE,
};

typedef signed char vector __attribute__((vector_size(VECTOR_SIZE)));

VECTOR_INLINE vector vector_at(const char *at) {
    vector bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* A bit for each byte of a block's comparisons, the first byte's lowest. */
VECTOR_INLINE uint64_t vector_bits(const vector parts[BLOCK_PARTS]) {
    uint64_t bits = 0;
#if defined(VECTOR_AVX2)
    for (int i = 0; i < BLOCK_PARTS; i++)
        bits |= (uint64_t)(unsigned)_mm256_movemask_epi8((__m256i)parts[i]) << VECTOR_SIZE * i;
#elif defined(__SSE2__)
    for (int i = 0; i < BLOCK_PARTS; i++)
        bits |= (uint64_t)(unsigned)_mm_movemask_epi8((__m128i)parts[i]) << VECTOR_SIZE * i;
#elif defined(__AARCH64EL__)
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t low = vpaddq_u8((uint8x16_t)parts[0] & weights, (uint8x16_t)parts[1] & weights);
    uint8x16_t high = vpaddq_u8((uint8x16_t)parts[2] & weights, (uint8x16_t)parts[3] & weights);
    uint8x16_t all = vpaddq_u8(low, high);
    bits |= vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(all, all)), 0);
#else
    for (int i = 0; i < BLOCK; i++)
        bits |= (uint64_t)(parts[i / VECTOR_SIZE][i % VECTOR_SIZE] & 1) << i;
#endif
    return bits;
}

/* The index of a comparison's first true byte. Its last byte counts as true. */
VECTOR_INLINE size_t vector_first(vector found) {
#if defined(__SSE2__) && VECTOR_SIZE == 16
    return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)found) | 1U << 15);
#elif defined(__AARCH64EL__)
    uint8x8_t nibbles = vshrn_n_u16((uint16x8_t)found, 4);
    return (size_t)__builtin_ctzll(vget_lane_u64((uint64x1_t)nibbles, 0) | 1ULL << 63) / 4;
#else
    size_t index = 0;
    while (index < VECTOR_SIZE - 1 && !found[index])
        index++;
    return index;
#endif
}

/* The sum of bytes that add up to less than 256. */
VECTOR_INLINE uint64_t vector_sum(vector bytes) {
    uint64_t words[VECTOR_SIZE / sizeof(uint64_t)], sum = 0;
    memcpy(words, &bytes, sizeof words);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        sum += words[i];
    return sum * 0x0101010101010101 >> 56;
}

/* Looks up the low four bits of each ASCII byte; another gives anything. SSE2 cannot. */
#if defined(VECTOR_AVX2)
#define VECTOR_HAS_LOOKUP
VECTOR_INLINE vector vector_lookup(const uint8_t table[16], vector indexes) {
    __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
    return (vector)_mm256_shuffle_epi8(twice, (__m256i)indexes);
}
#elif defined(__AARCH64EL__)
#define VECTOR_HAS_LOOKUP
VECTOR_INLINE vector vector_lookup(const uint8_t table[16], vector indexes) {
    return (vector)vqtbl1q_u8(vld1q_u8(table), (uint8x16_t)(indexes & 15));
}
#endif

#endif
