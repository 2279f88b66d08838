//! The memory file: what a repository remembers from one run to the next. The user may edit it.
//!
//! It is kept as its lines, so that whatever the user wrote stays as it is.

use std::fmt;

use super::text::one_line;

const OPENING: &str = "# What autoloop remembers of this repository

<!-- Agents are shown the latest lines under each heading. Change, add or delete any line. -->";
/// Beyond this, the oldest lines that a run wrote under a heading are dropped.
const LINES_KEPT: usize = 200;
/// How the branch of a run begins, unless the user named it.
const USUAL_BRANCH: &str = "autonomous/";
/// What stands before any other branch in a line's tag, which tells it from a user's own `[from Alice]`.
const OTHER_BRANCH: &str = "autoloop run ";

/// What the lines under one heading are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Topic {
    /// Also every line that is under no heading of ours.
    Facts,
    Answers,
    TurnedDown,
    NotAccepted,
}

impl Topic {
    const ALL: [Self; 4] = [Self::Facts, Self::Answers, Self::TurnedDown, Self::NotAccepted];

    fn heading(self) -> &'static str {
        match self {
            Self::Facts => "Facts about the project",
            Self::Answers => "Your answers",
            Self::TurnedDown => "Work that you turned down",
            Self::NotAccepted => "Work that is done and not accepted yet",
        }
    }
}

/// One line.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Note {
    pub(crate) topic: Topic,
    pub(crate) text: String,
    /// The branch of the run that wrote it. The user's own lines have none.
    pub(crate) run: Option<String>,
}

impl Note {
    /// A note on a piece of work. Its title stands in quotes, and `more` after it.
    pub(crate) fn on_work(topic: Topic, title: &str, more: &str, run: &str) -> Self {
        Self { topic, text: format!("\"{}\": {}", one_line(title, 200), one_line(more, 400)), run: Some(run.into()) }
    }

    /// The title of the work that it is about, and what follows that.
    pub(crate) fn work(&self) -> (&str, &str) {
        let Some(rest) = self.text.strip_prefix('"') else { return (&self.text, "") };
        // The title may itself hold what ends it.
        let end = if self.topic == Topic::NotAccepted { rest.rfind("\": item ") } else { rest.find("\": ") };
        end.map_or((&self.text, ""), |end| (&rest[..end], &rest[end + "\": ".len()..]))
    }

    /// Whether it is about the work of this title.
    pub(crate) fn is_about(&self, title: &str) -> bool {
        self.text.starts_with(&format!("\"{}\": ", one_line(title, 200)))
    }

    /// The text before a tag that autoloop wrote, and the branch in that.
    fn untagged(topic: Topic, line: &str) -> Option<(&str, &str)> {
        let (text, tag) = line.strip_suffix(']')?.rsplit_once(" [from ")?;
        let branch = tag.strip_prefix(OTHER_BRANCH).unwrap_or(tag);
        // Earlier releases wrote every branch bare. Their lines on waiting work are known by their form.
        let is_waiting_work = topic == Topic::NotAccepted && text.starts_with('"') && text.contains("\": item ");
        let is_ours = branch != tag || branch.starts_with(USUAL_BRANCH) || is_waiting_work;
        (is_ours && !branch.contains(' ')).then_some((text, branch))
    }

    fn read(topic: Topic, line: &str) -> Option<Self> {
        let text = line.trim().strip_prefix(['-', '*']).unwrap_or(line).trim();
        let (text, run) = Self::untagged(topic, text).map_or((text, None), |(text, run)| (text, Some(run.to_owned())));
        let is_note = !text.is_empty() && !text.starts_with('#') && !text.starts_with("<!--");
        is_note.then(|| Self { topic, text: text.to_owned(), run })
    }
}

/// The memory file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notebook(Vec<String>);

impl Notebook {
    /// Reads any text.
    pub fn read(text: &str) -> Self {
        Self(text.lines().map(str::to_owned).collect())
    }

    /// Each line's topic, and the note on it if there is one.
    fn lines(&self) -> impl Iterator<Item = (Topic, Option<Note>)> {
        self.0.iter().scan(Topic::Facts, |topic, line| {
            if line.starts_with('#') {
                let is_its = |topic: &Topic| line.trim_matches(['#', ' ']).eq_ignore_ascii_case(topic.heading());
                *topic = Topic::ALL.into_iter().find(is_its).unwrap_or(Topic::Facts);
            }
            Some((*topic, Note::read(*topic, line)))
        })
    }

    pub(crate) fn notes(&self, topic: Topic) -> impl Iterator<Item = Note> {
        self.lines().filter_map(move |(_, note)| note.filter(|note| note.topic == topic))
    }

    /// Adds a note at the end of its topic, unless the same words are there.
    pub(crate) fn add(&mut self, note: &Note) {
        let known: Vec<_> = self.notes(note.topic).collect();
        if known.iter().any(|other| other.text == note.text && (note.topic != Topic::NotAccepted || other == note)) {
            return;
        }
        let mut excess = (known.iter().filter(|other| other.run.is_some()).count() + 1).saturating_sub(LINES_KEPT);
        self.remove(|old| {
            let goes = excess > 0 && old.topic == note.topic && old.run.is_some();
            excess -= usize::from(goes);
            goes
        });
        if self.0.is_empty() {
            *self = Self::read(OPENING);
        }
        let heading = format!("## {}", note.topic.heading());
        let start =
            self.0.iter().position(|line| line.trim_end().eq_ignore_ascii_case(&heading)).unwrap_or_else(|| {
                self.0.extend([String::new(), heading]);
                self.0.len() - 1
            });
        let section = self.0[start + 1..].iter().take_while(|line| !line.starts_with('#')).collect::<Vec<_>>();
        let end = start + 1 + section.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
        let run = match &note.run {
            Some(run) if run.starts_with(USUAL_BRANCH) => format!(" [from {run}]"),
            Some(run) => format!(" [from {OTHER_BRANCH}{run}]"),
            None => String::new(),
        };
        self.0.insert(end, format!("- {}{run}", one_line(&note.text, 2000)));
    }

    /// Whether it holds only what autoloop puts around the notes.
    pub fn is_empty(&self) -> bool {
        let is_heading = |line: &str| Topic::ALL.iter().any(|topic| line.strip_prefix("## ") == Some(topic.heading()));
        self.0.iter().all(|line| line.trim().is_empty() || is_heading(line) || OPENING.lines().any(|own| own == line))
    }

    /// Forgets the work that `is_settled` says no longer waits, given its run's branch and its item's id.
    pub fn forget_work(&mut self, mut is_settled: impl FnMut(&str, &str) -> bool) {
        self.remove(|note| {
            let work = note.run.as_deref().zip(note.work().1.strip_prefix("item "));
            note.topic == Topic::NotAccepted && work.is_some_and(|(run, item)| is_settled(run, item))
        });
    }

    pub(crate) fn remove(&mut self, mut goes: impl FnMut(&Note) -> bool) {
        let mut doomed = self.lines().map(|(_, note)| note.is_some_and(|it| goes(&it))).collect::<Vec<_>>().into_iter();
        self.0.retain(|_| doomed.next() != Some(true));
    }
}

impl fmt::Display for Notebook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}
