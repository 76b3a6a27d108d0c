//! Joins a review with the report of the job that ran the change's code.
//!
//! That code may have taken the job over. So its report can prove a finding and add one, but can
//! remove, soften or reword none, nor keep the review from being posted.

use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::base::text::clip;
use crate::domain::finding::{Finding, Standing};
use crate::domain::report::Report;

const MAX_REASON_BYTES: usize = 300;

pub fn add_proofs(review: &mut Report, proved: Result<Report>) {
    let proved = match proved.and_then(|proved| of_the_same_change(review, proved)) {
        Ok(proved) => proved,
        Err(error) => {
            let why = error.to_string();
            let why = clip(&why, MAX_REASON_BYTES);
            return review.gaps.push(format!("the job that runs the code gave no answer: {why}"));
        }
    };
    review.stop_awaiting_proofs();
    let reviewed = review.findings.len();
    for mut finding in proved.findings {
        let is_twin = |known: &&mut Finding| known.id == finding.id && known.title == finding.title;
        let known = &mut review.findings[..reviewed];
        if let Some(twin) = known.iter_mut().find(is_twin) {
            take_proof(twin, finding);
        } else if finding.standing.is_open() {
            // A comment is known by its fingerprint, and must stay the reviewed finding's.
            if known.iter().any(|known| known.fingerprint == finding.fingerprint) {
                finding.fingerprint =
                    digest([finding.fingerprint.as_str(), "added"])[..16].to_owned();
            }
            finding.id = review.next_finding_id();
            review.findings.push(finding);
        }
    }
    (review.checks, review.tests) = (proved.checks, proved.tests);
    review.add_notes(proved.gaps, proved.limitations);
}

fn of_the_same_change(review: &Report, proved: Report) -> Result<Report> {
    if (&proved.target.base, &proved.target.head) != (&review.target.base, &review.target.head) {
        Err(Error::input("its report is of other commits"))
    } else if proved.awaits_proofs {
        Err(Error::input("its report is not one of `gainsay prove`"))
    } else {
        Ok(proved)
    }
}

fn take_proof(finding: &mut Finding, tried: Finding) {
    if finding.is_proven() || tried.proof.is_none() {
        return;
    }
    if tried.standing == Standing::Proven && tried.is_proven() {
        finding.rule(Standing::Proven, tried.reason);
    }
    finding.proof = tried.proof;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::finding::Severity;
    use crate::domain::judge::{Outcome, judge};
    use crate::domain::report::{ChangeType, Subject};
    use crate::domain::samples::{finding, proven};
    use crate::settings::Settings;

    const STANDINGS: [Standing; 10] = {
        use Standing::*;
        [
            Proven,
            Upheld,
            Unexamined,
            Disputed,
            Fixed,
            PreExisting,
            Intended,
            Dismissed,
            Refuted,
            Discarded,
        ]
    };

    /// Few ids, titles and fingerprints, so that two reports often share some.
    fn any_report(random: &mut fastrand::Rng) -> Report {
        let target = Subject {
            base: "a".into(),
            head: if random.u8(..10) == 0 { "c" } else { "b" }.into(),
            change_type: ChangeType::Feature,
            design_heavy: false,
            description: String::new(),
            changed_lines: 1,
        };
        let mut report = Report::blank("run", Settings::default().gate(), target);
        report.gate.proven_only = random.bool();
        report.gaps.extend((random.u8(..4) == 0).then(|| "a call failed".to_owned()));
        for number in 1..random.u32(1..5) {
            report.findings.push(Finding {
                id: format!("F{number}"),
                title: random.u8(..2).to_string(),
                fingerprint: random.u8(..4).to_string(),
                severity: random.choice([Severity::P0, Severity::P1, Severity::P3]).unwrap(),
                standing: random.choice(STANDINGS).unwrap(),
                ..if random.bool() { proven() } else { finding() }
            });
        }
        report
    }

    #[test]
    fn added_finding_blocks_though_a_fallen_one_has_its_fingerprint() {
        let mut review = any_report(&mut fastrand::Rng::with_seed(1));
        review.findings = vec![Finding { standing: Standing::Refuted, ..finding() }];
        let fingerprint = review.findings[0].fingerprint.clone();
        let added = Finding { title: "A type error".into(), fingerprint, ..proven() };
        let proved = Report { findings: vec![added], ..review.clone() };
        add_proofs(&mut review, Ok(proved));
        judge(&mut review, &[]);

        assert_eq!(review.outcome, Outcome::NotReady);
        assert_ne!(review.findings[0].fingerprint, review.findings[1].fingerprint);
    }

    #[test]
    fn no_report_of_proofs_weakens_a_review() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let mut review = any_report(&mut random);
            judge(&mut review, &[]);
            let mut joined = review.clone();
            add_proofs(&mut joined, Ok(any_report(&mut random)));
            judge(&mut joined, &[]);

            for before in &review.findings {
                let after = joined.finding(&before.id).unwrap();
                assert_eq!((&after.title, after.severity), (&before.title, before.severity));
                assert!([before.standing, Standing::Proven].contains(&after.standing));
                assert!(review.gate.blocks(after) || !review.gate.blocks(before));
            }
            let passes =
                |it: &Report| matches!(it.outcome, Outcome::Ready | Outcome::ReadyWithFixes);
            assert!(passes(&review) || !passes(&joined));
        }
    }
}
