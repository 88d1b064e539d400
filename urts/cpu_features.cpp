#include "urts/cpu_features.hpp"

#include <cpuid.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace nsgx {
namespace {

enum Leaf : uint8_t {
    basic,
    structured,
    extended
};
enum Register : uint8_t {
    eax,
    ebx,
    ecx,
    edx
};

/// A CPUID bit, and its place in each of the two masks of Intel's runtime. -1: that mask lacks it.
struct Feature {
    Leaf leaf;
    Register where;
    uint8_t bit;
    int8_t place;
    int8_t old_place;
};

// clang-format off
constexpr Feature features[] = {
    {basic, edx, 0, 1, 1},         {basic, edx, 15, 2, 2},        {basic, edx, 23, 3, 3},        // FPU, CMOV, MMX
    {basic, edx, 24, 4, 4},        {basic, edx, 25, 5, 5},        {basic, edx, 26, 6, 6},        // FXSAVE, SSE, SSE2
    {basic, ecx, 0, 7, 7},         {basic, ecx, 9, 8, 8},         {basic, ecx, 19, 9, 9},        // SSE3, SSSE3, SSE4.1
    {basic, ecx, 20, 10, 10},      {basic, ecx, 22, 11, 12},      {basic, ecx, 23, 12, 11},      // SSE4.2, MOVBE, POPCNT
    {basic, ecx, 1, 13, 13},       {basic, ecx, 25, 14, 14},      {basic, ecx, 29, 15, 15},      // PCLMULQDQ, AES, F16C
    {basic, ecx, 28, 16, 16},      {basic, ecx, 30, 17, 17},      {basic, ecx, 12, 18, 18},      // AVX, RDRAND, FMA
    {structured, ebx, 8, 19, 19},  {extended, ecx, 5, 20, 20},    {structured, ebx, 5, 23, 23},  // BMI2, LZCNT, AVX2
    {structured, ebx, 17, 24, -1}, {extended, ecx, 8, -1, 25},    {structured, ebx, 16, 27, -1}, // AVX512DQ, PREFETCHW, AVX512F
    {structured, ebx, 19, 28, 27}, {structured, ebx, 18, 29, 26}, {structured, ebx, 21, 30, -1}, // ADX, RDSEED, AVX512IFMA
    {structured, ebx, 28, 34, -1}, {structured, ebx, 29, 35, -1}, {structured, ebx, 30, 37, -1}, // AVX512CD, SHA, AVX512BW
    {structured, ebx, 31, 38, -1}, {structured, ecx, 1, 39, -1},  {structured, ecx, 14, 42, -1}, // AVX512VL, VBMI, VPOPCNTDQ
    {structured, ecx, 12, 43, -1}, {structured, ecx, 6, 44, -1},  {structured, ecx, 8, 45, -1},  // BITALG, VBMI2, GFNI
    {structured, ecx, 9, 46, -1},  {structured, ecx, 10, 47, -1}, {structured, ecx, 11, 48, -1}, // VAES, VPCLMULQDQ, VNNI
    {structured, ebx, 24, 49, -1}, {structured, ecx, 22, 50, -1},                                // CLWB, RDPID
};
// clang-format on

std::array<uint32_t, 4> cpuid(uint32_t leaf) {
    std::array<uint32_t, 4> values{};
    __get_cpuid_count(leaf, 0, &values[eax], &values[ebx], &values[ecx], &values[edx]);
    return values;
}

nsgx_system_features probe() {
    nsgx_system_features block{};
    block.features = NSGX_FEATURE_LAST_WORD | NSGX_FEATURE_HAS_SIZE;
    block.size = sizeof block;
    block.core_count = static_cast<uint32_t>(sysconf(_SC_NPROCESSORS_ONLN));
    for (const uint32_t leaf : {0, 1, 4, 7})
        std::memcpy(block.cpuid[leaf], cpuid(leaf).data(), sizeof block.cpuid[leaf]);

    // Whoever made the processor: Intel's own loader reports nothing on AMD's, and its runtime then refuses
    // to start.
    const std::array leaves{cpuid(1), cpuid(7), cpuid(0x80000001)};
    block.cpu_features = block.old_cpu_features = 1;
    for (const Feature &feature : features) {
        const uint64_t present = leaves[feature.leaf][feature.where] >> feature.bit & 1;
        if (feature.place >= 0)
            block.cpu_features |= present << feature.place;
        if (feature.old_place >= 0)
            block.old_cpu_features |= present << feature.old_place;
    }
    return block;
}

} // namespace

nsgx_system_features system_features() {
    static const nsgx_system_features block = probe();
    return block;
}

} // namespace nsgx
