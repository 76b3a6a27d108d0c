//! JUnit XML, as plain data. No standard defines it, so what all runners agree on is read.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use serde::{Deserialize, Serialize};

/// One `<testcase>`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCase {
    pub name: String,
    pub class: String,
    pub file: String,
    pub result: CaseResult,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CaseResult {
    #[default]
    Passed,
    Skipped,
    Failed {
        message: String,
        trace: String,
        printed: String,
    },
}

impl TestCase {
    /// Every text in it, to be rewritten or masked.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let failure = match &mut self.result {
            CaseResult::Failed { message, trace, printed } => Some([message, trace, printed]),
            CaseResult::Passed | CaseResult::Skipped => None,
        };
        [&mut self.name, &mut self.class, &mut self.file]
            .into_iter()
            .chain(failure.into_iter().flatten())
    }
}

/// The test cases of a document. XML of another kind has none.
pub fn parse(xml: &str) -> Result<Vec<TestCase>, String> {
    let mut reader = Reader::from_str(xml);
    let config = reader.config_mut();
    (config.expand_empty_elements, config.allow_dangling_amp) = (true, true);
    let (mut cases, mut depth) = (Vec::new(), 0_usize);
    loop {
        match next(&mut reader)? {
            Event::Start(tag) => match (tag.local_name().into_inner(), depth) {
                ("testcase", _) => cases.push(read_case(&mut reader, &tag)?),
                ("testsuite" | "testsuites", _) | (_, 1..) => depth += 1,
                _ => return Ok(cases),
            },
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof if depth == 0 => return Ok(cases),
            Event::Eof => return Err(CUT_SHORT.to_owned()),
            _ => {}
        }
    }
}

const CUT_SHORT: &str = "it ends before its last tag";

fn next<'x>(reader: &mut Reader<&'x [u8]>) -> Result<Event<'x>, String> {
    reader.read_event().map_err(|error| error.to_string())
}

fn read_case(reader: &mut Reader<&[u8]>, tag: &BytesStart) -> Result<TestCase, String> {
    let mut is_skipped = matches!(&*attribute(tag, "status"), "notrun" | "disabled" | "skipped");
    let (mut failure, mut printed) = (None, String::new());
    loop {
        let child = match next(reader)? {
            Event::Start(child) => child,
            Event::End(_) => break,
            Event::Eof => return Err(CUT_SHORT.to_owned()),
            _ => continue,
        };
        let text = read_text(reader)?;
        // A `<flakyFailure>` is an attempt before the one that passed.
        match child.local_name().into_inner() {
            "failure" | "error" => failure = failure.or(Some((attribute(&child, "message"), text))),
            "skipped" => is_skipped = true,
            "system-out" | "system-err" => printed += &text,
            _ => {}
        }
    }
    let result = match failure {
        Some((message, trace)) => CaseResult::Failed { message, trace, printed },
        None if is_skipped => CaseResult::Skipped,
        None => CaseResult::Passed,
    };
    let [name, class, file] = ["name", "classname", "file"].map(|name| attribute(tag, name));
    Ok(TestCase { name, class, file, result })
}

/// All the text of the element that has just started.
fn read_text(reader: &mut Reader<&[u8]>) -> Result<String, String> {
    let (mut text, mut depth) = (String::new(), 1_usize);
    while depth > 0 {
        match next(reader)? {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            Event::Text(part) => text += &part.xml10_content(),
            Event::CData(part) => text += &part.xml10_content(),
            Event::GeneralRef(name) => text += &unescaped(&format!("&{};", &*name)),
            Event::Eof => return Err(CUT_SHORT.to_owned()),
            _ => {}
        }
    }
    Ok(text)
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    let mut attributes = tag.attributes();
    let found = attributes.with_checks(false).map_while(Result::ok).find(|it| it.key.0 == name);
    found.map(|it| unescaped(&it.value)).unwrap_or_default()
}

/// An entity that XML does not define stays as it is written, so none is ever expanded.
fn unescaped(text: &str) -> String {
    unescape(text).map_or_else(|_| text.to_owned(), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn document_that_is_cut_short_is_refused_and_one_of_another_kind_is_empty() {
        let whole = "<testsuite><testcase name='a'><failure>no</failure></testcase></testsuite>";
        assert_eq!(parse(whole).unwrap().len(), 1);
        for end in 1..whole.len() {
            assert!(parse(&whole[..end]).is_err(), "{}", &whole[..end]);
        }
        assert_eq!(parse("<coverage><testcase name='a'/></coverage>"), Ok(Vec::new()));
    }

    #[test]
    fn text_is_unescaped_but_no_declared_entity_is_expanded() {
        let xml = "<!DOCTYPE a [<!ENTITY big 'x'>]><testsuite><testcase name='a &lt; b'>\
            <error message='1&#10;2'>&big; &amp; \x1b<![CDATA[<b>]]></error></testcase></testsuite>";
        let texts: Vec<_> = parse(xml).unwrap()[0].texts_mut().map(|text| text.clone()).collect();
        assert_eq!(texts, ["a < b", "", "", "1\n2", "&big; & \x1b<b>", ""]);
    }
}
