//! JUnit XML. Test cases are counted, because tools disagree on the totals of nested suites.

use quick_xml::events::Event;

use crate::data::state::counts::TestCounts;

pub(super) fn read(xml: impl std::io::BufRead) -> TestCounts {
    const PASSED: TestCounts = TestCounts { passed: 1, failed: 0, skipped: 0, broken: false };
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(xml), Vec::new());
    let (mut sum, mut case) = (TestCounts::default(), TestCounts::default());
    loop {
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(tag) | Event::Empty(tag)) => match tag.local_name().as_ref() {
                "testcase" => sum += std::mem::replace(&mut case, PASSED),
                "error" if tag.contains("collection failure") => case = TestCounts::BROKEN,
                "failure" | "error" => case = TestCounts::new(0, 1, 0),
                "skipped" => case = TestCounts::new(0, 0, 1),
                _ => {}
            },
            Ok(Event::Eof) => break,
            Ok(_) => {}
            Err(_) => {
                sum.broken = true;
                break;
            }
        }
        buffer.clear();
    }
    sum += case;
    sum
}
