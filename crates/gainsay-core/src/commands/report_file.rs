//! Reads a report that may come from a job in which someone else's code ran.

use itertools::Itertools;

use crate::base::encoding::decode_strictly;
use crate::base::error::{Error, Result};
use crate::domain::report::{FORMAT, Report};

const MAX_FINDINGS: usize = 10_000;
/// No file that gainsay reads has more lines.
const MAX_LINE: u32 = 1 << 25;

/// Checks the fields that are used as they are. All the others are escaped or compared.
pub fn parse_report(json: &[u8]) -> Result<Report> {
    let unusable = |why: &dyn std::fmt::Display| {
        Error::input(format!("the file is not a report that can be used: {why}"))
            .with_hint("write it with `gainsay review --json-out FILE`")
    };
    let json = decode_strictly(json, "the report")?;
    let mut report: Report = serde_json::from_str(&json).map_err(|error| unusable(&error))?;
    if report.format != FORMAT {
        return Err(unusable(&format!("it has format {}", report.format)));
    }
    if report.findings.len() > MAX_FINDINGS {
        return Err(unusable(&format!("it has more than {MAX_FINDINGS} findings")));
    }
    if !report.findings.iter().map(|finding| &finding.id).all_unique() {
        return Err(unusable(&"two findings have one id"));
    }
    for finding in &mut report.findings {
        let fingerprint = finding.fingerprint.as_bytes();
        if fingerprint.len() != 16 || !fingerprint.iter().all(u8::is_ascii_hexdigit) {
            return Err(unusable(&"a fingerprint is not 16 hexadecimal digits"));
        }
        for place in finding.caused_by.iter_mut().chain([&mut finding.place]) {
            place.line = place.line.clamp(1, MAX_LINE);
            place.end_line = place.end_line.clamp(place.line, MAX_LINE);
        }
    }
    Ok(report)
}
