//! Merging lines that items added next to each other, which git calls a conflict.

use std::collections::BTreeMap;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use crate::data::paths::{self, Part};
use crate::reading::guard::{Content, Edit};

/// Comparing takes time in the square of the difference.
const MOST_CHANGED_LINES: usize = 5000;

/// One file, as a commit is put on another branch. `None` is a version that lacks the file.
#[derive(Clone, Copy, Debug)]
pub struct Versions<'a> {
    /// Its path.
    pub path: &'a str,
    /// Where the run started.
    pub before_run: Option<&'a str>,
    /// Where the run stands now.
    pub after_run: Option<&'a str>,
    /// Just before the commit.
    pub parent: Option<&'a str>,
    /// In the commit.
    pub commit: Option<&'a str>,
    /// On the other branch.
    pub target: Option<&'a str>,
}

/// Lines of the parent, and what takes their place.
#[derive(PartialEq)]
struct Hunk<'a> {
    old: Range<usize>,
    new: &'a [&'a str],
}

/// The target with the commit's change, if the two meet only where the commit adds lines beside other items' lines.
///
/// In code, that has to be at the edge of those lines. In documents it may be among them, and beside anyone's.
pub fn merge(versions: Versions<'_>) -> Option<String> {
    let is_prose = paths::part(versions.path) == Part::Docs || paths::is_changelog(versions.path);
    let lines = |text| lines_of(Option::or(text, is_prose.then_some(""))?);
    let (parent, target, commit) = (lines(versions.parent)?, lines(versions.target)?, lines_of(versions.commit?)?);
    let content = |text: Option<&str>| Some(Content::new(0, text?.as_bytes()));
    let is_large = |other| {
        let edit = Edit::new("", content(versions.parent), content(other));
        edit.added().len() + edit.removed().len() > MOST_CHANGED_LINES
    };
    if is_large(versions.target) || is_large(versions.commit) {
        return None;
    }
    // A side that changes its line endings would lose that change here.
    let ends_with_cr = |lines: &[&str]| lines.first().filter(|it| it.ends_with('\n')).map(|it| it.ends_with("\r\n"));
    if [&target, &commit].iter().any(|side| ends_with_cr(side).zip(ends_with_cr(&parent)).is_some_and(|(a, b)| a != b))
    {
        return None;
    }
    let [before, at_parent, after] = [versions.before_run, versions.parent, versions.after_run].map(tally);
    let is_of_run = |line: &&str| {
        let count = |tally: &BTreeMap<&str, usize>| tally.get(line.trim_end()).copied().unwrap_or(0);
        count(&at_parent).max(count(&after)) > count(&before)
    };
    let (mut all, mut own) = (hunks(&parent, &target), hunks(&parent, &commit));
    // After a squashed merge, the target has these lines already, among those of the other items.
    let is_among = |hunk: &Hunk<'_>, other: &Hunk<'_>| {
        let is_same = |lines: &[&str]| lines.iter().map(|it| it.trim_end()).eq(hunk.new.iter().map(|it| it.trim_end()));
        let is_there = hunk.old.is_empty() && (other.old.start..=other.old.end).contains(&hunk.old.start);
        is_there && other.new.windows(hunk.new.len()).any(is_same)
    };
    own.retain(|hunk| !all.iter().any(|other| other == hunk || is_among(hunk, other)));
    for hunk in &own {
        for other in all.iter().filter(|other| other.old.start <= hunk.old.end && hunk.old.start <= other.old.end) {
            let is_at_edge = [other.old.start, other.old.end].contains(&hunk.old.start);
            let fits = is_prose || (is_at_edge && other.new.iter().all(is_of_run));
            (hunk.old.is_empty() && fits && parent[other.old.clone()].iter().all(is_of_run)).then_some(())?;
        }
    }
    all.extend(own);
    all.sort_by_key(|hunk| (hunk.old.start, hunk.old.end));
    let (mut merged, mut at) = (Vec::new(), 0);
    for Hunk { old, new } in all {
        merged.extend(parent[at..old.start.max(at)].iter().chain(new));
        at = at.max(old.end);
    }
    merged.extend(&parent[at..]);
    Some(joined(&merged))
}

