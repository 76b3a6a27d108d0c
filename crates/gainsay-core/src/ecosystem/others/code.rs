//! What is known of the code of languages that have no folder of their own.

use crate::ecosystem::code::{Code, Interfaces, LockFile, Programs};

/// Words that start a block and define nothing. They serve where no grammar finds a definition.
pub const CONTROL_WORDS: &str = "if else elif elsif elseif unless for foreach while until do \
    switch case when default try catch begin rescue ensure finally return then end";

pub static CODE: Code = Code {
    languages: &[],
    test_paths: &[r"Tests?\.cs$"],
    import_root_file: None,
    constructors: &[],
    special_prefixes: &[],
    package_files: &[
        "*.cabal",
        "*.csproj",
        "*.fsproj",
        "DESCRIPTION",
        "Package.swift",
        "build.sbt",
        "mix.exs",
        "pubspec.yaml",
    ],
    lock_files: &[LockFile::plain(&[
        "Package.resolved",
        "Podfile.lock",
        "flake.lock",
        "mix.lock",
        "packages.lock.json",
        "pubspec.lock",
    ])],
    type_checking: None,
    programs: Programs {
        interpreters: &["lua", "perl", "pwsh", "Rscript"],
        code_flags: &["-e"],
        module_flags: &[],
        wrappers: &[],
        recipes: &[("just", &["justfile", "Justfile"])],
        module_files: |_| Vec::new(),
    },
    interfaces: Interfaces {
        routes: &[],
        route_files: &[],
        variable_reads: &[r"(?i:\bgetenv)\( <variable>"],
        optional_reads: &["(?i:getenv)", r"\bif\b", r"\bor\b"],
        tool_variables: &["^(AWS|GIT|GITHUB|LC|LD|SSL|XDG)_", "_(PROXY|COLOR)$"],
        flags: &[],
        jobs: &[r"\bkind:\ CronJob\s+metadata:\s+name:\ ([\w-]{4,})"],
    },
};
