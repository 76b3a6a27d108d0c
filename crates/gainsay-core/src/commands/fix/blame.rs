//! Finds the fix that is to blame when the fixes together break the suite.

use super::report::{Repair, Status};
use super::stack::{self, AcceptedFix, FixStack};
use super::{FixContext, suite_check};
use crate::engine::Flow;

/// Bisects for the first fix with which the suite breaks, and returns its position and its record.
///
/// Of two fixes that break it only together, the later is blamed.
pub(super) async fn breaking_fix<'a>(
    context: &FixContext<'a>,
    accepted: &[AcceptedFix<'a>],
) -> Flow<(usize, Repair)> {
    let (mut first, mut last) = (0, accepted.len() - 1);
    while first < last {
        let middle = first.midpoint(last);
        if suite_check::run(context, &accepted[middle].stack).await?.caused.is_empty() {
            first = middle + 1;
        } else {
            last = middle;
        }
    }
    let (earlier, blamed) = (&accepted[..last], &accepted[last]);
    // The journal has this run already.
    let caused = suite_check::run(context, &blamed.stack).await?.caused;
    let others = conflicting_fixes(context, blamed, earlier).await?;
    let others = others.map_or(String::new(), |others| format!("together with {others}, "));
    let reason = format!("{others}its fix causes a new failure, so it was not applied");
    Ok((last, Repair { status: Status::Escalated, reason, caused, ..blamed.task.repair.clone() }))
}

/// Names the earlier fixes without which the blamed one would break nothing, if there are any.
async fn conflicting_fixes<'a>(
    context: &FixContext<'a>,
    blamed: &AcceptedFix<'a>,
    earlier: &[AcceptedFix<'a>],
) -> Flow<Option<String>> {
    let head = FixStack::of(context, &[]);
    if earlier.is_empty() || breaks_suite(context, &head, blamed).await? != Some(false) {
        return Ok(None);
    }
    for other in earlier {
        if let Some(alone) = stack::replay(context, &head, &other.task, other.edits.clone()).await?
            && breaks_suite(context, &alone.stack, blamed).await? == Some(true)
        {
            return Ok(Some(other.task.defect.id.clone()));
        }
    }
    Ok(Some("the fixes before it".to_owned()))
}

/// Whether a fix breaks the suite on top of a stack. It is absent if the fix does not work there.
async fn breaks_suite<'a>(
    context: &FixContext<'a>,
    below: &FixStack<'a>,
    fix: &AcceptedFix<'a>,
) -> Flow<Option<bool>> {
    let Some(moved) = stack::replay(context, below, &fix.task, fix.edits.clone()).await? else {
        return Ok(None);
    };
    Ok(Some(!suite_check::run(context, &moved.stack).await?.caused.is_empty()))
}
