//! The tests' enclaves, and the app that serves them.
#![forbid(unsafe_code)]

use nsgx_host::{Error, Mode};
use probe::{Colour, Padded};
use std::sync::LazyLock;

/// Every shape of call.
pub mod probe {
    nsgx_host::include_edl!("probe", crate::App);
}

/// Withholds its messages.
pub mod discreet {
    nsgx_host::include_edl!("discreet");
}

/// Written in C.
pub mod liar {
    nsgx_host::include_edl!("liar");
}

/// The file that holds `probe::IMAGE`.
pub const PROBE_FILE: &str = concat!(env!("OUT_DIR"), "/probe.signed.so");

/// An enclave of a test's own.
pub fn new_probe() -> probe::Enclave {
    assert_eq!(
        std::env::var("NSGX_STATE_DIR").as_deref(),
        Ok(env!("NSGX_STATE_DIR")),
        "run this by cargo test"
    );
    probe::create(Mode::Release).unwrap()
}

/// The enclave that `call_back` enters again.
pub static CALLED_BACK: LazyLock<probe::Enclave> = LazyLock::new(new_probe);

struct App;

impl probe::Ocalls for App {
    fn shout(text: &str, loud: &mut [u8]) -> usize {
        loud[..text.len()].copy_from_slice(text.to_uppercase().as_bytes());
        text.len()
    }

    fn recolour(items: &mut [Padded]) {
        items.iter_mut().for_each(|item| item.colours[1] = Colour::Blue);
    }

    fn call_back(value: i32) -> i32 {
        assert_eq!(CALLED_BACK.nested(-1), Err(Error::Failed("negative".into())));
        CALLED_BACK.nested(value).unwrap()
    }

    fn give_up() {
        panic!("expected, in an OCALL");
    }

    fn read(value: i32) -> i32 {
        assert!(std::fs::File::open("no such file").is_err());
        -value
    }
}
