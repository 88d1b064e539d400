#include "support/certificates.hpp"

#include "support/encoding.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <optional>
#include <set>

namespace nsgx {
namespace {

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;
constexpr size_t file_size_limit = 4 << 20;
constexpr size_t folder_size_limit = 64 << 20;
constexpr size_t folder_file_limit = 4096;
/// A host's table has a handful. Entries may overlap, so each can cost as much as the whole file.
constexpr size_t table_entry_limit = 32;

/// A certificate table starts with these. An entry of zeros ends the list.
struct TableEntry {
    std::array<uint8_t, 16> guid;
    uint32_t offset;
    uint32_t size;
};

void split_der(ByteView rest, const std::string &source, std::vector<Bytes> &objects) {
    do {
        const uint8_t *content = rest.data();
        long size = 0;
        int tag = 0;
        int tag_class = 0;
        const bool whole = !rest.empty() && ASN1_get_object(&content, &size, &tag, &tag_class,
                                                            long(rest.size())) == V_ASN1_CONSTRUCTED;
        const ByteView object = rest.first(whole ? content - rest.data() + size : 0);
        if (!parse_certificate(object) && !parse_crl(object))
            fail(invalid, "{} holds something that is not a whole certificate or CRL", source);
        objects.emplace_back(object.begin(), object.end());
        rest = rest.subspan(object.size());
    } while (as_text(rest).find_first_not_of(std::string_view("\0\r\n", 3)) != std::string_view::npos);
}

void split_pem_or_der(ByteView content, const std::string &source, std::vector<Bytes> &objects) {
    if (content.empty() || content[0] == (V_ASN1_CONSTRUCTED | V_ASN1_SEQUENCE) ||
        as_text(content).find("-----BEGIN") == std::string_view::npos)
        return split_der(content, source, objects);
    for (const Bytes &block : decode_pem(as_text(content), source))
        split_der(block, source, objects);
}

/// Empty if the content is not a table.
std::optional<std::vector<TableEntry>> read_table(ByteView content) {
    std::vector<TableEntry> entries;
    for (size_t offset = 0; fits(offset, sizeof(TableEntry), content.size()); offset += sizeof(TableEntry)) {
        TableEntry entry{};
        std::memcpy(&entry, &content[offset], sizeof entry);
        if (std::ranges::count(bytes_of(entry), 0) == sizeof entry)
            return entries;
        if (entry.offset <= offset || !fits(entry.offset, entry.size, content.size()))
            break;
        entries.push_back(entry);
    }
    return std::nullopt;
}

std::vector<Bytes> read_folder(const std::filesystem::directory_iterator &folder, const std::string &path) {
    std::set<std::string> files;
    size_t size = 0;
    for (const auto &entry : folder) {
        if (!entry.is_regular_file() || entry.file_size() > file_size_limit)
            continue;
        files.insert(entry.path().string());
        size += entry.file_size();
        if (files.size() > folder_file_limit || size > folder_size_limit)
            fail(invalid, "{} has more than {} files or {} MiB; give the certificates a folder of their own",
                 path, folder_file_limit, folder_size_limit >> 20);
    }
    std::vector<Bytes> objects;
    for (const std::string &file : files) {
        try {
            std::ranges::move(read_certificates(file), std::back_inserter(objects));
        } catch (const Error &error) {
            if (error.status() != invalid)
                throw;
        }
    }
    return objects;
}

} // namespace

Certificate parse_certificate(ByteView der) {
    const uint8_t *next = der.data();
    return Certificate(d2i_X509(nullptr, &next, long(der.size())));
}

Crl parse_crl(ByteView der) {
    const uint8_t *next = der.data();
    return Crl(d2i_X509_CRL(nullptr, &next, long(der.size())));
}

std::vector<Bytes> split_certificates(ByteView content, const std::string &source) {
    std::vector<Bytes> objects;
    const auto table = read_table(content);
    if (!table) {
        split_pem_or_der(content, source, objects);
        return objects;
    }
    if (table->size() > table_entry_limit)
        fail(invalid, "{} is a certificate table of {} entries, and may have {}", source, table->size(),
             table_entry_limit);
    // Hosts disagree on the byte order of the GUIDs and add entries of their own, so go by content.
    for (const TableEntry &entry : *table) {
        try {
            split_pem_or_der(content.subspan(entry.offset, entry.size), source, objects);
        } catch (const Error &) {
            continue;
        }
    }
    return objects;
}

std::vector<Bytes> read_certificates(const std::string &path) {
    std::error_code not_a_folder;
    const std::filesystem::directory_iterator folder(path, not_a_folder);
    std::vector<Bytes> objects =
        not_a_folder ? split_certificates(decode_binary(read_file(path, file_size_limit), path), path)
                     : read_folder(folder, path);
    if (objects.empty())
        fail(invalid, "{} holds no certificate or CRL", path);
    return objects;
}

} // namespace nsgx
