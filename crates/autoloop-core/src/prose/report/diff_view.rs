//! An item's diffs as the page shows them: by file, with the lines that no test holds marked.

use askama::Template;

use super::highlight::{Token, pieces, spans};
use crate::data::choices::LineComment;
use crate::data::paths::is_lockfile;
use crate::data::state::Facts;

/// A browser lays out only the files that are open.
const OPEN_ROWS: usize = 3000;

#[derive(Template)]
#[template(path = "diff.html")]
pub(super) struct DiffView<'a> {
    files: Vec<FileView<'a>>,
}

struct FileView<'a> {
    path: &'a str,
    rows: Vec<Row<'a>>,
    is_open: bool,
    /// Which of an item's several changes begins with this file.
    heading: Option<String>,
}

struct Row<'a> {
    kind: RowKind,
    /// Its number in the new file, or in the old one if it was removed.
    number: usize,
    code: &'a str,
    /// No test ran it, or none notices when it is wrong.
    is_to_read: bool,
    /// Which of those it is, said once for several lines.
    why: Option<String>,
    comments: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum RowKind {
    Same,
    Added,
    Removed,
    /// A hunk's header, or a note.
    Place,
}

impl FileView<'_> {
    fn count(&self, kind: RowKind) -> usize {
        self.rows.iter().filter(|row| row.kind == kind).count()
    }

    fn unheld(&self) -> usize {
        self.rows.iter().filter(|row| row.is_to_read).count()
    }
}

impl Row<'_> {
    fn pieces(&self, path: &str) -> Vec<(Token, &str)> {
        if self.kind == RowKind::Place { vec![(Token::Plain, self.code)] } else { pieces(path, self.code) }
    }
}

impl<'a> DiffView<'a> {
    /// Of unified diffs, oldest commit first, with every file folded.
    pub(super) fn new(diffs: impl Iterator<Item = &'a str>, facts: &Facts) -> Self {
        Self { files: files(diffs, facts) }
    }

    /// Unfolds its files, and puts each comment under its line.
    pub(super) fn opened(mut self, comments: &'a [LineComment]) -> Self {
        let mut room = OPEN_ROWS;
        for file in &mut self.files {
            file.is_open = file.rows.len() <= room && !is_lockfile(file.path);
            room -= if file.is_open { file.rows.len() } else { 0 };
        }
        for comment in comments {
            let is_meant = |row: &&mut Row<'_>| {
                let is_on_its_side = row.kind != RowKind::Place && (row.kind == RowKind::Removed) == comment.is_removed;
                is_on_its_side && row.number == comment.line && row.code.trim().starts_with(comment.code.trim())
            };
            let files = self.files.iter_mut().rev().filter(|file| file.path == comment.path);
            if let Some(row) = files.flat_map(|file| &mut file.rows).find(is_meant) {
                row.comments.push(&comment.text);
            }
        }
        self
    }
}

fn files<'a>(diffs: impl Iterator<Item = &'a str>, facts: &Facts) -> Vec<FileView<'a>> {
    let (mut files, diffs) = (Vec::new(), Vec::from_iter(diffs));
    for (nth, diff) in (1..).zip(&diffs) {
        let mut own = read(diff);
        if let Some(first) = own.first_mut().filter(|_| diffs.len() > 1) {
            first.heading = Some(format!("Change {nth} of {}", diffs.len()));
        }
        files.append(&mut own);
    }
    for lines in &facts.reach.unrun {
        // The numbers are those of the item's last change to the file.
        let Some(file) = files.iter_mut().rfind(|file| file.path == lines.path) else { continue };
        let rows =
            file.rows.iter_mut().filter(|row| row.kind == RowKind::Added && lines.holds(&lines.path, row.number));
        for row in rows {
            (row.is_to_read, row.why) = (true, (row.number == lines.to).then(|| "No test ran this.".to_owned()));
        }
    }
    for mutant in &facts.mutation.lived {
        let first_line = mutant.right.lines().next().unwrap_or_default().trim();
        let rows = files.iter_mut().rev().filter(|file| file.path == mutant.path).flat_map(|file| &mut file.rows);
        let alike = rows.filter(|row| row.kind == RowKind::Added && row.code.trim() == first_line);
        if let Some(row) = alike.min_by_key(|row| row.number.abs_diff(mutant.line)) {
            (row.is_to_read, row.why) = (true, Some(format!("No test fails when, at {mutant}.")));
        }
    }
    files
}

fn read(diff: &str) -> Vec<FileView<'_>> {
    let (mut files, mut old_path) = (Vec::<FileView<'_>>::new(), "");
    // The lines that the hunk has left on each side, since a removed line may look like a header.
    let (mut old_left, mut new_left, mut old_number, mut number) = (0usize, 0usize, 0, 0);
    for line in diff.lines() {
        let (kind, code) = match line.split_at_checked(1).filter(|_| old_left + new_left > 0) {
            Some(("+", code)) => (RowKind::Added, code),
            Some(("-", code)) => (RowKind::Removed, code),
            Some((" ", code)) => (RowKind::Same, code),
            _ => (RowKind::Place, line),
        };
        let is_old = usize::from(matches!(kind, RowKind::Removed | RowKind::Same));
        (old_left, old_number) = (old_left.saturating_sub(is_old), old_number + is_old);
        let is_new = usize::from(matches!(kind, RowKind::Added | RowKind::Same));
        (new_left, number) = (new_left.saturating_sub(is_new), number + is_new);
        match line.split_once(' ').filter(|_| kind == RowKind::Place) {
            Some(("---", path)) => old_path = path.strip_prefix("a/").unwrap_or(path),
            Some(("+++", path)) => files.push(FileView {
                path: path.strip_prefix("b/").unwrap_or(old_path),
                rows: Vec::new(),
                is_open: false,
                heading: None,
            }),
            header => {
                if let Some(("@@", ranges)) = header {
                    let mut ranges = ranges.split(' ').map(range);
                    let [(old_start, old), (start, new)] =
                        [(); 2].map(|()| ranges.next().flatten().unwrap_or_default());
                    (old_left, new_left) = (old, new);
                    (old_number, number) = (old_start.saturating_sub(1), start.saturating_sub(1));
                }
                let number = if kind == RowKind::Removed { old_number } else { number };
                if let Some(file) = files.last_mut() {
                    file.rows.push(Row { kind, number, code, is_to_read: false, why: None, comments: Vec::new() });
                }
            }
        }
    }
    files
}

/// The start and the length in `+3,2`.
fn range(text: &str) -> Option<(usize, usize)> {
    let (start, length) = text.get(1..)?.split_once(',').unwrap_or((text.get(1..)?, "1"));
    start.parse().ok().zip(length.parse().ok())
}
