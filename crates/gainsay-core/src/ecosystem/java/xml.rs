//! The few values that are needed of Maven's files.

use quick_xml::Reader;
use quick_xml::events::Event;

/// The text of each element, under a path such as `project/parent/version`. What follows an
/// error is left out.
pub struct Values(Vec<(String, String)>);

/// No value that is needed lies deeper.
const MAX_DEPTH: usize = 8;

impl Values {
    pub fn of(xml: &str) -> Self {
        let mut reader = Reader::from_str(xml);
        let (mut values, mut path) = (Vec::new(), Vec::new());
        loop {
            let mut add = |text: &str| {
                if path.len() <= MAX_DEPTH && !text.trim().is_empty() {
                    values.push((path.join("/"), text.trim().to_owned()));
                }
            };
            match reader.read_event() {
                Ok(Event::Text(text)) => add(&text.xml10_content()),
                Ok(Event::CData(text)) => add(&text.xml10_content()),
                Ok(Event::Start(tag)) => {
                    path.push(tag.local_name().into_inner().chars().take(40).collect::<String>());
                }
                Ok(Event::End(_)) => drop(path.pop()),
                Ok(Event::Eof) | Err(_) => return Self(values),
                Ok(_) => {}
            }
        }
    }

    /// The values whose paths end in this way.
    pub fn all<'a>(&'a self, ending: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(path, _)| path.ends_with(ending)).map(|(_, text)| &**text)
    }

    pub fn first<'a>(&'a self, ending: &'a str) -> Option<&'a str> {
        self.all(ending).next()
    }
}
