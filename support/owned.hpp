#pragma once

#include <memory>

namespace nsgx {

template <auto release>
struct Releaser {
    template <typename T>
    void operator()(T *object) const {
        release(object);
    }
};

/// Owns an object of a C library: `Owned<X509, X509_free>`.
template <typename T, auto release>
using Owned = std::unique_ptr<T, Releaser<release>>;

} // namespace nsgx
