// configfs-tsm: making a folder opens a request, and the kernel fills it with attributes.
#include "monitor/quoting/snp_guest.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>

namespace nsgx {
namespace {

constexpr sgx_status_t unavailable = SGX_ERROR_SERVICE_UNAVAILABLE;
constexpr size_t attribute_size_limit = 32768; // the kernel's

class TsmRequest {
public:
    explicit TsmRequest(const std::string &folder) : path_(folder + "/nestedsgx-XXXXXX") {
        if (mkdtemp(path_.data()) == nullptr)
            fail_errno(unavailable, "open a request in " + folder);
    }
    TsmRequest(const TsmRequest &) = delete;
    ~TsmRequest() { rmdir(path_.c_str()); }

    /// The first read of a blob is what asks the firmware, so its errno is the driver's.
    Bytes read_blob(const char *name) const {
        const Descriptor file = open_attribute(name, O_RDONLY);
        Bytes content(attribute_size_limit);
        for (size_t size = 0;;) {
            const ssize_t count =
                TEMP_FAILURE_RETRY(read(file.get(), content.data() + size, content.size() - size));
            if (count < 0)
                fail_guest_request(errno, path_ + "/" + name);
            if (count == 0)
                return {content.begin(), content.begin() + ptrdiff_t(size)};
            size += count;
        }
    }

    std::string read_line(const char *name) const {
        const std::string text(as_text(read_blob(name)));
        return text.substr(0, text.find('\n'));
    }

    /// The kernel takes a blob when the file is closed.
    void write(const char *name, ByteView content) const {
        write_all(open_attribute(name, O_WRONLY).get(), content, path_ + "/" + name);
    }

private:
    Descriptor open_attribute(const char *name, int access) const {
        Descriptor file(open((path_ + "/" + name).c_str(), access | O_CLOEXEC));
        if (!file)
            fail_guest_request(errno, path_ + "/" + name);
        return file;
    }

    std::string path_;
};

} // namespace

bool tsm_is_usable(const std::string &folder) {
    if (access(folder.c_str(), W_OK) != 0)
        return false;
    try {
        return TsmRequest(folder).read_line("provider") == "sev_guest";
    } catch (const Error &) {
        return false; // the folder is there, but no driver is behind it
    }
}

GuestReport report_from_tsm(const std::string &folder, const Binding &data) {
    const TsmRequest request(folder);
    request.write("privlevel", as_bytes(request.read_line("privlevel_floor")));
    request.write("inblob", data);
    const std::string generation = request.read_line("generation");
    GuestReport answer{request.read_blob("outblob"), request.read_blob("auxblob")};
    if (request.read_line("generation") != generation)
        fail(SGX_ERROR_BUSY, "another process wrote to our request in {}", folder);
    return answer;
}

} // namespace nsgx
