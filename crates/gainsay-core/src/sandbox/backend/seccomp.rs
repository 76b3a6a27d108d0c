//! Filters on system calls.

use std::collections::BTreeMap;
use std::io;

use itertools::Itertools;
use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JGT, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

/// The kernel's name for each architecture, and its number for the first of three keyring calls.
const KEYRING_CALLS: [(u32, u32); 5] = [
    (0xc000_003e, 248), // x86-64
    (0x4000_0003, 286), // x86
    (0xc000_00b7, 217), // ARM64
    (0x4000_0028, 309), // ARM
    (0xc000_00f3, 217), // RISC-V
];
/// Marks the second set of call numbers that x86-64 has.
const X32: u32 = 0x4000_0000;
const NO_SUCH_CALL: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS.cast_unsigned();
/// `setxattrat`. It and all later calls have older ones that programs fall back on.
const FIRST_UNKNOWN_CALL: u32 = 463;

/// System calls, each in all cases or only with certain arguments.
#[derive(Default)]
pub struct Calls(BTreeMap<libc::c_long, Vec<Vec<Test>>>);

/// The place of an argument, and what its lower half is compared with.
pub struct Test(pub u8, pub SeccompCmpOp, pub i32);

impl Calls {
    /// Adds the case in which all of the tests hold.
    pub fn add(&mut self, call: libc::c_long, tests: impl IntoIterator<Item = Test>) {
        self.0.entry(call).or_default().push(tests.into_iter().collect());
    }

    /// A filter under which these calls fail.
    pub fn failing_with(self, error: i32) -> io::Result<BpfProgram> {
        self.compile(SeccompAction::Errno(error.cast_unsigned())).map_err(io::Error::other)
    }

    /// A filter under which these calls wait for the answer of whoever listens to it.
    pub fn notifying(self) -> io::Result<BpfProgram> {
        // `seccompiler` lacks this action, so another one holds its place.
        let mut filter = self.compile(SeccompAction::Trace(0)).map_err(io::Error::other)?;
        for step in &mut filter {
            if (u32::from(step.code), step.k) == (BPF_RET, libc::SECCOMP_RET_TRACE) {
                step.k = libc::SECCOMP_RET_USER_NOTIF;
            }
        }
        Ok(filter)
    }

    fn compile(self, action: SeccompAction) -> Result<BpfProgram, seccompiler::BackendError> {
        let condition = |Test(place, comparison, value): Test| {
            let value = value.cast_unsigned().into();
            SeccompCondition::new(place, SeccompCmpArgLen::Dword, comparison, value)
        };
        let mut rules = BTreeMap::new();
        for (call, mut cases) in self.0 {
            if cases.iter().any(Vec::is_empty) {
                cases.clear();
            }
            let rule =
                |tests: Vec<_>| SeccompRule::new(tests.into_iter().map(condition).try_collect()?);
            rules.insert(call as _, cases.into_iter().map(rule).try_collect()?);
        }
        let architecture = std::env::consts::ARCH.try_into()?;
        SeccompFilter::new(rules, SeccompAction::Allow, action, architecture)?.try_into()
    }
}

/// Binds this process and all that it starts. It allocates nothing.
pub fn apply(filter: &BpfProgram) -> io::Result<()> {
    seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error())
}

/// Hides the calls that are newer than these filters, and with them those of [`X32`].
pub fn without_unknown_calls() -> BpfProgram {
    vec![
        instruction(BPF_LD | BPF_W | BPF_ABS, 0, [0, 0]),
        instruction(BPF_JMP | BPF_JGE, FIRST_UNKNOWN_CALL, [0, 1]),
        instruction(BPF_RET, NO_SUCH_CALL, [0, 0]),
        instruction(BPF_RET, libc::SECCOMP_RET_ALLOW, [0, 0]),
    ]
}

/// Hides the kernel's keyrings, which hold tickets and tokens and have no namespace.
///
/// It is written out because `seccompiler` would end every 32-bit program.
pub fn without_keyrings() -> BpfProgram {
    let of_architecture = |(architecture, first)| {
        [
            instruction(BPF_LD | BPF_W | BPF_ABS, 4, [0, 0]),
            instruction(BPF_JMP | BPF_JEQ, architecture, [0, 5]),
            instruction(BPF_LD | BPF_W | BPF_ABS, 0, [0, 0]),
            instruction(BPF_ALU | BPF_AND, !X32, [0, 0]),
            instruction(BPF_JMP | BPF_JGE, first, [0, 2]),
            instruction(BPF_JMP | BPF_JGT, first + 2, [1, 0]),
            instruction(BPF_RET, NO_SUCH_CALL, [0, 0]),
        ]
    };
    let allow = instruction(BPF_RET, libc::SECCOMP_RET_ALLOW, [0, 0]);
    KEYRING_CALLS.into_iter().flat_map(of_architecture).chain([allow]).collect()
}

/// `skips` says how many instructions a comparison passes over if it holds, and if it does not.
fn instruction(code: u32, operand: u32, skips: [u8; 2]) -> sock_filter {
    sock_filter { code: code as u16, jt: skips[0], jf: skips[1], k: operand }
}
