//! The phrases that the views of several commands share. Each format escapes them.

use crate::base::text::count;
use crate::domain::change::Side;
use crate::domain::citation::Place;
use crate::domain::report::Usage;

/// Such as "src/a.rs:12 (base)".
pub fn place(place: &Place) -> String {
    let side = if place.side == Side::Base { " (base)" } else { "" };
    match place.line {
        0 => place.file.clone(),
        line => format!("{}:{line}{side}", place.file),
    }
}

/// What the whole run took, such as "2 model calls, 900 tokens in, 80 out, $0.0100".
pub fn spending(usage: Usage) -> String {
    expenses(usage).join(", ")
}

/// The parts of [`spending`]: the calls first, and the dollars last.
///
/// They cover the answers that a resumed or repeated run had already, and say so.
pub fn expenses(usage: Usage) -> Vec<String> {
    let (calls, total) = ((usage.calls + usage.reused) as usize, usage.in_all());
    let mut parts = vec![match (calls, usage.reused) {
        (0, _) => "no model calls".to_owned(),
        (_, 0) => count(calls, "model call"),
        (_, reused) => format!("{} ({reused} answered earlier)", count(calls, "model call")),
    }];
    parts.extend(total.input_tokens.map(|tokens| match total.cached_tokens {
        Some(cached) => format!("{tokens} tokens in ({cached} cached)"),
        None => format!("{tokens} tokens in"),
    }));
    parts.extend(total.output_tokens.map(|tokens| format!("{tokens} out")));
    let in_all = if usage.earlier.is_some() { " in all" } else { "" };
    parts.extend(match (total.known_usd, total.has_unknown_cost) {
        (Some(cost), false) => Some(format!("${cost:.4}{in_all}")),
        (Some(part), true) => Some(format!("cost unknown, but over ${part:.4}")),
        (None, is_unknown) => is_unknown.then(|| "cost unknown".to_owned()),
    });
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn run_that_goes_on_still_shows_all_that_it_took() {
        let paid =
            Usage { calls: 1, output_tokens: Some(80), cost_usd: Some(0.5), ..Usage::default() };
        let earlier = Some(paid.in_all());
        let replayed = Usage { reused: 2, ..Usage::default() };
        for (usage, words) in [
            (Usage::default(), "no model calls"),
            (paid, "1 model call, 80 out, $0.5000"),
            (replayed, "2 model calls (2 answered earlier), cost unknown"),
            (
                Usage { earlier, ..replayed },
                "2 model calls (2 answered earlier), 80 out, $0.5000 in all",
            ),
            (
                Usage { reused: 1, earlier, ..paid }.plus(paid),
                "3 model calls (1 answered earlier), 240 out, $1.5000 in all",
            ),
            (
                paid.plus(replayed),
                "3 model calls (2 answered earlier), 80 out, cost unknown, but over $0.5000",
            ),
        ] {
            assert_eq!(spending(usage), words);
        }
    }
}
