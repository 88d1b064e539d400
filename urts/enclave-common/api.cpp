// libsgx_enclave_common's public functions.
#pragma GCC visibility push(default)
#include <sgx_enclave_common.h>
#pragma GCC visibility pop

#include "urts/enclave-common/raw_enclave.hpp"
#include "urts/log.hpp"
#include "urts/machine.h"
#include "urts/page_changes.hpp"

#include <bit>
#include <cstring>

using namespace nsgx;

namespace {

enclave_error_t code_for(sgx_status_t status) {
    switch (status) {
    case SGX_SUCCESS:
        return ENCLAVE_ERROR_SUCCESS;
    case SGX_ERROR_INVALID_PARAMETER:
        return ENCLAVE_INVALID_PARAMETER;
    case SGX_ERROR_OUT_OF_MEMORY:
        return ENCLAVE_OUT_OF_MEMORY;
    case SGX_ERROR_OUT_OF_EPC:
        return ENCLAVE_DEVICE_NO_RESOURCES;
    case SGX_ERROR_ENCLAVE_LOST:
        return ENCLAVE_LOST;
    case SGX_ERROR_INVALID_SIGNATURE:
        return ENCLAVE_INVALID_SIGNATURE;
    case SGX_ERROR_INVALID_ENCLAVE:
        return ENCLAVE_INVALID_ENCLAVE;
    case SGX_ERROR_INVALID_ATTRIBUTE:
    case SGX_ERROR_INVALID_MISC:
    case SGX_ERROR_MODE_INCOMPATIBLE:
        return ENCLAVE_INVALID_ATTRIBUTE;
    case SGX_ERROR_NO_DEVICE:
    case SGX_ERROR_FEATURE_NOT_SUPPORTED:
        return ENCLAVE_NOT_SUPPORTED;
    case SGX_ERROR_MEMORY_MAP_CONFLICT:
    case SGX_ERROR_MEMORY_MAP_FAILURE:
        return ENCLAVE_MEMORY_MAP_FAILURE;
    default:
        return ENCLAVE_UNEXPECTED;
    }
}

template <typename Body>
enclave_error_t serve(const char *function, uint32_t *error, Body &&body) {
    std::optional<enclave_error_t> own_code;
    const sgx_status_t status = answer(Audience::everyone, function, [&] {
        try {
            body();
        } catch (const LoaderError &refusal) {
            own_code = refusal.error;
            throw;
        }
        return SGX_SUCCESS;
    });
    const enclave_error_t code = own_code.value_or(code_for(status));
    if (error)
        *error = code;
    return code;
}

void require(bool condition, const char *complaint) {
    if (!condition)
        fail(SGX_ERROR_INVALID_PARAMETER, "{}", complaint);
}

std::shared_ptr<RawEnclave> enclave_at(const void *address, enclave_error_t otherwise) {
    std::shared_ptr<RawEnclave> enclave = RawEnclave::containing(reinterpret_cast<uint64_t>(address));
    if (!enclave)
        throw LoaderError(otherwise, format("{} lies in no enclave", address));
    return enclave;
}

Placement place(uint64_t hint, uint64_t size, const nsgx_secs &secs, const enclave_elrange_t *elrange) {
    require(std::has_single_bit(secs.size) && secs.size < NSGX_USER_SPACE_END + NSGX_PAGE_SIZE,
            "SECS.SIZE is not a power of two that fits the address space");
    require(size != 0 && size % NSGX_PAGE_SIZE == 0 && size <= secs.size,
            "the size is not whole pages within SECS.SIZE");
    if (elrange) {
        const uint64_t offset = elrange->enclave_image_address - elrange->elrange_start_address;
        require(elrange->elrange_size == secs.size && elrange->elrange_start_address % secs.size == 0 &&
                    offset % NSGX_PAGE_SIZE == 0 && fits(offset, size, secs.size),
                "the ELRANGE is not SECS.SIZE, not aligned to that, or does not hold the image");
        return {{elrange->enclave_image_address, size}, {elrange->elrange_start_address, secs.size}};
    }
    try {
        if (hint != 0 && hint % secs.size == 0)
            return {{hint, secs.size}, {hint, secs.size}};
    } catch (const Error &) {
        return Placement(secs.size);
    }
    return Placement(secs.size);
}

void check_change(int error, const void *address) {
    if (error != 0)
        throw LoaderError(
            error == EFAULT   ? ENCLAVE_INVALID_ADDRESS
            : error == ENOMEM ? ENCLAVE_OUT_OF_MEMORY
                              : ENCLAVE_INVALID_PARAMETER,
            format("the pages at {} are not whole pages of the enclave in a state that allows this",
                   address));
}

bool refuse_launch_token(uint32_t *error) {
    if (error)
        *error = ENCLAVE_NOT_SUPPORTED;
    log(Audience::asked, "there are no launch tokens here, and no enclave needs one");
    return false;
}

} // namespace

