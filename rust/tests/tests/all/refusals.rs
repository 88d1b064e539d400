//! EDL that has no safe form in Rust.

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn sgx_edger8r_names_the_place_and_the_cause() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("refusals");
    fs::create_dir_all(&folder).unwrap();
    for (definitions, function, cause) in [
        ("", "void f(my_t value)", "cannot see the type 'my_t'"),
        ("", "void f([in, isptr] my_t value)", "spell out the pointer"),
        ("", "void f(long double value)", "no long double"),
        ("", "int *f()", "return no pointers"),
        ("", "void f([in] int **value)", "no pointers to pointers"),
        ("", "void f([in, out, string] char *text)", "only as [in, string]"),
        ("", "void f([in, wstring] wchar_t *text)", "only as [in, string]"),
        ("", "void f([in, count=n] int *values, float n)", "an integer parameter as a length"),
        ("", "void f(int self)", "'self' cannot be a name"),
        ("union U { int a; };", "void f(U value)", "no unions"),
        ("struct S { [size=4] char *a; };", "void f([in] S *value)", "no pointers in structures"),
        ("struct u8 { int a; };", "void f(u8 value)", "need the name 'u8'"),
        ("enum E { A, B = 0 };", "void f(E value)", "'B' equals 'A'"),
        ("enum E { A = OTHER };", "void f(E value)", "a number, not 'OTHER'"),
        ("enum E { A = 2147483647, B };", "void f(E value)", "'B' does not fit an int"),
    ] {
        fs::write(
            folder.join("e.edl"),
            format!("enclave {{ {definitions} trusted {{ public {function}; }}; }};"),
        )
        .unwrap();
        let mut edger8r = Command::new(concat!(env!("NSGX_SDK_DIR"), "/bin/x64/sgx_edger8r"));
        let output = edger8r.args(["--rust", "e.edl"]).current_dir(&folder).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.starts_with("e.edl:1:"), "{function}: {message}");
        assert!(message.contains(cause), "{function}: {message}");
    }
}