fn lines_of(text: &str) -> Option<Vec<&str>> {
    (!text.contains('\0')).then(|| text.split_inclusive('\n').collect())
}

fn tally(text: Option<&str>) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    text.unwrap_or_default().lines().for_each(|line| *counts.entry(line.trim_end()).or_default() += 1);
    counts
}

/// A last line that only gains or loses its line break counts as unchanged.
fn hunks<'a>(old: &[&str], new: &'a [&'a str]) -> Vec<Hunk<'a>> {
    let [from, to] =
        [old, new].map(|lines| Vec::from_iter(lines.iter().map(|line| line.trim_end_matches(['\r', '\n']))));
    let changes = similar::capture_diff_slices(Algorithm::Myers, &from, &to);
    let (mut hunks, mut old_at, mut new_at) = (Vec::new(), 0, 0);
    let same = changes.iter().filter(|op| op.tag() == DiffTag::Equal).map(|op| (op.old_range(), op.new_range()));
    for (in_old, in_new) in same.chain([(old.len()..old.len(), new.len()..new.len())]) {
        if (old_at, new_at) != (in_old.start, in_new.start) {
            hunks.push(Hunk { old: old_at..in_old.start, new: &new[new_at..in_new.start] });
        }
        (old_at, new_at) = (in_old.end, in_new.end);
    }
    hunks
}

fn joined(lines: &[&str]) -> String {
    let line_break = if lines.iter().any(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    lines.iter().fold(String::new(), |text, line| {
        let gap = if text.is_empty() || text.ends_with('\n') { "" } else { line_break };
        text + gap + line
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each version is its lines, one letter each: before the run, the parent, the commit, the target.
    fn merged(path: &str, versions: &str) -> Option<String> {
        let texts: Vec<String> = versions.split(' ').map(|it| it.chars().flat_map(|c| [c, '\n']).collect()).collect();
        let [before_run, parent, commit, target] = [0, 1, 2, 3].map(|at| Some(&*texts[at]).filter(|it| *it != "-\n"));
        merge(Versions { path, before_run, after_run: commit, parent, commit, target }).map(|it| it.replace('\n', ""))
    }

    #[test]
    fn only_additions_beside_additions_are_merged() {
        for (versions, in_code, in_prose) in [
            ("hz haz habz hz", Some("hbz"), Some("hbz")),
            ("hz haz hbaz hz", Some("hbz"), Some("hbz")),
            ("h hab habc ha", Some("hac"), Some("hac")),
            ("hz hz haz habcz", Some("habcz"), Some("habcz")),
            ("hz haz habz habcz", Some("habcz"), Some("habcz")),
            ("hz hacz habcz hz", None, Some("hbz")),
            ("hz hz hbz hmz", None, Some("hmbz")),
            ("- a ab -", None, Some("b")),
            ("hz haz hbz hz", None, None),
            ("hz hz hbz mz", None, None),
            ("hz hz hbz -", None, None),
        ] {
            assert_eq!(merged("list.rs", versions).as_deref(), in_code, "{versions}");
            assert_eq!(merged("CHANGELOG.md", versions).as_deref(), in_prose, "{versions}");
        }
    }

    #[test]
    fn line_breaks_are_kept_and_none_goes_missing() {
        let (before, parent, commit) = (Some("g\r\nh"), Some("g\r\nh\r\na"), Some("g\r\nh\r\na\r\nb"));
        let versions = Versions { path: "x", before_run: before, after_run: commit, parent, commit, target: before };
        assert_eq!(merge(versions).as_deref(), Some("g\r\nh\r\nb"));
    }
}
