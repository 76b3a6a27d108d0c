//! Make. Only the options of `configure` are borrowed: the checkout's objects are its own code.

use std::io;

use super::suites::AUTOCONF;
use super::tooling::MAKEFILES;
use crate::base::files;
use crate::ecosystem::build_tools::{
    PROGRAMS, add_options, add_program, all_build_records, build_records, is_credential,
};
use crate::ecosystem::lending::listed;
use crate::sandbox::{
    Commits, Downloads, Fingerprint, Host, Lender, PendingCommit, Recipe, RegistrySettings,
    Toolchain, ToolchainFinder,
};

pub const LENDER: Lender = Lender {
    system_paths: &[],
    etc_prefixes: &[],
    installation_marks: &[],
    program_folders: &[PROGRAMS],
    programs: &["make"],
    network_variables: &[],
    toolchain: Some(ToolchainFinder { find, is_found_last: false, installs_first: false }),
};

/// The script in which `configure` records its arguments.
const STATUS: &str = "config.status";

struct Make;

impl Toolchain for Make {
    fn lend(&self, commit: &mut PendingCommit<'_>) -> io::Result<()> {
        advise(commit);
        if commit.has(AUTOCONF) {
            add_program(commit, "gainsay-configure", include_str!("configure.sh"))?;
            let arguments = configure_arguments(commit).unwrap_or_default();
            if !arguments.is_empty() {
                commit.notes.borrowed.push("the options of the checkout's `configure`".to_owned());
            }
            add_options(commit, "", "configure", &arguments)?;
        }
        Ok(())
    }

    fn add_to(&self, fingerprint: &mut Fingerprint<'_>, host: &Host, commits: &Commits<'_>) {
        for record in all_build_records(host, commits, AUTOCONF, STATUS) {
            fingerprint.add_contents(&record);
        }
    }

    fn index(&self, _host: &Host) -> RegistrySettings {
        RegistrySettings::default()
    }

    fn recipes(&self, _project: &PendingCommit<'_>, _index: &RegistrySettings) -> Vec<Recipe> {
        Vec::new()
    }
}

fn find(host: &mut Host, _downloads: Downloads) -> io::Result<Box<dyn Toolchain>> {
    host.set("GAINSAY_CONFIGURE", "gainsay-configure");
    Ok(Box::new(Make))
}

fn configure_arguments(commit: &PendingCommit<'_>) -> Option<Vec<String>> {
    let status = files::read_text(build_records(commit, "", STATUS).first()?)?;
    let quoted = status.lines().find_map(|line| line.strip_prefix("ac_cs_config="))?;
    let mut arguments = shell_words::split(&shell_words::split(quoted).ok()?.concat()).ok()?;
    arguments.retain(|argument| !is_credential(argument));
    Some(arguments)
}

fn advise(commit: &mut PendingCommit<'_>) {
    let Some(makefile) = MAKEFILES.iter().find_map(|name| commit.read(name)) else { return };
    let targets = makefile.lines().filter_map(|line| {
        let (target, rest) = line.split_once(':')?;
        let is_word = target.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        (is_word && !target.is_empty() && !rest.starts_with(['=', ':'])).then(|| target.to_owned())
    });
    commit.notes.versions.push("make --version");
    commit.notes.advice.push(format!(
        "Make: what is not built yet, make in the same command. Targets: {}.",
        listed(targets)
    ));
}
