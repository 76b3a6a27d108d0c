//! Confinement on macOS, through `sandbox-exec`.

use std::ffi::OsString;
use std::path::Path;

use crate::sandbox::view::{Access, View};

#[cfg(target_os = "macos")]
pub const PROGRAM: &str = "/usr/bin/sandbox-exec";

const BASE: &str = r#"(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"#;

const NETWORK: &str = r#"(allow system-socket)
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.dnssd.service"))
"#;

/// The profile and its parameters. Paths go in as parameters, so none is ever read as a rule.
pub fn arguments(view: &View, folder: &Path, network: bool) -> Vec<OsString> {
    let rules = view.boundaries().map(|(path, access)| match access {
        Access::Readable => ("allow file-read*", path),
        Access::Stale | Access::Private => ("deny file-read*", path),
    });
    let mut profile = [BASE, if network { NETWORK } else { "" }].concat();
    let mut arguments = Vec::new();
    // The last rule that matches decides, and the view gives deeper paths later.
    for (index, (rule, path)) in rules.chain([("allow file-read* file-write*", folder)]).enumerate()
    {
        profile += &format!("({rule} (subpath (param \"P{index}\")))\n");
        let mut parameter = OsString::from(format!("P{index}="));
        parameter.push(path);
        arguments.extend(["-D".into(), parameter]);
    }
    arguments.extend(["-p".into(), profile.into()]);
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deeper_rules_come_later_and_paths_stay_out_of_the_profile() {
        let temporary = tempfile::tempdir().unwrap();
        let system = temporary.path().canonicalize().unwrap();
        let checkout = system.join("\")) (allow default) ;");
        let packages = checkout.join("packages");
        std::fs::create_dir_all(&packages).unwrap();
        let mut view = View::default();
        view.allow(&packages);
        view.set(&checkout, Access::Private);
        view.allow(&system);

        let arguments = arguments(&view, Path::new("/run"), false);
        let arguments: Vec<_> = arguments.iter().map(|word| word.to_str().unwrap()).collect();
        assert_eq!(arguments[3], format!("P1={}", checkout.display()));
        assert_eq!(
            arguments[9].strip_prefix(BASE).unwrap(),
            "(allow file-read* (subpath (param \"P0\")))\n\
             (deny file-read* (subpath (param \"P1\")))\n\
             (allow file-read* (subpath (param \"P2\")))\n\
             (allow file-read* file-write* (subpath (param \"P3\")))\n"
        );
    }

    #[test]
    fn network_is_denied_unless_asked_for() {
        let profile = |network| arguments(&View::default(), Path::new("/run"), network).pop();
        let has_network = |network| profile(network).unwrap().to_str().unwrap().contains("network");
        assert_eq!((has_network(false), has_network(true)), (false, true));
    }
}
