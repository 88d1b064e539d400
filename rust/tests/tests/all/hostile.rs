//! A peer that does not keep to Rust's types: the C proxies called by hand, and an enclave in C.

use crate::assert_failed;
use nsgx_host::{AppPointer, Error, Mode, Status};
use nsgx_tests::liar::{self, Answer};
use nsgx_tests::new_probe;
use nsgx_tests::probe::Padded;
use std::mem::offset_of;
use std::ptr;

/// The bytes of a `Padded`, and of a `Nest`.
type Item = [u64; 4];
#[repr(C)]
#[derive(Clone, Copy)]
struct Nest([u64; 5]);

/// Tag 1, number 1000, set, green and blue, with zeros for padding.
const FILLED: Item = [1, 1000, 1 | 2 << 32, -7_i32 as u32 as u64];
const _: () = assert!(size_of::<Padded>() == size_of::<Item>() && offset_of!(Padded, colours) == 20);

// SAFETY: the signatures are the proxies', and the tests pass no count that is more than the buffer has,
// but with a null pointer.
unsafe extern "C" {
    safe fn nsgx_rust_5probe_turn(id: u64, result: &mut Nest, nest: Nest, is_set: u8, colour: i32) -> Status;
    safe fn nsgx_rust_5probe_count_set(
        id: u64,
        result: &mut usize,
        items: Option<&Item>,
        count: usize,
    ) -> Status;
    safe fn nsgx_rust_5probe_characters(id: u64, result: &mut usize, text: Option<&[u8; 2]>) -> Status;
    safe fn nsgx_rust_5probe_transpose(
        id: u64,
        source: Option<&[i32; 6]>,
        target: Option<&mut [i32; 6]>,
    ) -> Status;
    safe fn nsgx_rust_5probe_fill(id: u64, items: &mut Item, count: usize) -> Status;
}

#[test]
fn the_enclave_refuses_what_is_no_value_of_its_type() {
    let probe = new_probe();
    let (id, refused) = (probe.id(), Status::INVALID_PARAMETER);
    let [tag, number, middle, last] = FILLED;
    let (bad_bool, bad_colour) = ([tag, number, middle + 1, last], [tag, number, middle, 0]);

    let turn = |[a, b, c, d]: Item, colour| {
        nsgx_rust_5probe_turn(id, &mut Nest([0; 5]), Nest([a, b, c, d, 0]), 1, colour)
    };
    assert_eq!([turn(FILLED, 1), turn(FILLED, 0), turn(FILLED, 3)], [Status::SUCCESS, refused, refused]);
    assert_eq!([turn(bad_bool, 1), turn(bad_colour, 1)], [refused; 2]);

    let count = |items| nsgx_rust_5probe_count_set(id, &mut 0, items, 1);
    assert_eq!([count(Some(&FILLED)), count(None)], [Status::SUCCESS, refused]);
    assert_eq!([count(Some(&bad_bool)), count(Some(&bad_colour))], [refused; 2]);

    let characters = |text| nsgx_rust_5probe_characters(id, &mut 0, text);
    assert_eq!([Some(b"a\0"), Some(b"\xff\0"), None].map(characters), [Status::SUCCESS, refused, refused]);

    assert_eq!(nsgx_rust_5probe_transpose(id, None, Some(&mut [0; 6])), refused);
    assert_eq!(nsgx_rust_5probe_transpose(id, Some(&[0; 6]), None), refused);
}

#[test]
fn padding_does_not_leave_the_enclave() {
    let probe = new_probe();
    let mut item = [u64::MAX; 4];
    assert_eq!(nsgx_rust_5probe_fill(probe.id(), &mut item, 1), Status::SUCCESS);
    assert_eq!(item, FILLED);

    item = [u64::MAX; 4];
    // SAFETY: the enclave writes that many bytes, during the call.
    probe.write_padded(unsafe { AppPointer::new(item.as_mut_ptr().cast()) }).unwrap();
    assert_eq!(item, FILLED);
}

#[test]
fn an_app_pointer_cannot_reach_into_the_enclave() {
    let probe = new_probe();
    for address in [probe.secret_address().unwrap(), 0, usize::MAX - 1] {
        // SAFETY: the enclave is to refuse it, and the app has nothing there.
        let pointer = unsafe { AppPointer::new(ptr::without_provenance_mut(address)) };
        assert_failed(probe.exchange(pointer, 0), "not wholly outside the enclave");
    }
}

#[test]
fn a_caller_refuses_what_is_no_value_of_its_type() {
    let liar = liar::create(Mode::Release).unwrap();
    assert_eq!(liar.answer(2), Ok(Answer::No));
    assert!(matches!(liar.answer(3), Err(Error::Argument { name: "the result", .. })));

    let mut flags = [false; 3];
    assert!(matches!(liar.flags(&mut flags, 2), Err(Error::Argument { name: "values", .. })));
    assert_eq!(flags, [false; 3]);
    liar.flags(&mut flags, 0).unwrap();
    assert_eq!(flags, [true, true, false]);
}
