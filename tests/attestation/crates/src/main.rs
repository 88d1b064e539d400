//! Asks an AESM socket for a quote with Fortanix's client.
//!
//! usage: fortanix-quote SOCKET REPORT_FILE OUTPUT_FOLDER
use aesm_client::unix::AesmClientExt;
use aesm_client::AesmClient;
use std::{env, error::Error, fs, path::Path};

const ALGORITHM_OFFSET: usize = 154;
const ECDSA_P256: [u8; 4] = 2u32.to_le_bytes();

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().collect();
    let [_, socket, report, output] = &arguments[..] else {
        return Err("usage: fortanix-quote SOCKET REPORT_FILE OUTPUT_FOLDER".into());
    };
    let output = Path::new(output);
    let client = AesmClient::with_path(socket);

    let key = client
        .get_supported_att_key_ids()?
        .into_iter()
        .find(|key| key[ALGORITHM_OFFSET..][..4] == ECDSA_P256)
        .ok_or("the daemon has no ECDSA key")?;
    let info = client.init_quote_ex(key.clone())?;
    fs::write(output.join("target"), info.target_info())?;

    let result = client.get_quote_ex(key, fs::read(report)?, None, vec![7; 16])?;
    fs::write(output.join("quote"), result.quote())?;
    fs::write(output.join("receipt"), result.qe_report())?;

    match client.init_quote() {
        Ok(_) => return Err("the daemon offers EPID".into()),
        Err(error) => println!("EPID: {error:?}"),
    }
    Ok(())
}
