/* The placement of sgx_secure_align_api.h for variables, in C++11 and later:
 *
 *     sgx::custom_alignment<sgx_key_128bit_t, 0, sizeof(sgx_key_128bit_t)> key; // the object is key.v
 *
 * The numbers are the offset and size of each secret part. Secrets that fit nowhere do not compile. */
#ifndef _SGX_SECURE_ALIGN_H_
#define _SGX_SECURE_ALIGN_H_

#include "sgx_secure_align_api.h"

#if defined(__cplusplus) && __cplusplus >= 201103L

#include <cstdint>
#include <utility>

namespace sgx {
namespace placement {

constexpr bool is_safe(size_t) {
    return true;
}

template <class... Rest>
constexpr bool is_safe(size_t shift, size_t offset, size_t size, Rest... rest) {
    return !NSGX_SECRET_IS_EXPOSED(shift + offset, size) && is_safe(shift, rest...);
}

/* The first safe multiple of `step` from `shift` on, or at least a line's size if there is none. */
template <class... Parts>
constexpr size_t first_safe_shift(size_t shift, size_t step, Parts... parts) {
    return shift >= NSGX_CACHE_LINE || is_safe(shift, parts...)
               ? shift
               : first_safe_shift(shift + step, step, parts...);
}

template <size_t Size>
struct padding {
    char unused[Size];
};

template <>
struct padding<0> {};

template <class T, size_t Alignment, size_t Shift>
struct alignas(Alignment > NSGX_CACHE_LINE ? Alignment : NSGX_CACHE_LINE) shifted : private padding<Shift> {
    static_assert(Shift < NSGX_CACHE_LINE, "no placement keeps these secrets off the exposed bytes");

    template <class... Arguments>
    shifted(Arguments &&...arguments) : v(std::forward<Arguments>(arguments)...) {}

    T v;
};

} /* namespace placement */

template <class T, size_t Alignment, size_t... Parts>
using custom_alignment_aligned =
    placement::shifted<T, Alignment,
                       placement::first_safe_shift(0, (Alignment > alignof(T) ? Alignment : alignof(T)),
                                                   Parts...)>;

template <class T, size_t... Parts>
using custom_alignment = custom_alignment_aligned<T, alignof(T), Parts...>;

} /* namespace sgx */

#endif
#endif
