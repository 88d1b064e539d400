//! Keeps salaries, and tells the app only their mean.
#![forbid(unsafe_code)]

use nsgx_enclave::sealing::{self, SealTo};
use nsgx_enclave::{EcallResult, Report, TargetInfo, report};
use std::collections::BTreeMap;
use std::sync::Mutex;

mod edl {
    nsgx_enclave::include_edl!("payroll", crate::Payroll);
}

type Salaries = BTreeMap<String, u32>;

static SALARIES: Mutex<Salaries> = Mutex::new(Salaries::new());

fn summary_of(salaries: &Salaries) -> Option<edl::Summary> {
    let people = u32::try_from(salaries.len()).ok().filter(|people| *people > 0)?;
    let total: f64 = salaries.values().copied().map(f64::from).sum();
    Some(edl::Summary { people, mean: total / f64::from(people) })
}

struct Payroll;

impl edl::Ecalls for Payroll {
    fn add(json: &str) -> EcallResult<()> {
        let mut added: Salaries = serde_json::from_str(json)?;
        edl::log(&format!("adding {} salaries", added.len()))?;
        SALARIES.lock()?.append(&mut added);
        Ok(())
    }

    fn summarise() -> EcallResult<edl::Summary> {
        Ok(summary_of(&*SALARIES.lock()?).ok_or("the payroll is empty")?)
    }

    fn save(blob: &mut [u8]) -> EcallResult<usize> {
        let sealed = sealing::seal(SealTo::Signer, &serde_json::to_vec(&*SALARIES.lock()?)?, b"")?;
        blob.get_mut(..sealed.len()).ok_or("the blob needs more room")?.copy_from_slice(&sealed);
        Ok(sealed.len())
    }

    fn restore(blob: &[u8]) -> EcallResult<()> {
        *SALARIES.lock()? = serde_json::from_slice(&sealing::unseal(blob)?.secret)?;
        Ok(())
    }

    // A real enclave would vouch for a hash of the challenge and of a public key that it has just made.
    fn answer(monitor: &TargetInfo, challenge: &[u8; 64]) -> EcallResult<Report> {
        Ok(report::create(monitor, challenge)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_that_needs_no_enclave_is_tested_as_usual() {
        let salaries = Salaries::from([("a".into(), u32::MAX), ("b".into(), 1)]);
        assert_eq!(summary_of(&salaries), Some(edl::Summary { people: 2, mean: 2147483648.0 }));
        assert_eq!(summary_of(&Salaries::new()), None);
    }
}
