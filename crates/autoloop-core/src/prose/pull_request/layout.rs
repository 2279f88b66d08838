//! Putting our parts of a text among the repository's template, and among what people have written since.

use crate::reading::files::{Files, Folder};

/// One part of the text.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) key: &'static str,
    /// Its heading, where the text has none that fits.
    pub(super) heading: &'static str,
    /// The starts of words by which a heading fits, best first.
    pub(super) signs: &'static str,
    pub(super) text: String,
}

/// The repository's template for pull requests, from wherever GitHub or GitLab would take it.
pub fn template(files: &dyn Files) -> Option<String> {
    let named = |folder: &str, names: &[&str]| {
        let found = files.list(folder).into_iter().find(|name| names.contains(&name.to_lowercase().as_str()))?;
        Some(Folder::open(files, folder).path_of(found.trim_end_matches('/')))
    };
    let one_file = ["pull_request_template.md", "pull_request_template.txt", "pull_request_template"];
    let only_one_in = |folder: &str| {
        let folder = named(folder, &["pull_request_template/"])?;
        <[_; 1]>::try_from(files.list(&folder)).ok().map(|[name]| format!("{folder}/{name}"))
    };
    let places = [".github", "", "docs"];
    let path = places.iter().find_map(|folder| named(folder, &one_file));
    let path = path.or_else(|| named(".gitlab/merge_request_templates", &["default.md"]));
    files.read(&path.or_else(|| places.into_iter().find_map(only_one_in))?)
}

/// `around` with each part between its two marks. What stands outside the marks of this `run` stays as it is.
pub(super) fn fill(around: &str, run: &str, parts: &[Part]) -> String {
    let mut lines: Vec<_> = around.trim_end().lines().map(str::to_owned).collect();
    for part in parts {
        let [opening, closing] = ["", "/"].map(|end| format!("<!-- {end}autoloop:{run}:{} -->", part.key));
        let place = |mark: &str| lines.iter().position(|line| line.trim_end() == mark);
        let marked = place(&opening).zip(place(&closing)).filter(|(start, end)| start < end);
        let own = [opening].into_iter().chain(part.text.lines().map(str::to_owned)).chain([closing]);
        match (marked, end_of_section(&lines, part.signs)) {
            (Some((start, end)), _) => drop(lines.splice(start..=end, own)),
            _ if part.text.is_empty() => {}
            (_, Some(end)) => drop(lines.splice(end..end, [String::new()].into_iter().chain(own))),
            _ => lines.extend([String::new(), format!("## {}", part.heading), String::new()].into_iter().chain(own)),
        }
    }
    lines.join("\n").trim_start_matches('\n').to_owned() + "\n"
}

/// The place after the last line under the heading that fits best.
fn end_of_section(lines: &[String], signs: &str) -> Option<usize> {
    let (mut in_comment, mut in_code) = (false, false);
    let is_heading = |(_, line): &(usize, &String)| {
        let is_hidden = in_comment || in_code;
        in_code ^= line.starts_with("```") && !in_comment;
        in_comment = if in_comment { !line.contains("-->") } else { line.starts_with("<!--") && !line.contains("-->") };
        !is_hidden && line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
    };
    let headings: Vec<_> = lines.iter().enumerate().filter(is_heading).collect();
    let has =
        |heading: &str, sign| heading.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|it| it.starts_with(sign));
    let nth = signs.split(' ').find_map(|sign| headings.iter().position(|(_, heading)| has(heading, sign)))?;
    let next = headings.get(nth + 1).map_or(lines.len(), |(at, _)| *at);
    lines[..next].iter().rposition(|line| !line.trim().is_empty()).map(|last| last + 1)
}
