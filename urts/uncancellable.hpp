#pragma once

#include <pthread.h>

namespace nsgx {

/// Puts off pthread_cancel for a scope. Unwinding would leave a request unanswered, or a cell half made.
class Uncancellable {
public:
    Uncancellable() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
    Uncancellable(const Uncancellable &) = delete;
    ~Uncancellable() { pthread_setcancelstate(before_, nullptr); }

private:
    int before_ = PTHREAD_CANCEL_ENABLE;
};

} // namespace nsgx
