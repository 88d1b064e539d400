use crate::edge::{self, Edge, Side};
use crate::error::{Error, cannot};
use crate::sdk::Sdk;
use crate::{cargo, link, sign, tool};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
enum Source {
    Package(PathBuf),
    Signed(PathBuf),
}

/// For an app's build script: an enclave to embed. Paths count from the app's package.
#[derive(Clone, Debug)]
#[must_use]
pub struct Enclave {
    edl: PathBuf,
    source: Source,
    config: Option<PathBuf>,
    key: Option<PathBuf>,
    policy: Option<PathBuf>,
    features: Vec<String>,
}

impl Enclave {
    fn new(edl: PathBuf, source: Source) -> Self {
        Self { edl, source, config: None, key: None, policy: None, features: Vec::new() }
    }

    /// The library crate in the folder `package`, whose own build script names the same EDL file.
    pub fn from_package(edl: impl Into<PathBuf>, package: impl Into<PathBuf>) -> Self {
        Self::new(edl.into(), Source::Package(package.into()))
    }

    /// An enclave that is built and signed already, in any language, from that EDL file.
    pub fn from_signed(edl: impl Into<PathBuf>, file: impl Into<PathBuf>) -> Self {
        Self::new(edl.into(), Source::Signed(file.into()))
    }

    /// sgx_sign's XML configuration. Default: 8 threads, 256 KiB stacks and a 64 MiB heap.
    pub fn config(self, file: impl Into<PathBuf>) -> Self {
        Self { config: Some(file.into()), ..self }
    }

    /// The signing key. Default: a development key in the target folder, which `cargo clean` deletes.
    pub fn key(self, file: impl Into<PathBuf>) -> Self {
        Self { key: Some(file.into()), ..self }
    }

    /// The files, addresses and variables that `std` may reach. It is measured. Default: none.
    pub fn policy(self, file: impl Into<PathBuf>) -> Self {
        Self { policy: Some(file.into()), ..self }
    }

    /// Turns on a Cargo feature of the enclave's crate.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.features.push(name.into());
        self
    }

    /// Writes what `nsgx_host::include_edl!` includes. For `NAME.edl`, `OUT_DIR` also gets `NAME.signed.so`
    /// and, from a package, the unsigned `NAME.so`.
    pub fn build(self) -> Result<(), Error> {
        let (sdk, out) = (Sdk::find()?, tool::variable("OUT_DIR")?);
        let name = edge::name_of(&self.edl)?;
        let proxies = Edge::generate(&sdk, &self.edl, Side::App, &out)?;
        let signed_name = format!("{name}.signed.so");
        let signed = out.join(&signed_name);
        match &self.source {
            Source::Package(package) => self.build_package(&sdk, package, &out, &signed)?,
            Source::Signed(file) => self.take_signed(file, &out, &signed)?,
        }

        let mrenclave = sign::mrenclave(&sdk, &signed)?;
        let bindings = proxies.file("rs");
        (fs::File::options().append(true).open(&bindings))
            .and_then(|mut file| writeln!(file, "\n::nsgx_host::image!({signed_name:?}, {mrenclave:?});"))
            .map_err(cannot("write", &bindings))?;
        link::link_proxies(&sdk, name, &proxies.compile(&sdk)?, &out)
    }

    fn take_signed(&self, file: &Path, out: &Path, signed: &Path) -> Result<(), Error> {
        if self.config.is_some() || self.key.is_some() || self.policy.is_some() || !self.features.is_empty() {
            let file = file.display();
            return Err(Error(format!(
                "{file} is signed already, so it takes no config, key, policy or feature"
            )));
        }
        if !file.starts_with(out) {
            tool::watch(file)?;
        }
        let image = fs::read(file).map_err(cannot("read", file))?;
        fs::write(signed, image).map_err(cannot("write", signed))
    }

    fn build_package(&self, sdk: &Sdk, package: &Path, out: &Path, signed: &Path) -> Result<(), Error> {
        let name = edge::name_of(&self.edl)?;
        let mut objects = vec![Edge::generate(sdk, &self.edl, Side::Enclave, out)?.compile(sdk)?];
        if let Some(policy) = &self.policy {
            objects.push(link::compile_policy(sdk, policy, &out.join(format!("{name}_policy.c")))?);
        }

        let shared = cargo::shared_folder(out);
        fs::create_dir_all(&shared).map_err(cannot("make", &shared))?;
        // Another build script could replace the library with one of other features, or make a second key.
        let lock = fs::File::create(shared.join("lock")).map_err(cannot("write in", &shared))?;
        lock.lock().map_err(cannot("lock", &shared))?;
        let library = cargo::build(sdk, &self.edl, package, &self.features, &shared)?;
        let unsigned = out.join(format!("{name}.so"));
        link::link_enclave(sdk, &objects, &library, &unsigned)?;

        self.config.iter().chain(&self.key).try_for_each(|path| tool::watch(path))?;
        let config =
            self.config.clone().map_or_else(|| sdk.file("lib64/cmake/NestedSGX/default.config.xml"), Ok)?;
        let key = self.key.clone().map_or_else(|| sign::development_key(sdk, &shared), Ok)?;
        sign::sign(sdk, &unsigned, &config, &key, signed)
    }
}
