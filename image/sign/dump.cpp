#include "image/sign/dump.hpp"

#include "image/sigstruct.hpp"
#include "support/format.hpp"

namespace nsgx {
namespace {

/// Writes fields under a common prefix.
struct Fields {
    std::string &text;
    std::string_view prefix;

    const Fields &number(std::string_view name, uint64_t value) const {
        text += format("{}{}: {:#x}\n", prefix, name, value);
        return *this;
    }

    const Fields &attributes(std::string_view name, const sgx_attributes_t &value) const {
        return number(format("{}.flags", name), value.flags).number(format("{}.xfrm", name), value.xfrm);
    }

    const Fields &bytes(std::string_view name, ByteView value) const {
        text += format("{}{}:", prefix, name);
        for (size_t index = 0; index < value.size(); index++)
            text += format("{}{:#04x} ", index % 16 == 0 ? "\n" : "", value[index]);
        text += '\n';
        return *this;
    }
};

std::string heading(std::string_view title, size_t width) {
    return format("{0:=<{1}}\n{2}\n{0:=<{1}}\n", "", width, title);
}

void write_block(std::string &text, const nsgx_metadata &metadata) {
    const nsgx_sigstruct &sigstruct = metadata.sigstruct;
    Fields{text, "metadata->"}
        .number("magic_num", metadata.magic)
        .number("version", metadata.version)
        .number("size", metadata.size)
        .number("tcs_policy", metadata.tcs_policy)
        .number("ssa_frame_size", metadata.ssa_frame_pages)
        .number("max_save_buffer_size", metadata.max_save_buffer_size)
        .number("desired_misc_select", metadata.desired_misc_select)
        .number("enclave_size", metadata.enclave_size)
        .attributes("attributes", metadata.attributes);
    Fields{text, "metadata->enclave_css.header."}
        .bytes("header", sigstruct.header)
        .number("type", sigstruct.type)
        .number("module_vendor", sigstruct.vendor)
        .number("date", sigstruct.date)
        .bytes("header2", sigstruct.header2)
        .number("hw_version", sigstruct.software_defined);
    Fields{text, "metadata->enclave_css.key."}
        .bytes("modulus", sigstruct.modulus)
        .bytes("exponent", bytes_of(sigstruct.exponent))
        .bytes("signature", sigstruct.signature);
    Fields{text, "metadata->enclave_css.body."}
        .number("misc_select", sigstruct.misc_select)
        .number("misc_mask", sigstruct.misc_mask)
        .attributes("attributes", sigstruct.attributes)
        .attributes("attribute_mask", sigstruct.attribute_mask)
        .bytes("enclave_hash.m", sigstruct.enclave_hash)
        .number("isv_prod_id", sigstruct.isv_prod_id)
        .number("isv_svn", sigstruct.isv_svn);
    Fields{text, "metadata->enclave_css.buffer."}.bytes("q1", sigstruct.q1).bytes("q2", sigstruct.q2);
}

} // namespace

std::string dump_text(const std::vector<MetadataBlock> &blocks) {
    std::string text = heading("The metadata information:", 29);
    write_block(text, blocks.front().header());

    if (blocks.size() > 1)
        text += "\n\n\n" + heading("The compatible metadata information: ", 36);
    for (size_t index = 1; index < blocks.size(); index++) {
        text += format("\nCompatible metadata number {:x}:\n{:-<30}\n", index, "");
        write_block(text, blocks[index].header());
    }

    text += "\n\n" + heading("The mrsigner value:", 19);
    Fields{text, "mrsigner->"}.bytes("value", mr_signer(blocks.back().header().sigstruct).m);
    return text;
}

} // namespace nsgx
