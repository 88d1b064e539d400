//! The ECALLs of probe.edl.

mod scenarios;

use edl::{Colour, Nest, Padded};
use nsgx_enclave::sealing::{self, SealTo};
use nsgx_enclave::{AppPointer, EcallResult, Error, Report, Status, TargetInfo, app_memory, report};
use std::sync::atomic::AtomicU32;

mod edl {
    nsgx_enclave::include_edl!("probe", crate::Probe);
}

/// Gives each item values, and padding that stands for a secret left in memory.
fn fill_dirty(items: &mut [Padded]) {
    for (item, tag) in items.iter_mut().zip(1..) {
        let item: *mut Padded = item;
        // SAFETY: each member gets a valid value again before anything reads it.
        unsafe {
            item.write_bytes(0xaa, 1);
            (*item).tag = tag;
            (*item).number = 1000;
            (*item).is_set = true;
            (*item).colours = [Colour::Green, Colour::Blue];
        }
    }
}

struct Probe;

impl edl::Ecalls for Probe {
    fn add(a: i8, b: u16, c: i32, d: u64, e: f32, f: f64, g: i64) -> EcallResult<f64> {
        Ok(f64::from(a) + f64::from(b) + f64::from(c) + d as f64 + f64::from(e) + f + g as f64)
    }

    fn turn(mut nest: Nest, is_set: bool, colour: Colour) -> EcallResult<Nest> {
        nest.inner.colours = [colour, nest.inner.colours[0]];
        nest.inner.is_set = is_set;
        nest.name.reverse();
        Ok(nest)
    }

    fn sum(values: &[u32]) -> EcallResult<u64> {
        Ok(values.iter().copied().map(u64::from).sum())
    }

    fn double_all(source: &[u16], target: &mut [u16]) -> EcallResult<()> {
        target.iter_mut().zip(source).for_each(|(target, source)| *target += 2 * source);
        Ok(())
    }

    fn transpose(source: &[[i32; 3]; 2], target: &mut [[i32; 2]; 3]) -> EcallResult<()> {
        *target = std::array::from_fn(|column| source.map(|row| row[column]));
        Ok(())
    }

    fn bump(one: &mut u64, two: &mut [u8; 2], three: &mut [u8; 3]) -> EcallResult<()> {
        *one += 1;
        two.iter_mut().chain(three).for_each(|byte| *byte += 1);
        Ok(())
    }

    fn bytes_in(records: &[u8], _size: usize, _count: usize) -> EcallResult<usize> {
        Ok(records.len())
    }

    fn fill(items: &mut [Padded]) -> EcallResult<()> {
        assert!(items.iter().all(|item| item.colours == [Colour::Red; 2] && item.number == 0));
        fill_dirty(items);
        Ok(())
    }

    fn count_set(items: &[Padded]) -> EcallResult<usize> {
        Ok(items.iter().filter(|item| item.is_set).count())
    }

    fn characters(text: &str) -> EcallResult<usize> {
        Ok(text.chars().count())
    }

    fn write(r#type: i32, r#match: i32) -> EcallResult<i32> {
        Ok(r#type - r#match + edl::ANSWER)
    }

    fn fail(by_panic: bool, message: &str, mark: &mut u8) -> EcallResult<()> {
        *mark = 1;
        assert!(!by_panic, "{message}");
        Err(message.into())
    }

    fn crash() -> EcallResult<()> {
        std::process::abort()
    }

    fn run(scenario: &str) -> EcallResult<()> {
        scenarios::run(scenario)
    }

    fn nested(value: i32) -> EcallResult<i32> {
        if value < 0 { Err("negative".into()) } else { Ok(2 * value) }
    }

    fn exchange(address: AppPointer<u32>, value: u32) -> EcallResult<u32> {
        let before = app_memory::read(address, 1)?[0];
        app_memory::write(address, &[value])?;
        Ok(before)
    }

    fn write_padded(address: AppPointer<Padded>) -> EcallResult<()> {
        let mut items = [Padded::default()];
        fill_dirty(&mut items);
        Ok(app_memory::write(address, &items)?)
    }

    fn secret_address() -> EcallResult<usize> {
        static SECRET: AtomicU32 = AtomicU32::new(7);
        Ok(SECRET.as_ptr().addr())
    }

    fn seal(to_signer: bool, secret: &[u8], blob: &mut [u8; 1024]) -> EcallResult<usize> {
        let sealed =
            sealing::seal(if to_signer { SealTo::Signer } else { SealTo::Enclave }, secret, b"label")?;
        assert_eq!(sealed.len(), sealing::sealed_size(secret.len(), 5));
        blob[..sealed.len()].copy_from_slice(&sealed);
        Ok(sealed.len())
    }

    fn unseal(blob: &[u8], secret: &mut [u8; 64]) -> EcallResult<usize> {
        // At an odd address, as a slice of a message may be.
        let content = sealing::unseal(&[&[0], blob].concat()[1..])?;
        assert_eq!(content.associated, b"label");
        secret[..content.secret.len()].copy_from_slice(&content.secret);
        Ok(content.secret.len())
    }

    fn report(target: &TargetInfo, data: &[u8; 64]) -> EcallResult<Report> {
        Ok(report::create(target, data)?)
    }

    fn check_report(report: Report) -> EcallResult<Status> {
        match report::verify(&report) {
            Ok(()) => Ok(Status::SUCCESS),
            Err(Error::Status(status)) => Ok(status),
            Err(other) => Err(other.into()),
        }
    }
}
