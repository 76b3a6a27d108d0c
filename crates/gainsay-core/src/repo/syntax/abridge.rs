//! Empties the lines of statements that define nothing, since parsing them is most of an outline's cost.
//!
//! Only whole statements go, and never the last of a block, so each definition keeps its lines.
//! Whatever is doubtful stays. A mistake shows as a syntax error, and the whole file is parsed then.

use aho_corasick::AhoCorasick;

use super::languages::{Language, words};
use crate::domain::text::Text;

/// Keeps the search for the end of a stretch from growing with the file.
const MAX_STRETCH_LINES: usize = 200;

/// Words that go on with the statement before them.
const SEQUELS: [&str; 8] =
    ["else", "elif", "except", "catch", "finally", "case", "default", "where"];

struct Line {
    /// Absent if the line has no code.
    indent: Option<usize>,
    starts_statement: bool,
    /// Absent if the line has to stay.
    brackets: Option<Brackets>,
}

/// How the depth of brackets changes within a line.
#[derive(Default)]
struct Brackets {
    lowest: i32,
    last: i32,
}

/// The same number of lines. Those with one of `names` are all still there.
pub fn abridge(language: &Language, text: &Text, names: Option<&AhoCorasick>) -> String {
    let lines = describe(language, text, names);
    let mut abridged = String::new();
    let mut resume = 0;
    for (index, line) in text.as_str().split_inclusive('\n').enumerate() {
        if index >= resume {
            resume = index + dispensable(&lines[index..]);
        }
        abridged += if index < resume { "\n" } else { line };
    }
    abridged
}

/// How many of the first lines can go: statements, up to another one in the same block.
fn dispensable(lines: &[Line]) -> usize {
    let first = &lines[0];
    let Some(block) = first.indent.filter(|_| first.starts_statement) else { return 0 };
    let (mut length, mut depth) = (0, 0);
    for (index, line) in lines.iter().enumerate().take(MAX_STRETCH_LINES) {
        if line.starts_statement && line.indent == Some(block) && depth == 0 {
            length = index;
        }
        match &line.brackets {
            Some(brackets) if depth + brackets.lowest >= 0 => depth += brackets.last,
            _ => break,
        }
        if line.indent.is_some_and(|indent| indent < block) {
            break;
        }
    }
    length
}

fn describe(language: &Language, text: &Text, names: Option<&AhoCorasick>) -> Vec<Line> {
    let mut is_between_statements = false;
    let describe = |(_, line): (u32, &str)| {
        let content = line.trim_start();
        let (code, brackets) = scan(content, language.comment);
        let starts_statement = is_between_statements
            && code.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '"'))
            && words(code).next().is_none_or(|word| !SEQUELS.contains(&word));
        if let Some(last) = code.chars().next_back() {
            is_between_statements = brackets.is_some() && (language.ends_statement)(last);
        }
        let stays = words(code).any(|word| language.defining_words.contains(&word))
            || names.is_some_and(|names| names.is_match(content))
            || (language.may_define)(code)
            || may_bound_text(content);
        Line {
            indent: (!code.is_empty()).then_some(line.len() - content.len()),
            starts_statement,
            brackets: brackets.filter(|_| !stays),
        }
    };
    text.lines().map(describe).collect()
}

/// A line's code without its comment, and its brackets unless it leaves a string open.
fn scan<'a>(line: &'a str, comment: &str) -> (&'a str, Option<Brackets>) {
    let (mut brackets, mut quote) = (Brackets::default(), None);
    let mut bytes = line.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (Some(_), b'\\') => drop(bytes.next()),
            (Some(open), _) => quote = (byte != open).then_some(open),
            (None, b'"' | b'\'' | b'`') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => brackets.last += 1,
            (None, b')' | b']' | b'}') => {
                brackets.last -= 1;
                brackets.lowest = brackets.lowest.min(brackets.last);
            }
            (None, b'#' | b'/') if line[at..].starts_with(comment) => {
                return (line[..at].trim_end(), Some(brackets));
            }
            _ => {}
        }
    }
    (line.trim_end(), quote.is_none().then_some(brackets))
}

