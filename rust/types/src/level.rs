/// What an enclave is kept from. Each level keeps out all that the one before it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u32)]
pub enum Level {
    /// Nothing that the monitor can vouch for: a debug enclave, or `shared` or `device` mode.
    #[default]
    None,
    /// The app's stray accesses, and other users. Not code that the app's user chooses to run.
    Process,
    /// Any code in the app, and every user but root.
    Service,
    /// The guest's kernel.
    Vmpl,
}

impl Level {
    /// The level that an `enum nsgx_level` names. One that this crate does not know counts as `None`.
    pub fn from_number(number: u32) -> Self {
        [Self::Process, Self::Service, Self::Vmpl]
            .into_iter()
            .find(|level| *level as u32 == number)
            .unwrap_or_default()
    }
}
