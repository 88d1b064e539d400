#pragma once

#include "urts/cell.hpp"

namespace nsgx {

/// The operating system's part in changing pages from one set of SECINFO flags to another, as Intel's
/// enclave_modify defines it. Returns 0 or an errno.
int change_pages(Cell &cell, nsgx_range pages, uint32_t from, uint32_t to);

/// Its part in adding pages. There is nothing to do but check, since the cell adds a page when it is
/// accepted.
int allow_pages(const Cell &cell, nsgx_range pages);

} // namespace nsgx
