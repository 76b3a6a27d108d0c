//! Confinement on macOS, through `sandbox-exec`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::view::{Access, View};

#[cfg(target_os = "macos")]
pub const PROGRAM: &str = "/usr/bin/sandbox-exec";

/// `deny default` does not cover the three denials after it. `process-info`, like an unfiltered
/// `sysctl-read`, shows the variables of the user's other processes. An XPC service acts outside the
/// sandbox. `fcntl` 80 and 110 change a file through a descriptor that was opened for reading.
///
/// The two `sysctl`s count as written when the JVM and V8 only ask. No service that keeps the
/// keychain or the preferences, or that starts applications, may be looked up.
const BASE: &str = r#"(version 1)
(deny default)
(deny process-info*)
(deny mach-lookup (xpc-service-name-prefix ""))
(deny system-fcntl (fcntl-command 80 110))
(allow process-fork process-exec file-map-executable file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow mach-lookup
    (global-name "com.apple.system.opendirectoryd.libinfo")
    (global-name "com.apple.system.opendirectoryd.membership")
    (global-name "com.apple.system.notification_center")
    (global-name "com.apple.bsd.dirhelper")
    (global-name "com.apple.PowerManagement.control"))
(allow ipc-posix-shm-read* (ipc-posix-name "apple.shm.notification_center"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow file-read* (literal "/Library/Preferences/com.apple.dt.Xcode.plist"))
"#;

/// It leads to the developer tools that `xcode-select` has chosen.
const CHOSEN_TOOLS: &str = "/var/db/xcode_select_link";

/// What runtimes ask about the machine as they start. A name that ends in a dot stands for a family.
const SYSCTLS: &str = "
    hw. machdep.cpu. machdep.ptrauth_enabled sysctl.proc_cputype sysctl.proc_translated vm.loadavg
    kern.ostype kern.osrelease kern.osversion kern.osproductversion kern.osvariant_status
    kern.version kern.hostname kern.boottime kern.secure_kernel kern.usrstack64 kern.argmax
    kern.ngroups kern.maxproc kern.maxfiles kern.maxfilesperproc kern.ipc.somaxconn
    kern.bootargs kern.willshutdown kern.tcsm_available kern.tcsm_enable security.mac.lockdown_mode_state";

const NETWORK: &str = r#"(allow system-socket)
(allow sysctl-read (sysctl-name-prefix "net.routetable."))
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
    (global-name "com.apple.trustd.agent")
    (global-name "com.apple.ocspd")
    (global-name "com.apple.networkd")
    (global-name "com.apple.dnssd.service")
    (global-name "com.apple.SystemConfiguration.DNSConfiguration")
    (global-name "com.apple.SystemConfiguration.configd"))
"#;

/// The profile and its parameters. Paths go in as parameters, so none is ever read as a rule.
pub fn arguments(view: &View, folder: &Path, network: bool) -> Vec<OsString> {
    arguments_with(xcode_bundle(CHOSEN_TOOLS.as_ref()).as_deref(), view, folder, network)
}

fn arguments_with(
    xcode: Option<&Path>,
    view: &View,
    folder: &Path,
    network: bool,
) -> Vec<OsString> {
    let xcode = xcode.map(|bundle| ("allow file-read*", bundle));
    let rules = view.boundaries().map(|(path, access)| match access {
        Access::Readable => ("allow file-read*", path),
        Access::Stale | Access::Private => ("deny file-read*", path),
    });
    let rules = xcode.into_iter().chain(rules).chain([("allow file-read* file-write*", folder)]);
    let mut profile = [BASE, &sysctl_rules(), if network { NETWORK } else { "" }].concat();
    let mut arguments = Vec::new();
    // The last rule that matches decides, and the view gives deeper paths later.
    for (index, (rule, path)) in rules.enumerate() {
        profile += &format!("({rule} (subpath (param \"P{index}\")))\n");
        let mut parameter = OsString::from(format!("P{index}="));
        parameter.push(path);
        arguments.extend(["-D".into(), parameter]);
    }
    arguments.extend(["-p".into(), profile.into()]);
    arguments
}

/// `cc`, `git` and `python3` in `/usr/bin` ask `xcrun` for the real program. It would keep the answer
/// in the user's own temporary folder, where a run could redirect their next `git`.
#[cfg(target_os = "macos")]
pub fn xcrun_cache(folder: &Path) -> (&'static str, PathBuf) {
    ("xcrun_db", folder.join("tmp/xcrun_db"))
}

/// The application around the chosen tools, under any name. They load frameworks from all of it.
fn xcode_bundle(link: &Path) -> Option<PathBuf> {
    let tools = fs::canonicalize(link).ok()?;
    let is_bundle = |folder: &&Path| folder.extension().is_some_and(|ending| ending == "app");
    tools.ancestors().find(is_bundle).map(Path::to_owned)
}

fn sysctl_rules() -> String {
    let rule = |name: &str| {
        let filter = if name.ends_with('.') { "sysctl-name-prefix" } else { "sysctl-name" };
        format!("(allow sysctl-read ({filter} \"{name}\"))\n")
    };
    SYSCTLS.split_whitespace().map(rule).collect()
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

        let arguments = arguments_with(None, &view, Path::new("/run"), false);
        let arguments: Vec<_> = arguments.iter().map(|word| word.to_str().unwrap()).collect();
        assert_eq!(arguments[3], format!("P1={}", checkout.display()));
        assert_eq!(
            arguments[9].strip_prefix(&[BASE, &sysctl_rules()].concat()).unwrap(),
            "(allow file-read* (subpath (param \"P0\")))\n\
             (deny file-read* (subpath (param \"P1\")))\n\
             (allow file-read* (subpath (param \"P2\")))\n\
             (allow file-read* file-write* (subpath (param \"P3\")))\n"
        );
    }

    #[test]
    fn whole_of_the_chosen_xcode_can_be_read() {
        let temporary = tempfile::tempdir().unwrap();
        let root = temporary.path().canonicalize().unwrap();
        let (bundle, link) = (root.join("Xcode_16.4.app"), root.join("link"));
        fs::create_dir_all(bundle.join("Contents/Developer")).unwrap();
        std::os::unix::fs::symlink(bundle.join("Contents/Developer"), &link).unwrap();

        let arguments =
            arguments_with(xcode_bundle(&link).as_deref(), &View::default(), &root, false);
        assert_eq!(arguments[1].to_str().unwrap(), format!("P0={}", bundle.display()));
        assert_eq!(xcode_bundle(&root), None);
    }

    #[test]
    fn no_rule_shows_another_process() {
        let profile = arguments(&View::default(), Path::new("/run"), true).pop().unwrap();
        let rules_on = |operation| {
            let rules = profile.to_str().unwrap().lines();
            rules.filter(|rule| rule.contains(operation)).collect::<Vec<_>>()
        };
        assert_eq!(
            rules_on("process-info"),
            ["(deny process-info*)", "(allow signal process-info* (target same-sandbox))"]
        );
        for rule in rules_on("sysctl") {
            let name = rule.split('"').nth(1).expect("each rule names what it allows");
            assert!(
                !"kern.procargs2".starts_with(name) && !name.starts_with("kern.proc"),
                "{rule}"
            );
        }
    }

    #[test]
    fn network_is_denied_unless_asked_for() {
        let profile = |network| arguments(&View::default(), Path::new("/run"), network).pop();
        let has_network = |network| profile(network).unwrap().to_str().unwrap().contains("network");
        assert_eq!((has_network(false), has_network(true)), (false, true));
    }
}
