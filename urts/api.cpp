// libsgx_urts's public functions.
#include "urts/call.hpp"
#include "urts/log.hpp"
#include "urts/uncancellable.hpp"

#include <fcntl.h>
#include <nsgx_call.h>
#include <nsgx_urts.h>
#include <sgx_edger8r.h>

#include <cstring>
#include <functional>

using namespace nsgx;

namespace {

void require(bool condition, const char *complaint) {
    if (!condition)
        fail(SGX_ERROR_INVALID_PARAMETER, "{}", complaint);
}

EnclaveSource read_features(uint32_t features, const void *const *data) {
    require(features < 2 * SGX_CREATE_ENCLAVE_EX_KSS, "the feature mask has an unknown bit");
    require(features == 0 || data, "the feature mask is set, but the array of features is NULL");
    for (uint32_t index = 0; data && index < MAX_EX_FEATURES_COUNT; index++)
        require((features >> index & 1) == (data[index] != nullptr),
                "the feature mask and the array do not match");
    if (features & SGX_CREATE_ENCLAVE_EX_PCL)
        fail(SGX_ERROR_FEATURE_NOT_SUPPORTED,
             "encrypted enclaves (Intel's protected code loader) are not supported");

    EnclaveSource source;
    if (features & SGX_CREATE_ENCLAVE_EX_KSS)
        std::memcpy(&source.configuration, data[SGX_CREATE_ENCLAVE_EX_KSS_BIT_IDX],
                    sizeof source.configuration);
    if (features & SGX_CREATE_ENCLAVE_EX_SWITCHLESS)
        std::memcpy(&source.switchless, data[SGX_CREATE_ENCLAVE_EX_SWITCHLESS_BIT_IDX],
                    sizeof source.switchless);
    return source;
}

struct Creation {
    int debug;
    sgx_enclave_id_t *id;
    sgx_misc_attribute_t *attributes;
    uint32_t features;
    const void *const *feature_data;
};

sgx_status_t create(const std::string &name, const std::function<Descriptor()> &open_file,
                    const Creation &creation) {
    const Uncancellable whole;
    return answer(Audience::everyone, "creating " + name, [&] {
        require(creation.id, "the place for the enclave's id is NULL");
        require(creation.debug == 0 || creation.debug == 1, "the debug flag is neither 0 nor 1");
        EnclaveSource source = read_features(creation.features, creation.feature_data);
        source.name = name;
        source.file = open_file();
        source.debug = creation.debug != 0;
        const auto enclave = std::make_shared<Enclave>(source);
        registry::add(enclave);
        try {
            enclave->initialise();
        } catch (const Error &) {
            registry::remove(enclave->id())->destroy();
            throw;
        }
        *creation.id = enclave->id();
        if (creation.attributes)
            *creation.attributes = enclave->attributes();
        return SGX_SUCCESS;
    });
}

template <typename Body>
sgx_status_t answer_ecall(int index, Body &&body) {
    return answer(Audience::asked, "an ECALL", [&] {
        if (index < 0)
            fail(SGX_ERROR_INVALID_FUNCTION, "{} is not an ECALL's number", index);
        const sgx_status_t status = body();
        if (status != SGX_SUCCESS && is_heard(Audience::asked))
            log_failure(Audience::asked, format("ECALL {}", index), status, explain(status));
        return status;
    });
}

Call &call_in(nsgx_call_t *storage) {
    static_assert(sizeof(Call) <= sizeof(nsgx_call_t));
    return *std::launder(reinterpret_cast<Call *>(storage));
}

/// Staging only saves time, so running out of memory for its books is no failure.
template <typename Body>
void *try_staging(Body &&body) {
    try {
        return body();
    } catch (const std::bad_alloc &) {
        return nullptr;
    }
}

} // namespace

