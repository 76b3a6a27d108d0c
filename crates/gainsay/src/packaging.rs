//! What the ways in which gainsay is installed ask of the program.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The variables, with the `PATH` that the user had before `uvx` started the program.
///
/// `uvx` puts gainsay's own virtual environment first, whose empty Python would run the tests.
pub fn users_variables() -> impl Iterator<Item = (OsString, OsString)> {
    let own = environment_of_uvx();
    env::vars_os().map(move |(name, value)| match &own {
        Some(own) if name == "PATH" => {
            let others = env::split_paths(&value).filter(|folder| !lies_in(folder, own));
            (name, env::join_paths(others).expect("no folder of a PATH has a colon"))
        }
        _ => (name, value),
    })
}

/// The virtual environment that holds the program, if uv started it and that is not the project's.
fn environment_of_uvx() -> Option<PathBuf> {
    env::var_os("UV")?;
    let own = env::current_exe().ok()?.canonicalize().ok()?.ancestors().nth(2)?.to_owned();
    let is_active = env::var_os("VIRTUAL_ENV").is_some_and(|active| lies_in(active.as_ref(), &own));
    (own.join("pyvenv.cfg").is_file() && !is_active).then_some(own)
}

fn lies_in(path: &Path, folder: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| real.starts_with(folder))
}

/// Makes a static program look names up only in `/etc` and by DNS.
///
/// Any other service in `nsswitch.conf` is a library of the machine's own glibc, and loading it
/// into another glibc can crash.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
#[expect(unsafe_code, reason = "no crate binds this function of glibc")]
pub fn use_built_in_name_services() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in
        [(c"hosts", c"files dns"), (c"passwd", c"files"), (c"group", c"files")]
    {
        // SAFETY: both are static C strings, and no other thread has started.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}

#[cfg(not(all(target_env = "gnu", target_feature = "crt-static")))]
pub fn use_built_in_name_services() {}
