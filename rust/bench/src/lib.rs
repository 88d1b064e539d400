//! A Rust app's calls, for bench/rust to time in turn with a C app's, in one process.

mod timed {
    nsgx_host::include_edl!("timed");
}

/// Null on failure.
#[unsafe(no_mangle)]
extern "C" fn rust_create() -> Option<Box<timed::Enclave>> {
    timed::create(nsgx_host::Mode::Release).ok().map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn rust_destroy(enclave: Box<timed::Enclave>) {
    drop(enclave);
}

#[unsafe(no_mangle)]
extern "C" fn rust_empty_ecall(enclave: &timed::Enclave) -> bool {
    enclave.empty_ecall().is_ok()
}

#[unsafe(no_mangle)]
extern "C" fn rust_touch(enclave: &timed::Enclave, bytes: &mut [u8; 1024]) -> bool {
    enclave.touch(bytes).is_ok()
}
