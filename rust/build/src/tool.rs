//! Running programs, and talking to the Cargo that runs this build script.

use crate::error::{Error, cannot};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A path that Cargo gives every build script.
pub fn variable(name: &str) -> Result<PathBuf, Error> {
    env::var_os(name)
        .map(PathBuf::from)
        .ok_or_else(|| Error(format!("{name} is not set; call this from build.rs")))
}

/// A setting of the user's, on which the build then depends.
pub fn setting(name: &str) -> Option<OsString> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name).filter(|value| !value.is_empty())
}

/// The program that the variable names, with any arguments, as in `CC="ccache gcc"`.
pub fn program(variable: &str, default: &str) -> Command {
    let value = setting(variable).unwrap_or_default();
    let mut words = value.to_str().unwrap_or_default().split_whitespace();
    let mut command = Command::new(words.next().unwrap_or(default));
    command.args(words);
    command
}

/// The path for a line to Cargo, in which a line break would begin another instruction.
pub fn as_text(path: &Path) -> Result<&str, Error> {
    let text = path.to_str().filter(|text| !text.contains(['\n', '\r']));
    text.ok_or_else(|| Error(format!("Cargo cannot take the path {path:?}, which is not one line of UTF-8")))
}

/// Has the build script run again when the file changes.
pub fn watch(path: &Path) -> Result<(), Error> {
    println!("cargo::rerun-if-changed={}", as_text(path)?);
    Ok(())
}

/// Watches the prerequisites in a file of Make's rules, and returns them. Those in `own_folder` are left
/// out: what this script has written is newer than its start, and would have it run at every build.
pub fn watch_prerequisites(rules: &Path, own_folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut paths = prerequisites(&fs::read_to_string(rules).map_err(cannot("read", rules))?);
    paths.retain(|path| !path.starts_with(own_folder));
    paths.iter().try_for_each(|path| watch(path))?;
    Ok(paths)
}

fn prerequisites(rules: &str) -> Vec<PathBuf> {
    let rules = rules.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let lists = rules.lines().filter_map(|line| Some(line.split_once(": ")?.1.replace("\\:", ":")));
    let words =
        |list: String| list.split_whitespace().map(|word| word.replace('\0', " ").into()).collect::<Vec<_>>();
    lists.flat_map(words).collect()
}

/// Returns the standard output. What a successful program says besides becomes warnings.
pub fn run(command: &mut Command) -> Result<String, Error> {
    let name = Path::new(command.get_program()).to_owned();
    let output = command.output().map_err(cannot("run", &name))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(Error(format!("{} failed ({}):\n{messages}", name.display(), output.status)));
    }
    messages.lines().for_each(|line| println!("cargo::warning={line}"));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prerequisites_keep_escaped_characters() {
        let rules = "a\\ b.c d.h: /x\\ y/e.edl \\\n  /p\\#q/$$r.edl\n/x\\ y/e.edl:\n";
        assert_eq!(prerequisites(rules), [Path::new("/x y/e.edl"), Path::new("/p#q/$r.edl")]);
    }

    #[test]
    fn a_path_cannot_add_an_instruction_for_cargo() {
        let error = watch(Path::new("a\ncargo::rustc-link-arg=x")).unwrap_err();
        assert!(error.0.contains("not one line"), "{error}");
    }
}
