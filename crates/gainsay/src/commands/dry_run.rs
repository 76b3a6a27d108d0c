//! `gainsay review --dry-run`.

use gainsay_core::{Estimate, Format, Result, Review};

use crate::exit::Exit;
use crate::output::{BOLD, indented, print, print_json};
use crate::progress;

pub async fn show(review: Review<'_>, format: Format) -> Result<Exit> {
    let estimate = review.estimate(progress::observer()).await?;
    match format {
        Format::Json => print_json(&estimate)?,
        _ => print(&table(&estimate))?,
    }
    Ok(Exit::Success)
}

fn table(estimate: &Estimate) -> String {
    if estimate.calls == 0 {
        return "This review would make 0 calls, and cost nothing.\n".to_owned();
    }
    let row = |role: &str, calls, input, output, cost: Option<f64>, model: &str| {
        let cost = cost.map_or("unknown".to_owned(), |usd| format!("${usd:.2}"));
        indented(&format!("{role:<15} {calls:>5} {input:>10} {output:>11} {cost:>8}  {model}"))
            + "\n"
    };
    let mut text =
        format!("{BOLD}role            calls  tokens in  tokens out     cost  model{BOLD:#}\n");
    for planned in &estimate.roles {
        text += &row(
            &planned.role,
            planned.calls,
            planned.input_tokens,
            planned.output_tokens,
            planned.cost_usd,
            &planned.model,
        );
    }
    let Estimate { calls, input_tokens, output_tokens, cost_usd, .. } = *estimate;
    text += &row("in all", calls, input_tokens, output_tokens, cost_usd, "");
    text += "\nThese calls are made whatever is found, and their tokens are estimated.\n\
        Look-ups add tokens, findings add calls, and a cache or an earlier run saves some.\n";
    if let Some(unpriced) = estimate.roles.iter().find(|planned| planned.cost_usd.is_none()) {
        text += &format!(
            "The price of {} is unknown; see [prices] in the settings.\n",
            indented(&unpriced.model)
        );
    }
    text
}
