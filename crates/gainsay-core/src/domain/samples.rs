//! Values for tests to start from.

use super::change::Side;
use super::citation::Place;
use super::finding::{Finding, Kind, Severity, Standing};
use super::proof::{Conclusion, Proof};
pub use crate::base::fuzz::seeded;

pub fn place(file: &str, line: u32) -> Place {
    Place { file: file.into(), line, end_line: line, side: Side::Head, quote: "n + 1".into() }
}

pub fn finding() -> Finding {
    let finding = Finding::new("Off by one", Severity::P1, Kind::Correctness, place("a.py", 10));
    Finding { id: "F1".into(), reporters: vec!["reader".into()], ..finding }
}

pub fn proven() -> Finding {
    let proof = Proof {
        conclusion: Conclusion::Proven,
        reason: "it passes before the change and fails after it".into(),
        command: "python3 repro.py".into(),
        expect: "one too many".into(),
        head: None,
        base: None,
        fixed: None,
        sandbox: "bwrap".into(),
        borrowed: Vec::new(),
        introduced_by: None,
    };
    Finding { standing: Standing::Proven, proof: Some(proof), ..finding() }
}
