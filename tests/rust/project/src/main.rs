mod counter {
    nsgx_host::include_edl!("counter");
}

fn main() -> Result<(), nsgx_host::Error> {
    let enclave = counter::create(nsgx_host::Mode::Release)?;
    println!("{}", enclave.count_words("one two three")?);
    Ok(())
}