NSGX_EXPORT sgx_status_t sgx_create_enclave_ex(const char *path, const int debug, sgx_launch_token_t *,
                                               int *token_updated, sgx_enclave_id_t *id,
                                               sgx_misc_attribute_t *attributes, const uint32_t features,
                                               const void *feature_data[32]) {
    if (token_updated)
        *token_updated = 0;
    const auto open_file = [&] {
        require(path, "the path is NULL");
        // Opening a FIFO would otherwise wait for a writer.
        Descriptor file(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
        if (!file)
            fail_errno(SGX_ERROR_ENCLAVE_FILE_ACCESS, "open it");
        return file;
    };
    return create(path ? path : "an enclave", open_file, {debug, id, attributes, features, feature_data});
}

NSGX_EXPORT sgx_status_t sgx_create_enclave(const char *path, const int debug, sgx_launch_token_t *token,
                                            int *token_updated, sgx_enclave_id_t *id,
                                            sgx_misc_attribute_t *attributes) {
    return sgx_create_enclave_ex(path, debug, token, token_updated, id, attributes, 0, nullptr);
}

NSGX_EXPORT sgx_status_t sgx_create_enclave_from_buffer_ex(uint8_t *image, size_t image_size, const int debug,
                                                           sgx_enclave_id_t *id,
                                                           sgx_misc_attribute_t *attributes,
                                                           const uint32_t features,
                                                           const void *feature_data[32]) {
    const auto open_file = [&] {
        require(image && image_size != 0, "the buffer is NULL or empty");
        Descriptor file = memory_file("nsgx-image", 0);
        write_at(file, 0, {image, image_size});
        return file;
    };
    return create("the enclave from a buffer", open_file, {debug, id, attributes, features, feature_data});
}

NSGX_EXPORT sgx_status_t sgx_create_encrypted_enclave(const char *path, const int debug,
                                                      sgx_launch_token_t *token, int *token_updated,
                                                      sgx_enclave_id_t *id, sgx_misc_attribute_t *attributes,
                                                      uint8_t *sealed_key) {
    const void *feature_data[MAX_EX_FEATURES_COUNT] = {};
    feature_data[SGX_CREATE_ENCLAVE_EX_PCL_BIT_IDX] = sealed_key;
    return sgx_create_enclave_ex(path, debug, token, token_updated, id, attributes, SGX_CREATE_ENCLAVE_EX_PCL,
                                 feature_data);
}

NSGX_EXPORT sgx_status_t sgx_destroy_enclave(const sgx_enclave_id_t id) {
    return answer(Audience::asked, "sgx_destroy_enclave", [&] {
        registry::remove(id)->destroy();
        return SGX_SUCCESS;
    });
}

NSGX_EXPORT sgx_status_t sgx_get_target_info(const sgx_enclave_id_t id, sgx_target_info_t *target) {
    return answer(Audience::asked, "sgx_get_target_info", [&] {
        require(target, "the place for the result is NULL");
        *target = registry::find(id)->target_info();
        return SGX_SUCCESS;
    });
}

NSGX_EXPORT sgx_status_t nsgx_get_enclave_info(sgx_enclave_id_t id, nsgx_enclave_info_t *info) {
    return answer(Audience::asked, "nsgx_get_enclave_info", [&] {
        require(info, "the place for the result is NULL");
        const std::shared_ptr<Enclave> enclave = registry::find(id);
        *info = {reinterpret_cast<void *>(enclave->range().address), enclave->range().size, enclave->level()};
        return SGX_SUCCESS;
    });
}

NSGX_EXPORT sgx_status_t sgx_ecall(sgx_enclave_id_t id, int index, const void *table, void *ms) {
    return answer_ecall(index,
                        [&] { return Call(id).run(index, static_cast<const OcallTable *>(table), ms); });
}

/// The enclave knows which ECALLs are hot, and stays polling after one.
NSGX_EXPORT sgx_status_t sgx_ecall_switchless(sgx_enclave_id_t id, int index, const void *table, void *ms) {
    return sgx_ecall(id, index, table, ms);
}

/// Intel's libsgx_uswitchless.a calls this as the app starts. Its workers never run, since they would poll
/// app memory, which an isolated enclave only borrows; that library's calls fall back to ordinary ones.
NSGX_EXPORT void sgx_set_switchless_itf(const void *) {}

NSGX_EXPORT sgx_status_t nsgx_call_begin(nsgx_call_t *call, sgx_enclave_id_t id) {
    return answer(Audience::asked, "an ECALL", [&] {
        new (call) Call(id);
        return SGX_SUCCESS;
    });
}

NSGX_EXPORT void *nsgx_call_stage_ms(nsgx_call_t *call, void *ms, size_t size) {
    return try_staging([&] { return call_in(call).stage_ms(ms, size); });
}

NSGX_EXPORT void *nsgx_call_stage(nsgx_call_t *call, const void *slot, size_t size, unsigned direction) {
    return try_staging([&] { return call_in(call).stage(const_cast<void *>(slot), size, direction); });
}

NSGX_EXPORT sgx_status_t nsgx_call_finish(nsgx_call_t *call, int index, const void *table) {
    const std::unique_ptr<Call, void (*)(Call *)> ending(&call_in(call), std::destroy_at);
    return answer_ecall(index,
                        [&] { return ending->run_staged(index, static_cast<const OcallTable *>(table)); });
}

NSGX_EXPORT void *nsgx_shared_alloc(sgx_enclave_id_t id, size_t size) {
    void *memory = nullptr;
    answer(Audience::asked, "nsgx_shared_alloc", [&] {
        const std::shared_ptr<Enclave> enclave = registry::find(id);
        const std::shared_ptr<SharedHeap> heap = enclave->shared_heap();
        enclave->check_usable();
        memory = SharedHeap::allocate(heap, size);
        return SGX_SUCCESS;
    });
    return memory;
}

NSGX_EXPORT sgx_status_t nsgx_shared_free(void *memory) {
    return answer(Audience::asked, "nsgx_shared_free", [&] {
        if (memory)
            SharedHeap::free(memory);
        return SGX_SUCCESS;
    });
}
