//! A search for several names at once.

use std::collections::HashSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::{Grammar, span, walk};

/// Names to look for, in many files.
pub struct Names<'a> {
    set: HashSet<&'a str>,
    search: AhoCorasick,
}

impl<'a> Names<'a> {
    pub fn new(names: &[&'a str]) -> Self {
        let mut search = AhoCorasick::builder();
        // A name can be as long as its file, and other kinds take hundreds of bytes for each of its own.
        search.kind(Some(AhoCorasickKind::ContiguousNFA));
        let search = search.build(names).expect("the names come from files of a bounded size");
        Self { set: names.iter().copied().collect(), search }
    }

    /// Whether one of them stands in a text as a whole word.
    pub fn are_in(&self, text: &[u8]) -> bool {
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        self.search.find_overlapping_iter(text).any(|found| {
            !text[..found.start()].last().is_some_and(in_word)
                && !text.get(found.end()).is_some_and(in_word)
        })
    }

    /// The lines on which code uses one of them. Comments, strings and definitions are no uses.
    pub fn uses(&self, grammar: &Grammar, code: &str) -> Vec<(&'a str, u32)> {
        let Some(tree) = grammar.parse(code) else { return Vec::new() };
        let mut defining = HashSet::new();
        let mut uses = Vec::new();
        for node in walk(&tree) {
            defining.extend(grammar.defined_name(node).map(|name| name.id()));
            if (grammar.is_name)(node)
                && !defining.contains(&node.id())
                && let Some(&name) = self.set.get(&code[node.byte_range()])
            {
                uses.push((name, span(node).first));
            }
        }
        uses.dedup();
        uses
    }
}
