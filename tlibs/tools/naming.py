"""The private names that the header trees and the archives agree on."""

PRIVATE_PREFIX = "__tlibc_"


def private_name(name: str) -> str:
    """The name by which the SDK's own code reaches `name`, whatever the enclave defines."""
    return PRIVATE_PREFIX + name
