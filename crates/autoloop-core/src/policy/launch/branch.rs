//! Naming the run branch.

use jiff::civil::Date;

use crate::data::text;

const TOPIC_CHARS: usize = 40;

/// `autonomous/<date>-<topic>`, valid whatever the topic, and numbered on while `is_taken`.
pub fn branch_name(date: Date, topic: &str, mut is_taken: impl FnMut(&str) -> bool) -> String {
    let ascii = deunicode::deunicode(&text::one_line(topic, 200)).to_lowercase().replace('\'', "");
    let mut slug = String::new();
    for word in ascii.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if !slug.is_empty() && slug.len() + 1 + word.len() > TOPIC_CHARS + 1 {
            break;
        }
        slug = format!("{slug}-{}", &word[..word.len().min(TOPIC_CHARS)]);
    }
    let first = format!("autonomous/{date}{}", if slug.is_empty() { "-run" } else { &slug });
    let later = (2..u32::MAX).map(|number| format!("{first}-{number}"));
    std::iter::once(first.clone()).chain(later).find(|name| !is_taken(name)).unwrap_or(first)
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
