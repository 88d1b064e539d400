// A whole session with the monitor, over its sockets. The fuzzer is both the app and, as in shared mode, the
// cell. An input is the greeting, the request, its file, and the cell's messages.
#include "image/measure.hpp"
#include "image/sign/key.hpp"
#include "image/sigstruct.hpp"
#include "monitor/blueprint.hpp"
#include "support/error.hpp"
#include "support/mapping.hpp"
#include "support/socket.hpp"
#include "tests/fuzz/test_monitor.hpp"

#include <openssl/crypto.h>

#include <algorithm>
#include <future>

namespace nsgx::fuzz {
namespace {

constexpr uint64_t largest_image = 1 << 20;
constexpr uint64_t base = 1ULL << 32;

/// Signs a page list whose SIGSTRUCT has no key yet, so that a changed one still passes EINIT.
void repair_signature(const nsgx_monitor_request &request, Bytes &file) try {
    static const auto key = SigningKey::from_private_pem(sample("tests/data/sealing/signing-key.pem"), "key");
    auto list = record_from<nsgx_page_list>(file);
    if (list.sigstruct.exponent != 0 || list.image_size > largest_image)
        return;
    const Blueprint blueprint(request, file);
    Measurement measurement(list.secs.ssa_frame_pages, list.secs.size);
    for (const PageRun &run : blueprint.present_runs())
        measurement.add(run, request.image_address - list.secs.base);
    std::ranges::copy(measurement.finish().m, list.sigstruct.enclave_hash);

    // Most changes are to the messages, and signing would be the slowest step.
    static nsgx_sigstruct last{};
    if (signed_material(last) != signed_material(list.sigstruct)) {
        key.attach(list.sigstruct, key.sign(signed_material(list.sigstruct)));
        last = list.sigstruct;
    }
    std::ranges::copy(bytes_of(last), file.begin() + offsetof(nsgx_page_list, sigstruct));
} catch (const Error &) {
    // The monitor will refuse it too.
    return;
}

/// Returns how many leaves were served.
int act_as_cell(const Descriptor &socket, ByteView input) {
    for (int count = 0; count < 8 && !input.empty(); count++)
        send_without_waiting(socket, take_part(input));
    shutdown(socket.get(), SHUT_WR);
    int served = 0;
    for (nsgx_cell_reply reply{}; receive_message(socket, reply);)
        served += reply.status == 0;
    return served;
}

bool converse(const Descriptor &session, ByteView input) {
    const ByteView hello = take_part(input);
    Bytes message = copy_of(take_part(input));
    Bytes content = copy_of(take_part(input));
    auto request = record_from<nsgx_monitor_request>(message);
    repair_mac(request.quote.report);
    std::copy_n(bytes_of(request).begin(), std::min(message.size(), sizeof request), message.begin());
    if (request.kind == NSGX_MONITOR_LOAD_PAGES)
        repair_signature(request, content);
    const Descriptor file = memory_file("input", 0);
    write_at(file, 0, content);

    auto [channel, far_end] = socket_pair();
    send_message(channel, message, content.empty() ? std::vector<int>{} : std::vector{file.get()});
    send_message(session, hello, {far_end.get()});
    far_end.reset();

    nsgx_monitor_reply reply{};
    std::vector<Descriptor> files;
    if (!receive_message(channel, reply, &files))
        return false;
    require(reply.text[sizeof reply.text - 1] == '\0', "a reply's text is terminated");
    if (reply.status != SGX_SUCCESS) {
        require(files.empty() && reply.text[0] != '\0', "a refusal gives a reason and no descriptor");
        return false;
    }
    if (files.empty())
        return true;
    require(files.size() == NSGX_FILE_COUNT && reply.level == NSGX_LEVEL_NONE &&
                (reply.target.attributes.flags & SGX_FLAGS_DEBUG) != 0,
            "an app that holds the cell's socket gets only a debug enclave of level none");
    return act_as_cell(files[NSGX_FILE_MONITOR], input) >= 2;
}

Bytes page_list() {
    struct {
        nsgx_page_list list;
        nsgx_listed_run runs[3];
        nsgx_tcs tcs;
        uint8_t rest_of_page[NSGX_PAGE_SIZE - sizeof(nsgx_tcs)];
    } file{};
    file.list.secs.base = base;
    file.list.secs.size = file.list.image_size = 0x40000;
    file.list.secs.ssa_frame_pages = 1;
    file.list.secs.attributes = {SGX_FLAGS_MODE64BIT | SGX_FLAGS_DEBUG | SGX_FLAGS_KSS, SGX_XFRM_LEGACY};
    file.list.sigstruct = blank_sigstruct();
    file.list.run_count = std::size(file.runs);
    file.list.runs_offset = offsetof(decltype(file), runs);
    constexpr uint64_t writable = NSGX_SECINFO_REG | NSGX_SECINFO_R | NSGX_SECINFO_W;
    file.runs[0] = {0, 0x2000, writable, 0, 0};
    file.runs[1] = {0x2000, 0x1000, NSGX_SECINFO_TCS, 1, offsetof(decltype(file), tcs)};
    file.runs[2] = {0x3000, 0x2000, writable, 1, 0};
    file.tcs.ossa = 0x3000;
    file.tcs.nssa = 2;
    return copy_of(bytes_of(file));
}

Bytes session_of(uint32_t kind, const Bytes &file = {}) {
    const nsgx_hello hello{NSGX_MONITOR_PROTOCOL};
    nsgx_monitor_request request{kind, NSGX_PLAN_SHARED | NSGX_PLAN_DEBUG, base, {2 * base, 4, 0x20000, 0}};
    request.quote.wants_receipt = 1;
    const nsgx_cell_request started{NSGX_CELL_STARTED}, report{NSGX_CELL_EREPORT};
    nsgx_cell_request key{NSGX_CELL_EGETKEY};
    key.key.key_name = SGX_KEYSELECT_SEAL;
    key.key.key_policy = SGX_KEYPOLICY_MRSIGNER;
    return join_parts(
        {bytes_of(hello), bytes_of(request), file, bytes_of(started), bytes_of(report), bytes_of(key)});
}

} // namespace

std::vector<Bytes> seeds() {
    // A channel's thread is detached, and may still be ending when the process does.
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
    return {session_of(NSGX_MONITOR_LOAD_IMAGE, sample("tests/data/image/tiny.signed.so")),
            session_of(NSGX_MONITOR_LOAD_PAGES, page_list()), session_of(NSGX_MONITOR_DESCRIBE),
            session_of(NSGX_MONITOR_QUOTE)};
}

bool exercise(ByteView input) {
    const Limits limits{.memory = largest_image, .image = largest_image};
    const auto account = std::make_shared<Account>(limits, "a fuzzer");
    // Declared first, so that it waits only once the session has closed.
    std::future<void> served;
    auto [session, far_end] = socket_pair();
    served = std::async(std::launch::async, [&account, end = std::move(far_end)]() mutable {
        const Descriptor owned = std::move(end);
        serve_session(test_monitor(), owned, account);
    });
    return converse(session, input);
}

} // namespace nsgx::fuzz
