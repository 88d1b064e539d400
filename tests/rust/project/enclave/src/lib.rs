mod edl {
    nsgx_enclave::include_edl!("counter", crate::Counter);
}

struct Counter;

impl edl::Ecalls for Counter {
    fn count_words(text: &str) -> nsgx_enclave::EcallResult<u32> {
        Ok(text.split_whitespace().count().try_into()?)
    }
}