uint32_t enclave_get_features() {
    return nsgx_machine_problem() ? ENCLAVE_FEATURE_NONE : ENCLAVE_FEATURE_SGX1 | ENCLAVE_FEATURE_SGX2;
}

void *enclave_create_ex(void *address, size_t size, size_t, uint32_t type, const void *info, size_t info_size,
                        const uint32_t features, const void *feature_data[32], uint32_t *error) {
    void *base = nullptr;
    serve("enclave_create", error, [&] {
        require(type == ENCLAVE_TYPE_SGX1 || type == ENCLAVE_TYPE_SGX2, "the type is unknown");
        require(info && info_size == sizeof(nsgx_secs), "`info` is not an enclave_create_sgx_t");
        const void *elrange = feature_data ? feature_data[ENCLAVE_CREATE_EX_EL_RANGE_BIT_IDX] : nullptr;
        require(features == (elrange ? ENCLAVE_CREATE_EX_EL_RANGE : 0),
                "the feature mask and the array do not match");

        nsgx_secs secs;
        std::memcpy(&secs, info, sizeof secs);
        const auto enclave =
            std::make_shared<RawEnclave>(place(reinterpret_cast<uint64_t>(address), size, secs,
                                               static_cast<const enclave_elrange_t *>(elrange)),
                                         secs);
        RawEnclave::add(enclave);
        base = reinterpret_cast<void *>(enclave->image().address);
    });
    return base;
}

void *enclave_create(void *address, size_t size, size_t initial_commit, uint32_t type, const void *info,
                     size_t info_size, uint32_t *error) {
    return enclave_create_ex(address, size, initial_commit, type, info, info_size, 0, nullptr, error);
}

size_t enclave_load_data(void *address, size_t size, const void *content, uint32_t properties,
                         uint32_t *error) {
    const enclave_error_t code = serve("enclave_load_data", error, [&] {
        const nsgx_range pages{reinterpret_cast<uint64_t>(address), size};
        require(address && size != 0 && (pages.address | size) % NSGX_PAGE_SIZE == 0,
                "the range is not whole pages");
        const uint32_t type = properties & ~(NSGX_SECINFO_PERMISSIONS | ENCLAVE_PAGE_UNVALIDATED);
        require(type == 0 || type == ENCLAVE_PAGE_REG || type == ENCLAVE_PAGE_THREAD_CONTROL,
                "only regular pages and TCSs can be added");
        enclave_at(address, ENCLAVE_INVALID_ADDRESS)->add_pages(pages, content, properties);
    });
    return code == ENCLAVE_ERROR_SUCCESS ? size : 0;
}

bool enclave_initialize(void *enclave, const void *info, size_t info_size, uint32_t *error) {
    return serve("enclave_initialize", error, [&] {
               require(info && info_size == sizeof(nsgx_sigstruct), "`info` is not an enclave_init_sgx_t");
               nsgx_sigstruct sigstruct;
               std::memcpy(&sigstruct, info, sizeof sigstruct);
               enclave_at(enclave, ENCLAVE_INVALID_PARAMETER)->initialise(sigstruct);
               catch_enclu();
           }) == ENCLAVE_ERROR_SUCCESS;
}

bool enclave_delete(void *enclave, uint32_t *error) {
    return serve("enclave_delete", error, [&] {
               const std::shared_ptr<RawEnclave> found = enclave_at(enclave, ENCLAVE_INVALID_PARAMETER);
               RawEnclave::remove(*found);
               found->stop();
           }) == ENCLAVE_ERROR_SUCCESS;
}

uint32_t enclave_alloc(void *address, size_t size, uint32_t, uint32_t, uint32_t *error) {
    return serve("enclave_alloc", error, [&] {
        const std::shared_ptr<RawEnclave> enclave = enclave_at(address, ENCLAVE_INVALID_ADDRESS);
        check_change(allow_pages(enclave->cell(), {reinterpret_cast<uint64_t>(address), size}), address);
    });
}

uint32_t enclave_modify(void *address, size_t size, uint32_t from, uint32_t to, uint32_t *error) {
    return serve("enclave_modify", error, [&] {
        const std::shared_ptr<RawEnclave> enclave = enclave_at(address, ENCLAVE_INVALID_ADDRESS);
        check_change(change_pages(enclave->cell(), {reinterpret_cast<uint64_t>(address), size}, from, to),
                     address);
    });
}

bool enclave_get_information(void *, uint32_t, void *, size_t *, uint32_t *error) {
    return refuse_launch_token(error);
}

bool enclave_set_information(void *, uint32_t, void *, size_t, uint32_t *error) {
    return refuse_launch_token(error);
}
