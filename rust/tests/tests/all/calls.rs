//! Each shape of argument, and an enclave's life.

use nsgx_host::{AppPointer, Enclave, Error, Level, Mode, Status};
use nsgx_tests::probe::{self, Colour, Nest, Padded};
use nsgx_tests::{PROBE_FILE, new_probe};

#[test]
fn values_cross_unchanged() {
    let probe = new_probe();
    assert_eq!(probe.add(-1, 65535, -30, 1 << 40, 0.5, 0.25, -(1 << 40)), Ok(65504.75));
    assert_eq!(probe.write(10, 3), Ok(7 + probe::ANSWER));

    let inner = Padded { tag: 9, number: u64::MAX, is_set: false, colours: [Colour::Green, Colour::Red] };
    let turned = Padded { is_set: true, colours: [Colour::Blue, Colour::Green], ..inner };
    assert_eq!(
        probe.turn(Nest { inner, name: *b"abc" }, true, Colour::Blue),
        Ok(Nest { inner: turned, name: *b"cba" })
    );
}

#[test]
fn buffers_cross_in_their_directions() {
    let probe = new_probe();
    assert_eq!(probe.sum(&[u32::MAX, 2]), Ok((1 << 32) + 1));
    assert_eq!(probe.sum(&[]), Ok(0));
    assert_eq!(probe.characters("naïve"), Ok(5));
    assert_eq!(probe.characters(""), Ok(0));
    assert_eq!(probe.bytes_in(&[0; 12], 4, 3), Ok(12));

    let mut doubled = [9; 3];
    probe.double_all(&[1, 2, 300], &mut doubled).unwrap();
    assert_eq!(doubled, [2, 4, 600]);

    let mut transposed = [[0; 2]; 3];
    probe.transpose(&[[1, 2, 3], [4, 5, 6]], &mut transposed).unwrap();
    assert_eq!(transposed, [[1, 4], [2, 5], [3, 6]]);

    let (mut one, mut two, mut three) = (1, [2, 3], [4, 5, 6]);
    probe.bump(&mut one, &mut two, &mut three).unwrap();
    assert_eq!((one, two, three), (2, [3, 4], [5, 6, 7]));

    let mut items = [Padded::default(); 3];
    probe.fill(&mut items[..2]).unwrap();
    assert_eq!(items.map(|item| item.tag), [1, 2, 0]);
    assert_eq!(probe.count_set(&items), Ok(2));
}

#[test]
fn an_argument_that_does_not_fit_the_edl_is_named() {
    fn problem<T>(result: Result<T, Error>) -> String {
        result.err().unwrap().to_string()
    }
    let probe = new_probe();
    assert_eq!(problem(probe.sum(&[0; 256])), "`values` is too long for its length's type");
    assert_eq!(problem(probe.characters("a\0b")), "`text` holds a NUL");
    let wrong_length = "does not have the length that the EDL gives it";
    assert_eq!(problem(probe.double_all(&[1, 2], &mut [0])), format!("`target` {wrong_length}"));
    assert_eq!(problem(probe.bytes_in(&[0; 12], 4, 4)), format!("`records` {wrong_length}"));
    assert_eq!(problem(probe.bytes_in(&[], 1 << 32, 1 << 32)), format!("`records` {wrong_length}"));
    assert_eq!(probe.bytes_in(&vec![0; 9 << 20], 9, 1 << 20), Err(Status::OUT_OF_MEMORY.into()));
    assert_eq!(probe.nested(1), Err(Status::ECALL_NOT_ALLOWED.into()));
}

#[test]
fn app_memory_is_copied() {
    let mut word = 5;
    // SAFETY: the enclave uses it only during the call.
    let before = new_probe().exchange(unsafe { AppPointer::new(&raw mut word) }, 6);
    assert_eq!((before, word), (Ok(5), 6));
}

#[test]
fn threads_share_an_enclave_and_each_gets_its_own_error() {
    let probe = new_probe();
    std::thread::scope(|scope| {
        for number in 0..4 {
            let (probe, message) = (&probe, format!("thread {number}"));
            scope.spawn(move || {
                for round in 0..50 {
                    assert_eq!(probe.sum(&[number, round]), Ok((number + round).into()));
                    assert_eq!(probe.fail(false, &message, &mut 0), Err(Error::Failed(message.clone())));
                }
            });
        }
    });
}

#[test]
fn dropping_destroys_whatever_threads_are_left() {
    unsafe extern "C" {
        fn sgx_get_target_info(id: u64, target: &mut [u64; 64]) -> Status;
    }
    // SAFETY: the array has the size of sgx_target_info_t.
    let status_of = |id| unsafe { sgx_get_target_info(id, &mut [0; 64]) };
    let probe = new_probe();
    probe.run("stray threads").unwrap();
    let id = probe.id();
    assert_eq!(status_of(id), Status::SUCCESS);
    drop(probe);
    assert_eq!(status_of(id), Status::INVALID_ENCLAVE_ID);
}

#[test]
fn creation_tells_the_level_or_the_fault() {
    assert_eq!(new_probe().level(), Ok(Level::Process));
    assert_eq!(Enclave::from_file(PROBE_FILE, Mode::Debug).unwrap().level(), Ok(Level::None));

    let missing = Enclave::from_file("no such file", Mode::Release).unwrap_err();
    assert_eq!(missing.to_string(), "SGX status ENCLAVE_FILE_ACCESS: the enclave's file cannot be read");
    assert_eq!(Enclave::from_image(&[1; 4096], Mode::Release).unwrap_err(), Status::INVALID_ENCLAVE.into());
}

#[test]
fn statuses_have_the_numbers_of_the_header() {
    let header = std::fs::read_to_string(concat!(env!("NSGX_SDK_DIR"), "/include/sgx_error.h")).unwrap();
    let named: Vec<_> = (1..0x10000).filter_map(|code| Some((Status(code).name()?, code))).collect();
    assert!(!named.is_empty());
    for (name, code) in named {
        assert!(header.contains(&format!("SGX_ERROR_{name} = {code:#06x}")), "{name}");
    }
}
