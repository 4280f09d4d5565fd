/* Sixteen bytes at once, through the compiler's vector types. A comparison gives 0 or -1 a byte. */
#ifndef GYRE_CRAWL_SCAN_VECTOR_H
#define GYRE_CRAWL_SCAN_VECTOR_H

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#include <arm_neon.h>
#endif

typedef signed char vector __attribute__((vector_size(16)));

static inline vector vector_at(const char *at) {
    vector bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* A bit for each byte of four comparisons, the first byte's lowest. */
static inline uint64_t vector_bits(const vector parts[4]) {
#if defined(__SSE2__)
    uint64_t bits = 0;
    for (int i = 0; i < 4; i++)
        bits |= (uint64_t)(unsigned)_mm_movemask_epi8((__m128i)parts[i]) << 16 * i;
    return bits;
#elif defined(__aarch64__) && defined(__AARCH64EL__)
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t low = vpaddq_u8((uint8x16_t)parts[0] & weights, (uint8x16_t)parts[1] & weights);
    uint8x16_t high = vpaddq_u8((uint8x16_t)parts[2] & weights, (uint8x16_t)parts[3] & weights);
    uint8x16_t all = vpaddq_u8(low, high);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(all, all)), 0);
#else
    uint64_t bits = 0;
    for (int i = 0; i < 64; i++)
        bits |= (uint64_t)(parts[i / 16][i % 16] & 1) << i;
    return bits;
#endif
}

#endif
