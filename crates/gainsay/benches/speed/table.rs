//! Results as Markdown.

use std::fmt;

pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(headings: &[&str]) -> Self {
        let rule = vec!["---".to_owned(); headings.len()];
        Self(vec![headings.iter().map(|&heading| heading.to_owned()).collect(), rule])
    }

    pub fn row(&mut self, cells: impl Into<Vec<String>>) {
        self.0.push(cells.into());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|cells| writeln!(f, "| {} |", cells.join(" | ")))
    }
}

/// A figure, and how it stands to the most that it may be.
pub fn judged(figure: f64, target: Option<f64>) -> String {
    match target {
        Some(most) if figure <= most => format!("{figure:.2} (at most {most}: met)"),
        Some(most) => format!("{figure:.2} (at most {most}: **missed**)"),
        None => format!("{figure:.2}"),
    }
}
