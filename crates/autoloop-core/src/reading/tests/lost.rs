//! Which tests a change has lost. One that it has only moved or renamed is not among them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use similar::TextDiff;

use crate::data::text;

/// Of more tests than this that vanish at once, the rest are not looked for in the files.
const MOST_TRACED: usize = 500;
const BODY_LINES: usize = 60;
const ALIKE: f32 = 0.7;

/// A file that the change edits, before and after.
pub(crate) type Versions<'a> = (&'a str, &'a str);

/// The tests that ran `before` and have no counterpart `after`. `files` are the changed files that hold tests.
pub(crate) fn lost<'a>(
    before: impl Iterator<Item = &'a str>,
    after: impl Iterator<Item = &'a str>,
    files: &[Versions<'_>],
) -> Vec<String> {
    let mut balance: BTreeMap<&str, isize> = BTreeMap::new();
    before.for_each(|name| *balance.entry(name).or_default() -= 1);
    after.for_each(|name| *balance.entry(name).or_default() += 1);
    let each = |sign: isize| {
        balance.iter().flat_map(move |(name, count)| std::iter::repeat_n(*name, (count * sign).max(0).unsigned_abs()))
    };
    let mut gained: BTreeMap<String, usize> = BTreeMap::new();
    each(1).for_each(|name| *gained.entry(own_name(name)).or_default() += 1);
    let mut missing: Vec<_> = each(-1).filter(|name| !take(&mut gained, &own_name(name))).collect();

    let mut traced: BTreeMap<String, Option<String>> = BTreeMap::new();
    missing.retain(|name| {
        let name = own_name(name);
        let is_traced = traced.len() < MOST_TRACED;
        let heir = traced.entry(name.clone()).or_insert_with(|| is_traced.then(|| heir(&name, &gained, files))?);
        !heir.as_ref().is_some_and(|heir| take(&mut gained, heir))
    });
    missing.into_iter().map(str::to_owned).collect()
}

fn take(gained: &mut BTreeMap<String, usize>, name: &str) -> bool {
    gained.get_mut(name).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

/// A test's name without its file, its suite and its parameters, and without what differs from run to run.
fn own_name(name: &str) -> String {
    static PASSING: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(
            r"[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|0x[[:xdigit:]]+|[[:xdigit:]]{16,}|\d{5,}",
        )
    });
    static PARAMETERS: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^(\S+?)[\[(].*[\])]$|^((?:Test|Fuzz)\w*)/"));
    let name = PARAMETERS.captures(name).and_then(|parts| parts.get(1).or(parts.get(2))).map_or(name, |it| it.as_str());
    let name = [" > ", ".rs - ", "::"].iter().fold(name, |name, mark| name.rsplit(mark).next().unwrap_or(name));
    let name = if name.contains(' ') { name } else { name.rsplit(['.', '#']).next().unwrap_or(name) };
    PASSING.replace_all(name, "").into_owned()
}

