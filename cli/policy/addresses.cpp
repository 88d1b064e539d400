#include "cli/policy/rules.hpp"
#include "support/error.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace nsgx {
namespace {

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;
constexpr unsigned mapped_bits = 96;
constexpr uint8_t mapped_prefix[mapped_bits / 8] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

uint16_t parse_number(std::string_view text, unsigned largest, const char *what) {
    unsigned value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end() || value > largest)
        fail(invalid, "{} must be a number from 0 to {}", what, largest);
    return static_cast<uint16_t>(value);
}

void parse_ports(std::string_view text, nsgx_address_range &range) {
    range.last_port = UINT16_MAX;
    if (text == "*")
        return;
    const size_t dash = text.find('-');
    range.first_port = parse_number(text.substr(0, dash), UINT16_MAX, "a port");
    range.last_port = parse_number(dash == text.npos ? text : text.substr(dash + 1), UINT16_MAX, "a port");
    if (range.last_port < range.first_port)
        fail(invalid, "the ports are in the wrong order");
}

void parse_host(const std::string &text, nsgx_address_range &range) {
    const size_t slash = text.find('/');
    const std::string host = text.substr(0, slash);
    const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
    const unsigned skipped = is_bracketed ? 0 : mapped_bits;
    std::ranges::copy(mapped_prefix, range.address);
    if (is_bracketed ? inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), range.address) != 1
                     : inet_pton(AF_INET, host.c_str(), range.address + sizeof mapped_prefix) != 1)
        fail(invalid, "the host must be *, or a number such as 127.0.0.1, 10.0.0.0/8, [::1] or [fd00::]/8; "
                      "a name would mean whatever the host said that it meant");
    range.prefix_bits = slash == text.npos ? 128
                                           : skipped + parse_number(text.substr(slash + 1), 128 - skipped,
                                                                    "the prefix length");
    for (unsigned bit = range.prefix_bits; bit < 128; bit++)
        if (range.address[bit / 8] & (0x80 >> bit % 8))
            fail(invalid, "the address has bits set beyond its prefix");
}

} // namespace

void parse_address_rule(const std::string &text, nsgx_rule &rule) {
    const size_t colon = text.rfind(':');
    if (colon == text.npos || text.find(']', colon) != text.npos)
        fail(invalid,
             "write it as HOST:PORT, such as 127.0.0.1:8080, [::1]:8000-8100 or *:443, or as unix:PATH");
    parse_ports(std::string_view(text).substr(colon + 1), rule.range);
    if (text.substr(0, colon) == "*")
        rule.flags |= NSGX_RULE_ANY_HOST;
    else
        parse_host(text.substr(0, colon), rule.range);
}

std::string describe_address_rule(const nsgx_rule &rule) {
    const nsgx_address_range &range = rule.range;
    const bool is_mapped = std::memcmp(range.address, mapped_prefix, sizeof mapped_prefix) == 0;
    char name[INET6_ADDRSTRLEN];
    inet_ntop(is_mapped ? AF_INET : AF_INET6, range.address + (is_mapped ? sizeof mapped_prefix : 0), name,
              sizeof name);
    std::string host = is_mapped ? name : format("[{}]", name);
    if (range.prefix_bits != 128)
        host += format("/{}", range.prefix_bits - (is_mapped ? mapped_bits : 0));
    const std::string ports = range.first_port == range.last_port ? format("{}", range.first_port)
                              : range.last_port - range.first_port == UINT16_MAX
                                  ? "*"
                                  : format("{}-{}", range.first_port, range.last_port);
    return (rule.flags & NSGX_RULE_ANY_HOST ? "*" : host) + ":" + ports;
}

} // namespace nsgx
