//! JUnit XML. Test cases are counted, because tools disagree on the totals of nested suites.

use quick_xml::events::{BytesStart, Event};

use super::highlights;
use super::names::{Names, Outcome};
use crate::data::state::counts::TestCounts;

const ACCOUNT_BYTES: usize = 4000;

#[derive(Default)]
struct TestCase {
    name: String,
    counts: TestCounts,
    /// The text of its failure.
    account: String,
}

pub(super) fn read(xml: impl std::io::BufRead, names: &mut Names, highlights: &mut highlights::Reader) -> TestCounts {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(xml), Vec::new());
    let (mut sum, mut case, mut is_broken) = (TestCounts::default(), TestCase::default(), false);
    let mut close = |case: TestCase| {
        sum += case.counts;
        if case.counts.failed > 0 {
            names.add(Outcome::Failed, &case.name);
            highlights.add(&case.name, &case.account);
        } else if case.counts.passed > 0 {
            names.add(Outcome::Passed, &case.name);
        }
    };
    loop {
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(tag) | Event::Empty(tag)) => match tag.local_name().as_ref() {
                "testcase" => {
                    let name = ["classname", "name"].iter().filter_map(|key| attribute(&tag, key));
                    let (name, counts) = (name.collect::<Vec<_>>().join("::"), TestCounts::new(1, 0, 0));
                    close(std::mem::replace(&mut case, TestCase { name, counts, account: String::new() }));
                }
                "error" if tag.contains("collection failure") => case.counts = TestCounts::BROKEN,
                "failure" | "error" => {
                    case.counts = TestCounts::new(0, 1, 0);
                    case.account = attribute(&tag, "message").unwrap_or_default() + "\n";
                }
                "skipped" => case.counts = TestCounts::new(0, 0, 1),
                _ => {}
            },
            Ok(Event::Text(text)) if (1..ACCOUNT_BYTES).contains(&case.account.len()) => case.account += &text,
            Ok(Event::CData(text)) if (1..ACCOUNT_BYTES).contains(&case.account.len()) => case.account += &text,
            Ok(Event::Eof) => break,
            Ok(_) => {}
            Err(_) => {
                is_broken = true;
                break;
            }
        }
        buffer.clear();
    }
    close(case);
    TestCounts { broken: sum.broken || is_broken, ..sum }
}

pub(super) fn attribute(tag: &BytesStart<'_>, key: &str) -> Option<String> {
    let value = tag.try_get_attribute(key).ok()??.normalized_value(quick_xml::XmlVersion::Implicit1_0).ok()?;
    Some(value.into_owned()).filter(|value| !value.is_empty())
}
