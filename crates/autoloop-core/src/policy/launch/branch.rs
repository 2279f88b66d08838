//! Naming the run branch.

use jiff::civil::Date;

use super::error::{LaunchError, Result};
use crate::data::state::{Item, State};
use crate::data::text;

const TOPIC_CHARS: usize = 40;

/// `autonomous/<date>-<topic>`, valid whatever the topic, and numbered on while `is_taken`.
pub fn branch_name(date: Date, topic: &str, mut is_taken: impl FnMut(&str) -> bool) -> String {
    let first = format!("autonomous/{date}{}", slug(topic));
    let later = (2..u32::MAX).map(|number| format!("{first}-{number}"));
    std::iter::once(first.clone()).chain(later).find(|name| !is_taken(name)).unwrap_or(first)
}

/// The branch for one item's own pull request: `prefix` and its id, with a number where two ids look alike.
pub fn branch_of_item(prefix: &str, state: &State, item: &Item) -> String {
    let own = slug(item.id.as_str());
    let alike =
        state.queue.iter().take_while(|other| other.id != item.id).filter(|other| slug(other.id.as_str()) == own);
    match alike.count() {
        0 => format!("{prefix}{own}"),
        earlier => format!("{prefix}{own}--{}", earlier + 1),
    }
}

/// Refuses a `--topic` that would be ignored, because the branch has another name already.
pub(super) fn check_topic(state: &State, topic: Option<&String>) -> Result<()> {
    if state.branch.is_empty() || topic.is_none_or(|topic| state.branch.contains(&slug(topic))) {
        return Ok(());
    }
    Err(LaunchError::Usage(format!("this work has its branch already, {}; leave out --topic", state.branch)))
}

/// The topic's first words, each after a dash.
fn slug(topic: &str) -> String {
    let first_line = topic.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let ascii = deunicode::deunicode(&text::one_line(first_line, 200)).to_lowercase().replace('\'', "");
    let mut slug = String::new();
    for word in ascii.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if !slug.is_empty() && slug.len() + 1 + word.len() > TOPIC_CHARS + 1 {
            break;
        }
        slug = format!("{slug}-{}", &word[..word.len().min(TOPIC_CHARS)]);
    }
    if slug.is_empty() { "-run".to_owned() } else { slug }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_readable_and_never_reused() {
        let name = |topic| branch_name(jiff::civil::date(2030, 1, 2), topic, |name| name.ends_with("taken"));
        assert_eq!(name("Add CSV export"), "autonomous/2030-01-02-add-csv-export");
        assert_eq!(name("Größe: ../@{x}.lock"), "autonomous/2030-01-02-grosse-x-lock");
        assert_eq!(name("?!"), "autonomous/2030-01-02-run");
        assert_eq!(name("taken"), "autonomous/2030-01-02-taken-2");
    }
}
