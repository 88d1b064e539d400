# CPack's settings: a tarball of the whole prefix, and a .deb of each component. `./dev.sh package` runs it.
# Finish.cmake adds the dependencies on shared libraries.

set(NSGX_MAINTAINER "The NestedSGX authors <nestedsgx@example.org>" CACHE STRING "The Maintainer of the .deb files")

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_NAME nestedsgx)
set(CPACK_PACKAGE_CONTACT "${NSGX_MAINTAINER}")
set(CPACK_PACKAGE_FILE_NAME nestedsgx-${PROJECT_VERSION}-x86_64)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/Finish.cmake")
set(CPACK_NSGX_SDK_DIR "${NSGX_SDK_DIR}")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SOURCE nestedsgx)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(debian "${CMAKE_CURRENT_SOURCE_DIR}/debian")

set(CPACK_DEBIAN_VERIFY_DESCRIPTION "verifier of NestedSGX quotes and AMD SEV-SNP reports
The nsgx-verify tool, and libnsgx_verify with its header. A relying party
needs nothing else of NestedSGX.")
set(CPACK_DEBIAN_VERIFY_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_VERIFY_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_VERIFY_PACKAGE_CONTROL_EXTRA "${debian}/triggers")

set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "runs Intel SGX programs on a machine with no SGX
libsgx_urts and the other libraries that SGX apps load, the monitor that
stands in for the processor, and the nsgx tool.

It takes the place of Intel's libraries, and protects less than SGX does:
never from root or the kernel, and from an app's own user only with
nestedsgx-service.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS "nestedsgx-service, nestedsgx-verify, tpm2-tools")
# No Replaces or Provides: giving up SGX hardware must be the administrator's choice, never a dependency's.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONFLICTS "libsgx-dcap-ql, libsgx-dcap-quote-verify, libsgx-enclave-common, \
libsgx-epid, libsgx-launch, libsgx-quote-ex, libsgx-uae-service, libsgx-urts")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA "${debian}/triggers")

set(CPACK_DEBIAN_SERVICE_DESCRIPTION "NestedSGX monitor as a system service
One monitor for the machine, under a user of its own, which keeps enclaves
and their keys from every user but root.

Once it is installed, all apps use it, and data that they sealed before no
longer opens. Removing or purging it never deletes its root key.")
set(CPACK_DEBIAN_SERVICE_PACKAGE_SECTION admin)
set(CPACK_COMPONENT_SERVICE_DEPENDS runtime)
set(CPACK_DEBIAN_SERVICE_PACKAGE_DEPENDS "adduser, init-system-helpers (>= 1.52)")
set(CPACK_DEBIAN_SERVICE_PACKAGE_CONTROL_EXTRA "${debian}/postinst;${debian}/prerm;${debian}/postrm")

set(CPACK_DEBIAN_SDK_DESCRIPTION "builds SGX enclaves and their apps for NestedSGX
Headers, trusted libraries, sgx_edger8r, sgx_sign, nsgx-cc and a CMake
package, in the layout of Intel's SDK under /usr/lib/nestedsgx.")
set(CPACK_COMPONENT_SDK_DEPENDS runtime verify)
set(CPACK_DEBIAN_SDK_PACKAGE_DEPENDS "gcc | clang, libc6-dev, cmake (>= 3.22), make")
set(CPACK_DEBIAN_SDK_PACKAGE_RECOMMENDS "g++, gdb, pkgconf | pkg-config")

include(CPack)
