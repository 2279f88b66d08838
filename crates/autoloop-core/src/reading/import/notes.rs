//! Notes in a scratchpad that are marked for the night.

use std::sync::LazyLock;

use regex::Regex;

use crate::data::text::pattern;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)[(\[*]*\b(?:todo[ :(-]*(?:overnight|tonight)|queued? (?:this )?for (?:tonight|overnight))\b[)\]*]*:?")
});
static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:[-*+]|[0-9]+[.)])\s+(?:\[([ xX])\]\s*)?"));

/// The lines that carry a marker such as "TODO overnight" or "queue for tonight", without it.
/// A marker alone on its line stands for the list below it. Ticked lines are left out.
pub fn overnight_notes(scratchpad: &str) -> Vec<String> {
    let (mut notes, mut in_list) = (Vec::<String>::new(), false);
    for line in scratchpad.split(['\r', '\n']).filter(|line| !line.trim().is_empty()) {
        let bullet = BULLET.captures(line);
        let words = MARKER.replace(&line[bullet.as_ref().map_or(0, |parts| parts[0].len())..], " ");
        let note =
            crate::data::text::one_line(words.trim_matches(|c: char| c.is_whitespace() || "#:-–—,*".contains(c)), 1000);
        let is_marked = MARKER.is_match(line);
        in_list = (is_marked && note.is_empty()) || (in_list && bullet.is_some());
        let is_ticked = bullet.and_then(|parts| parts.get(1)).is_some_and(|mark| mark.as_str() != " ");
        if (is_marked || in_list) && !is_ticked && !note.is_empty() {
            notes.push(note);
        }
    }
    notes
}
