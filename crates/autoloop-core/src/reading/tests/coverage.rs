//! The reports in which tools say which lines have run.
//!
//! Each reader is given `locate`, which makes a path in the repository of a file's name in the report, if it is wanted.

use quick_xml::events::Event;
use serde::Deserialize;

use super::junit::attribute;
use crate::data::state::reach::Coverage;

/// No block of real code is longer, and a wrong number must not fill the memory.
const LONGEST_BLOCK: usize = 10_000;

type Locate<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

#[derive(Deserialize)]
struct V8Report {
    result: Vec<V8Script>,
}

#[derive(Deserialize)]
struct V8Script {
    url: String,
    functions: Vec<V8Function>,
}

#[derive(Deserialize)]
struct V8Function {
    ranges: Vec<V8Range>,
}

/// Its offsets count UTF-16 units.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct V8Range {
    start_offset: usize,
    end_offset: usize,
    count: u64,
}

impl Coverage {
    /// Takes an lcov tracefile.
    pub fn read_lcov(&mut self, report: &str, locate: Locate<'_>) {
        let mut path = None;
        for line in report.lines().map(str::trim) {
            if let Some(name) = line.strip_prefix("SF:") {
                path = locate(name);
            } else if let Some((path, figures)) = path.as_ref().zip(line.strip_prefix("DA:")) {
                let mut figures = figures.split(',');
                self.add_figures(path, figures.next(), figures.next());
            }
        }
    }

    /// Takes a Cobertura XML report.
    pub fn read_cobertura(&mut self, report: &str, locate: Locate<'_>) {
        let mut reader = quick_xml::Reader::from_str(report);
        let (mut sources, mut path, mut is_in_source) = (Vec::new(), None, false);
        loop {
            match reader.read_event() {
                Ok(Event::Start(tag) | Event::Empty(tag)) => {
                    is_in_source = tag.local_name().as_ref() == "source";
                    if let Some(name) = attribute(&tag, "filename") {
                        let within = sources.iter().map(|source| format!("{source}/{name}"));
                        path = within.chain([name.clone()]).find_map(|name| locate(&name));
                    } else if let Some(path) = path.as_ref().filter(|_| tag.local_name().as_ref() == "line") {
                        let [number, hits] = ["number", "hits"].map(|key| attribute(&tag, key));
                        self.add_figures(path, number.as_deref(), hits.as_deref());
                    }
                }
                Ok(Event::Text(text)) if std::mem::take(&mut is_in_source) => sources.push(text.trim().to_owned()),
                Ok(Event::Eof) | Err(_) => return,
                Ok(_) => {}
            }
        }
    }

    /// Takes what `go test -coverprofile` writes.
    pub fn read_go(&mut self, report: &str, locate: Locate<'_>) {
        for line in report.lines() {
            let Some((name, block)) = line.rsplit_once(':') else { continue };
            let figures: Result<Vec<usize>, _> = block.split(['.', ',', ' ']).map(str::parse).collect();
            if let Ok(&[first, _, last, _, _, count]) = figures.as_deref()
                && let Some(path) = locate(name)
            {
                (first..=last).take(LONGEST_BLOCK).for_each(|line| self.add(&path, line, count > 0));
            }
        }
    }

    /// Takes one of the files that node writes for `NODE_V8_COVERAGE`. `source` gives a file's text by its path.
    pub fn read_v8(&mut self, report: &str, locate: Locate<'_>, source: &dyn Fn(&str) -> Option<String>) {
        for script in serde_json::from_str(report).map_or(Vec::new(), |report: V8Report| report.result) {
            let Some(url) = script.url.strip_prefix("file://") else { continue };
            let Some(path) = locate(&percent_encoding::percent_decode_str(url).decode_utf8_lossy()) else { continue };
            let (text, ranges) = (source(&path).unwrap_or_default(), script.functions.iter().flat_map(|it| &it.ranges));
            // Of another length, it is what some tool made of the file, and its offsets say nothing of ours.
            if ranges.clone().map(|range| range.end_offset).max() != Some(text.encode_utf16().count()) {
                continue;
            }
            let mut start = 0;
            for (number, line) in (1..).zip(text.split_inclusive('\n')) {
                let at = start + line.chars().take_while(|c| c.is_whitespace() || *c == '}').count();
                let around = ranges.clone().filter(|range| (range.start_offset..range.end_offset).contains(&at));
                let innermost = around.min_by_key(|range| range.end_offset - range.start_offset);
                if let Some(range) = innermost.filter(|_| line.contains(char::is_alphanumeric)) {
                    self.add(&path, number, range.count > 0);
                }
                start += line.encode_utf16().count();
            }
        }
    }

    fn add_figures(&mut self, path: &str, line: Option<&str>, hits: Option<&str>) {
        if let (Some(Ok(line)), Some(Ok(hits))) = (line.map(str::parse), hits.map(str::parse::<f64>)) {
            self.add(path, line, hits > 0.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(read: impl FnOnce(&mut Coverage, Locate<'_>)) -> [Option<bool>; 4] {
        let mut coverage = Coverage::default();
        read(&mut coverage, &mut |name| name.ends_with("src/é.x").then(|| "a".to_owned()));
        [1, 2, 3, 4].map(|line| coverage.has_run("a", line))
    }

    #[test]
    fn each_format_tells_the_lines_that_ran_from_those_that_did_not() {
        let expected = [Some(true), Some(false), None, Some(true)];
        let lcov = "SF:other\nDA:2,1\nend_of_record\r\nSF:/p/src/é.x\r\nDA:1,3\r\nDA:2,0,sum\nDA:4,1e3\nDA:4,0\nDA:x\n";
        assert_eq!(seen(|it, locate| it.read_lcov(lcov, locate)), expected);
        let cobertura = r#"<coverage><sources><source>/p/src</source></sources><class filename="é.x"><lines>
            <line number="1" hits="1"/><line number="2" hits="0"/><line number="4" hits="2"></line></lines></class>
            <class filename="other"><line number="2" hits="1"/></class></coverage>"#;
        assert_eq!(seen(|it, locate| it.read_cobertura(cobertura, locate)), expected);
        let go = "mode: set\nm/src/é.x:1.1,1.9 1 1\nm/src/é.x:1.9,2.3 1 0\nm/src/é.x:4.1,4.5 1 1\nm/b.go:2.1,2.3 1 1\n";
        assert_eq!(seen(|it, locate| it.read_go(go, locate)), expected);
        let v8 = |length: usize| {
            let ranges = [(0, length, 1), (9, 17, 0)]
                .map(|(from, to, count)| serde_json::json!({"startOffset": from, "endOffset": to, "count": count}));
            let script = serde_json::json!({"url": "file:///p/src/%C3%A9.x", "functions": [{"ranges": ranges}]});
            let report = serde_json::json!({"result": [script]}).to_string();
            seen(|it, locate| it.read_v8(&report, locate, &|_| Some("if('😀') {\n  b;\n}\nc;\n".to_owned())))
        };
        assert_eq!((v8(21), v8(50)), (expected, [None; 4]));
    }
}
