#include "monitor/regions/peer_regions.hpp"

#include "abi/system.h"
#include "support/error.hpp"
#include "support/mapping.hpp"

#include <linux/futex.h>
#include <sys/mman.h>

#include <algorithm>

namespace nsgx {

/// Paid for in full from the start, so that a limit refuses it and ends nobody later.
struct PeerRegion {
    PeerRegion(Account &account, const Identity &identity, const nsgx_region_terms &offered,
               const RegionServer *server)
        : place(account, Resource::regions, 1), file(account, "nsgx-region", offered.size, offered.size),
          head(0, NSGX_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0, "map a region"),
          maker(identity), terms(offered), maker_server(server) {}

    /// Whichever side is still there hears it.
    void announce(uint32_t news) const {
        for (auto &side : reinterpret_cast<nsgx_region_head *>(head.data())->sides) {
            __atomic_fetch_or(&side.word, news, __ATOMIC_SEQ_CST);
            NSGX_SYSTEM(__NR_futex, &side.word, FUTEX_WAKE, INT32_MAX);
        }
    }

    const Charge place;
    const SharedFile file;
    const Mapping head;
    const Identity maker;
    const nsgx_region_terms terms;
    const RegionServer *const maker_server; ///< only to compare, while the offer stands
};

namespace {

bool is_named(const Identity &identity, const nsgx_peer_t &peer) {
    const sgx_report_body_t &body = identity.body;
    if (peer.kind == NSGX_PEER_MRENCLAVE)
        return std::ranges::equal(body.mr_enclave.m, peer.measurement.m);
    return peer.kind == NSGX_PEER_MRSIGNER && std::ranges::equal(body.mr_signer.m, peer.measurement.m) &&
           body.isv_prod_id == peer.product && body.isv_svn >= peer.least_svn;
}

/// What keeps an enclave from joining an offer of the same name, or null.
const char *obstacle(const PeerRegion &offer, const Identity &joiner, const nsgx_region_terms &terms) {
    if (offer.maker.level != joiner.level || offer.maker.debug_launch != joiner.debug_launch)
        return "has another level or debug setting";
    if (!is_named(offer.maker, terms.peer))
        return "is not the peer that this one names";
    if (!is_named(joiner, offer.terms.peer))
        return "names another peer than this one";
    return offer.terms.size != terms.size ? "gives another size" : nullptr;
}

} // namespace

RegionServer::~RegionServer() {
    for (const auto &[address, region] : open_)
        leave(region);
}

void RegionServer::leave(const std::shared_ptr<PeerRegion> &region) {
    const std::lock_guard lock(offers_.mutex);
    offers_.waiting.remove(region);
    region->announce(NSGX_REGION_LEFT);
}

std::shared_ptr<PeerRegion> RegionServer::take_offer(const nsgx_region_terms &terms, std::string &hint) {
    for (const std::shared_ptr<PeerRegion> &offer : offers_.waiting) {
        if (offer->maker_server == this || !std::ranges::equal(offer->terms.name, terms.name))
            continue;
        const char *fault = obstacle(*offer, identity_, terms);
        if (!fault) {
            std::shared_ptr<PeerRegion> taken = offer;
            offers_.waiting.remove(taken);
            hint.clear();
            return taken;
        }
        // What a release enclave has offered or asked for is none of the app's business.
        if (identity_.debug_launch && offer->maker.debug_launch)
            hint =
                format("a region was made, not joined: the enclave that offers one of that name {}", fault);
    }
    return nullptr;
}

bool RegionServer::open(const nsgx_region_terms &terms, const Descriptor &socket) {
    if (open_.contains(terms.address) || terms.size < NSGX_PAGE_SIZE || terms.size % NSGX_PAGE_SIZE != 0)
        return false;
    nsgx_cell_reply reply{};
    std::string hint;
    std::vector<int> files;
    try {
        // Held throughout, or two that come together would each make an offer.
        const std::lock_guard lock(offers_.mutex);
        std::shared_ptr<PeerRegion> region = take_offer(terms, hint);
        const bool joins = region != nullptr;
        if (!joins)
            region = std::make_shared<PeerRegion>(account_, identity_, terms, this);
        open_.emplace(terms.address, region);
        if (joins)
            region->announce(NSGX_REGION_JOINED);
        else
            offers_.waiting.push_back(region);
        reply.status = joins ? NSGX_LEAF_JOINED : uint32_t{NSGX_LEAF_OK};
        files.push_back(region->file.descriptor());
    } catch (const Error &error) {
        reply.status = NSGX_LEAF_NO_MEMORY;
        hint = format("cannot make a peer region: {}", error.what());
    }
    hint.copy(reply.text, sizeof reply.text - 1);
    return send_to_cell(socket, reply, files);
}

bool RegionServer::serve(const nsgx_cell_request &request, const Descriptor &socket) {
    if (request.kind == NSGX_CELL_OPEN_REGION)
        return open(request.region, socket);
    const auto entry = open_.find(request.number);
    if (entry == open_.end())
        return false;
    leave(entry->second);
    open_.erase(entry);
    return send_to_cell(socket, {});
}

} // namespace nsgx
