//! An enclave whose messages hold secrets.
#![forbid(unsafe_code)]

mod edl {
    nsgx_enclave::include_edl!("discreet", crate::Discreet);
}

struct Discreet;

impl edl::Ecalls for Discreet {
    const REVEAL_MESSAGES: bool = false;

    fn fail(by_panic: bool) -> nsgx_enclave::EcallResult<()> {
        assert!(!by_panic, "the key is hunter2");
        Err("the key is hunter2".into())
    }
}