/// Whether a string or comment of several lines may start or end here, as none of them is followed.
fn may_bound_text(line: &str) -> bool {
    let (mut unpaired, mut before) = ([false; 4], [0; 2]);
    for byte in line.bytes() {
        match (before, byte) {
            ([_, b'/'], b'*') | ([_, b'*'], b'/') => return true,
            ([_, b'"'], b'#') | ([_, b'#'], b'"') | ([_, b'\\'], b'"' | b'`') => return true,
            ([b'"', b'"'], b'"') => unpaired[0] ^= true,
            ([b'\'', b'\''], b'\'') => unpaired[1] ^= true,
            _ => {}
        }
        unpaired[2] ^= byte == b'"';
        unpaired[3] ^= byte == b'`';
        before = [before[1], byte];
    }
    unpaired.contains(&true)
}

#[cfg(test)]
mod tests {
    use super::super::{Names, Outline, Skim};
    use super::*;

    /// The lines with `gone` are those that can go.
    const SAMPLES: [(&str, &str); 5] = [
        (
            "a.py",
            "class A:\n  gone = 1\n  y = 2\n  @cached\n  def f(self):\n    if gone:\n      gone()\n    \
             else:  # gone\n      gone(')')\n    x = '''\n    def g():\n    '''\n    kept()\n    \
             h(sought)\n    def g():\n      pass\n    return 1\n",
        ),
        (
            "a.rs",
            "fn f() {\n  if gone {\n    gone();\n  }\n  let x = \"\n  fn g() {}\n  x\"; // \"y\"\n  \
             /*\n  fn h() {}\n  x; */\n  sought();\n  const C: u8 = 1;\n  gone();\n  x\n}\n",
        ),
        (
            "a.js",
            "class A {\n  gone = 1;\n  f() {\n    gone();\n    x.g =\n      () => 1;\n    x = `\n    \
             function h() {}\n    ${sought}`;\n    x({ i() {} });\n    if (x) { x({ j() {} }); }\n    \
             return 1;\n  }\n  k() {}\n}\n",
        ),
        (
            "a.go",
            "package a\ntype (\n  A int\n  B = int\n  C []A\n)\nfunc f() {\n  gone := 1\n  gone()\n  \
             x := `\n  func g() {}\n  x`\n  sought()\n  return\n}\n",
        ),
        (
            "A.java",
            "abstract class A {\n  int gone = g();\n  abstract java.io.File f();\n  @Override\n  \
             public\n  void g() {\n    a.gone();\n    a.b(new B() { void h() {} });\n    \
             a.sought();\n    return;\n  }\n  A() {}\n}\n",
        ),
    ];

    #[test]
    fn statements_go_and_the_lines_keep_their_numbers() {
        for (path, code) in SAMPLES {
            let (text, names) = (Text::new(code), Names::new(&["sought"]));
            let skim = Skim::of(path, &text, Some(&names)).unwrap();
            assert!(!skim.code.contains("gone"), "{}", skim.code);
            assert_eq!(skim.code.lines().count(), code.lines().count());
        }
    }

    #[test]
    fn definitions_and_uses_are_those_of_the_whole_file() {
        let own = [include_str!("abridge.rs"), include_str!("mod.rs")].map(|code| ("a.rs", code));
        let without_a_line = SAMPLES.into_iter().flat_map(|(path, code)| {
            code.split_inclusive('\n').map(move |line| (path, code.replacen(line, "", 1)))
        });
        let whole = SAMPLES.into_iter().chain(own).map(|(path, code)| (path, code.to_owned()));
        for (path, code) in whole.chain(without_a_line) {
            let (language, names) = (Language::of(path).unwrap(), Names::new(&["sought", "depth"]));
            let text = Text::new(&*code);
            let whole = Skim { language, tree: language.parse(&code).unwrap(), code };
            if !whole.tree.root_node().has_error() {
                assert_eq!(Outline::of(path, &text), Outline::from_skim(&whole), "{}", whole.code);
                let skim = Skim::of(path, &text, Some(&names)).unwrap();
                assert_eq!(skim.uses(&names), whole.uses(&names), "{}", whole.code);
            }
        }
    }
}