/// The new test that `name` has become.
fn heir(name: &str, gained: &BTreeMap<String, usize>, files: &[Versions<'_>]) -> Option<String> {
    let (old, new) = (|| files.iter().map(|(old, _)| *old), || files.iter().map(|(_, new)| *new));
    let candidates = gained.iter().filter(|(_, count)| **count > 0).map(|(heir, _)| heir).take(MOST_TRACED);
    let Some(body) = old().find_map(|file| body(file, name)) else {
        // Its name is made up as the tests run, so only the names can be compared.
        let is_made_up = |name: &str| !old().chain(new()).any(|file| mentions(file, name).next().is_some());
        let same = candidates.clone().find(|heir| differ_in_a_value(name, heir) && is_made_up(heir));
        if same.is_some() && is_made_up(name) {
            return same.cloned();
        }
        let has_edits = files.iter().any(|(old, new)| old.lines().any(|line| !new.contains(line)));
        return closest(candidates.filter(|_| has_edits).map(|heir| (TextDiff::from_chars(name, heir).ratio(), heir)));
    };
    // A test that is still written down and does not run has been switched off.
    if new().map(|file| mentions(file, name).count()).sum::<usize>()
        >= old().map(|file| mentions(file, name).count()).sum()
    {
        return None;
    }
    closest(candidates.filter_map(|heir| {
        let other = new().find_map(|file| self::body(file, heir))?;
        Some((TextDiff::from_slices(&words(&body), &words(&other)).ratio(), heir))
    }))
}

/// Whether two names are one title with another value in it, such as an id, a port, a time or a temporary folder.
fn differ_in_a_value(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| Vec::from_iter(name.split(' ')));
    let pairs = || one.iter().zip(&other);
    let is_value = |word: &str| word.contains(|c: char| c.is_ascii_digit() || c == '/' || c == '\\');
    // A random word may happen to have no digit, and a date has the names of its day and its month.
    let may_vary = |a: &str, b: &str| a.len() == b.len() || (is_value(a) && is_value(b));
    let differing = || pairs().filter(|(a, b)| a != b);
    one.len() == other.len()
        && (one.len() == 1 || pairs().any(|(a, b)| a == b))
        && differing().all(|(a, b)| may_vary(a, b))
        && differing().any(|(a, b)| is_value(a) || is_value(b))
}

fn closest<'a>(scored: impl Iterator<Item = (f32, &'a String)>) -> Option<String> {
    scored.filter(|(score, _)| *score >= ALIKE).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, heir)| heir.clone())
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect()
}

/// Where `name` stands in a file as a whole.
fn mentions<'a>(file: &'a str, name: &'a str) -> impl Iterator<Item = usize> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let places = file.match_indices(name).map(|(at, _)| at).filter(|_| !name.is_empty());
    places.filter(move |at| !file[..*at].ends_with(is_word) && !file[at + name.len()..].starts_with(is_word))
}

/// What follows the name on the line that defines a test, and the lines that are indented under it.
fn body(file: &str, name: &str) -> Option<String> {
    let is_definition = |at: &usize| {
        let (before, after) = (&file[..*at], &file[at + name.len()..]);
        after.starts_with(['(', '"', '\'', '`']) || before.ends_with("def ")
    };
    let at = mentions(file, name).find(is_definition)?;
    let indent = |line: &str| line.len() - line.trim_start().len();
    let depth = indent(&file[file[..at].rfind('\n').map_or(0, |end| end + 1)..]);
    let mut lines = file[at + name.len()..].lines();
    let first = lines.next();
    let rest = lines.filter(|line| !line.trim().is_empty()).take_while(|line| indent(line) > depth);
    Some(first.into_iter().chain(rest.take(BODY_LINES)).collect::<Vec<_>>().join("\n"))
}

#[cfg(test)]
mod tests {
    use super::lost;

    #[test]
    fn a_name_that_differs_from_run_to_run_is_the_same_test() {
        for (before, after) in [
            ("finds 3f2b8c1e-9d4a-4e7b-a1c2-0b9e8d7c6f5a", "finds a07c55d2-1b3e-4f60-8c9d-e2f1a0b3c4d5"),
            ("listens on 4312", "listens on 871"),
            ("writes to /tmp/app-XkQzPw", "writes to /tmp/app-bRtYuI"),
            ("keeps k3j9x0qa", "keeps zzpqrwmn"),
            ("at Thu Dec 31 2026 23:59:58", "at Fri Jan 01 2027 00:00:03"),
        ] {
            assert!(lost([before].into_iter(), [after].into_iter(), &[]).is_empty(), "{before}");
            assert_eq!(lost([before, before].into_iter(), [after].into_iter(), &[]).len(), 1, "{before}");
        }
    }

    #[test]
    fn another_test_does_not_pass_for_it() {
        assert_eq!(lost(["adds numbers"].into_iter(), ["adds strings"].into_iter(), &[]), ["adds numbers"]);
        let added = [("", "it('reads v2', () => {})")];
        assert_eq!(lost(["reads v1"].into_iter(), ["reads v2"].into_iter(), &added), ["reads v1"]);
    }
}
