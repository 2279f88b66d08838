//! The transcripts of one iteration, as lines for a person. They can be read while they grow.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use autoloop_core::counts::Tally;
use autoloop_core::text;

use crate::agents::{self, Act};
use crate::host::files::open_regular;

const OUTPUT_LINES: usize = 8;
const GATE_LINES: usize = 30;
const OPENING_LINES: usize = 10;
/// The transcripts worth reading, in the order in which they are written. Those of commands have a heading.
const PARTS: [(&str, Option<&str>); 8] = [
    ("work", None),
    ("plan", None),
    ("survey", None),
    ("setup", Some("The set-up printed:")),
    ("fix", Some("The formatter printed:")),
    ("gate", Some("The gate printed:")),
    ("check", Some("The item's check printed:")),
    ("review", None),
];

/// Reads one iteration's transcripts, each line once.
#[derive(Debug)]
pub struct Narration {
    folder: PathBuf,
    iteration: u32,
    /// How many bytes of each have been told.
    told: BTreeMap<&'static str, u64>,
}

impl Narration {
    /// For the transcripts in `folder`.
    pub fn new(folder: impl Into<PathBuf>, iteration: u32) -> Self {
        Self { folder: folder.into(), iteration, told: BTreeMap::new() }
    }

    /// What has been written since the last call. Unless the iteration `is_over`, an unfinished line waits.
    pub fn more(&mut self, is_over: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, heading) in PARTS {
            let is_first = !self.told.contains_key(name);
            let Some(new) = self.read(name, is_over) else { continue };
            let heading = heading.or((name == "review").then_some("The reviewer:")).filter(|_| is_first);
            lines.extend(heading.map(str::to_owned));
            match name {
                "work" | "plan" | "survey" | "review" => lines.extend(narrate(&new)),
                _ => lines.extend(of_command(&new)),
            }
        }
        lines
    }

    fn read(&mut self, name: &'static str, is_over: bool) -> Option<String> {
        let mut file = open_regular(&self.folder.join(format!("{:04}-{name}.log", self.iteration)))?;
        let (told, mut bytes) = (self.told.get(name).copied().unwrap_or(0), Vec::new());
        file.seek(SeekFrom::Start(told)).and_then(|_| file.read_to_end(&mut bytes)).ok()?;
        let whole =
            if is_over { bytes.len().checked_sub(1)? } else { bytes.iter().rposition(|byte| *byte == b'\n')? } + 1;
        self.told.insert(name, told + whole as u64);
        Some(String::from_utf8_lossy(&bytes[..whole]).into_owned())
    }
}

/// An event of a known CLI becomes what the agent did, and any other line stands as it is.
fn narrate(transcript: &str) -> Vec<String> {
    let (mut lines, mut saying, mut last) = (Vec::new(), String::new(), None);
    for line in transcript.lines() {
        let Some(acts) = serde_json::from_str(line).ok().and_then(|event| agents::acts(&event)) else {
            lines.push(format!("  {}", text::plain(line)).trim_end().to_owned());
            continue;
        };
        for act in acts {
            match act {
                Act::Saying(piece) => saying += &piece,
                // An agent may tell of one call several times while it runs.
                act if last.replace(act.clone()).as_ref() == Some(&act) => {}
                act => lines.extend([Act::Said(std::mem::take(&mut saying)), act].into_iter().flat_map(tell)),
            }
        }
    }
    [lines, tell(Act::Said(saying))].concat()
}

fn tell(act: Act) -> Vec<String> {
    let labelled = |label: &str, words: &str| {
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        labels.zip(text::plain(words).trim().lines()).map(|(label, line)| format!("  {label:<9}{line}")).collect()
    };
    match act {
        Act::Said(words) | Act::Saying(words) => labelled("said", &words),
        Act::Ran(command) => labelled("ran", &command),
        Act::Changed(path) => labelled("changed", &path),
        Act::Used(tool) => labelled("used", &tool),
        Act::Saw(output) => quoted(&output, OUTPUT_LINES).iter().map(|line| format!("{:9}{line}", "")).collect(),
        Act::Failed(words) => labelled("failed", &text::last_lines(&words, OUTPUT_LINES)),
    }
}

/// The end of a command's output. An error may lie far above that, so it is shown too, or else the beginning is.
fn of_command(output: &str) -> Vec<String> {
    let plain = text::plain(output);
    let all: Vec<_> = plain.trim_end().trim_start_matches('\n').lines().collect();
    let (earlier, last) = all.split_at(all.len().saturating_sub(GATE_LINES));
    let mut tally = Tally::default();
    tally.feed(output.as_bytes());
    let failures = text::plain(&tally.failures());
    let mut shown: Vec<_> = failures.lines().filter(|line| !earlier.is_empty() && !last.contains(line)).collect();
    if shown.is_empty() {
        shown.extend(earlier.iter().take(OPENING_LINES));
    }
    let left_out = earlier.len().saturating_sub(shown.len());
    let gap = (left_out > 0).then(|| format!("({} left out)", text::count(left_out, "line")));
    let lines = shown.into_iter().chain(gap.as_deref()).chain(last.iter().copied());
    lines.map(|line| format!("  | {line}").trim_end().to_owned()).collect()
}

fn quoted(output: &str, most: usize) -> Vec<String> {
    let output = text::plain(output);
    let left_out = output
        .trim()
        .lines()
        .count()
        .checked_sub(most + 1)
        .map(|more| format!("({})", text::count(more + 1, "earlier line")));
    let last = text::last_lines(output.trim_end().trim_start_matches('\n'), most);
    left_out
        .iter()
        .map(String::as_str)
        .chain(last.lines())
        .map(|line| format!("  | {line}").trim_end().to_owned())
        .collect()
}
