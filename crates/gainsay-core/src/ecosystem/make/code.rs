//! Make as source code. It has no grammar here.

use crate::ecosystem::code::{Code, Interfaces, Programs};

pub const CODE: Code = Code {
    languages: &[],
    test_paths: &[],
    import_root_file: None,
    constructors: &[],
    special_prefixes: &[],
    package_files: &[],
    lock_files: &[],
    type_checking: None,
    programs: Programs {
        interpreters: &[],
        code_flags: &[],
        module_flags: &[],
        wrappers: &[],
        recipes: &[("make", &["Makefile", "makefile", "GNUmakefile"])],
        module_files: |_| Vec::new(),
    },
    interfaces: Interfaces {
        routes: &[],
        route_files: &[],
        variable_reads: &[],
        optional_reads: &[],
        tool_variables: &[],
        flags: &[],
        jobs: &[],
    },
};
