// libc++'s own std::random_device reads /dev/urandom. This one asks the processor, whatever the token.
#include <__random/random_device.h>
#include <cerrno>
#include <limits>
#include <sgx_trts.h>
#include <system_error>

std::random_device::random_device(const string & /*token*/) : __f_(-1) {}

std::random_device::~random_device() = default;

unsigned std::random_device::operator()() {
    unsigned value = 0;
    if (sgx_read_rand(reinterpret_cast<unsigned char *>(&value), sizeof value) != SGX_SUCCESS)
        __throw_system_error(EIO, "the processor gave no random number");
    return value;
}

double std::random_device::entropy() const noexcept {
    return numeric_limits<unsigned>::digits;
}
