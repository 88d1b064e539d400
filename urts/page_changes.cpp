#include "urts/page_changes.hpp"

namespace nsgx {

int allow_pages(const Cell &cell, nsgx_range pages) {
    const nsgx_range image = cell.placement().image();
    if (!fits(pages.address - image.address, pages.size, image.size))
        return EFAULT;
    return (pages.address | pages.size) % NSGX_PAGE_SIZE == 0 && pages.size != 0 ? 0 : EINVAL;
}

int change_pages(Cell &cell, nsgx_range pages, uint32_t from, uint32_t to) {
    if (const int error = allow_pages(cell, pages); error != 0)
        return error;
    const uint64_t from_type = from & NSGX_SECINFO_TYPE, to_type = to & NSGX_SECINFO_TYPE;
    const bool same_permissions = ((from ^ to) & NSGX_SECINFO_PERMISSIONS) == 0;
    if (from_type == NSGX_SECINFO_TRIM)
        return to_type == NSGX_SECINFO_TRIM
                   ? cell.command({NSGX_COMMAND_REMOVE_PAGES, {pages.address, pages.size}})
                   : EINVAL;
    if (from_type == to_type && same_permissions)
        return 0;
    // Either the type changes, to TCS or TRIM, or the permissions of regular pages do.
    if (from_type == to_type ? to_type != NSGX_SECINFO_REG : !same_permissions || to_type == NSGX_SECINFO_REG)
        return EINVAL;
    return cell.command({NSGX_COMMAND_MODIFY_PAGES, {pages.address, pages.size, to}});
}

} // namespace nsgx
