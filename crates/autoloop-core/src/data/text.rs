//! Text from files, users and agents, made safe to show.

use std::borrow::Cow;

/// Decodes UTF-8, or whatever a byte-order mark names. The flag says that bytes were replaced.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, replaced) = encoding_rs::UTF_8.decode(bytes);
    (text, replaced)
}

/// Removes what a terminal would obey instead of print. Line breaks and tabs stay.
pub fn plain(text: &str) -> String {
    if !text.contains(is_command) {
        return text.to_owned();
    }
    // By line, so that an unfinished escape sequence cannot swallow the rest.
    let lines = text.split('\n').map(|line| strip_ansi_escapes::strip_str(line.replace('\t', "    ")));
    lines.collect::<Vec<_>>().join("\n").replace(is_command, "")
}

/// Writes out each character that [`plain`] would act on, as in `⟨U+001B⟩`. Nothing is removed, so no code can hide behind one.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_command(c) {
            shown += &format!("⟨U+{:04X}⟩", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

fn is_command(c: char) -> bool {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (c.is_control() && c != '\n' && c != '\t')
}

/// [`plain`] text on one line of at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let text = plain(&head(text.trim_start(), limit.saturating_mul(4)));
    head(&text.split_whitespace().collect::<Vec<_>>().join(" "), limit).into_owned()
}

/// At most `limit` characters from the start, with an ellipsis where it was cut.
pub(crate) fn head(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    let kept: String = text.chars().take(limit.saturating_sub(1)).collect();
    format!("{}…", kept.trim_end()).into()
}

/// At most `limit` characters of [`plain`] text from the end, in whole lines where it can.
pub(crate) fn tail(text: &str, limit: usize) -> String {
    let text = plain(text);
    let text = text.trim_end().trim_start_matches('\n');
    match text.char_indices().rev().nth(limit) {
        None => text.to_owned(),
        Some((at, _)) => {
            let cut = &text[at..];
            format!("…\n{}", cut.split_once('\n').map_or(cut, |(_, rest)| rest))
        }
    }
}

/// About `limit` characters of [`plain`] text: its start and its end.
pub(crate) fn ends(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return tail(text, limit);
    }
    format!("{}\n{}", plain(&head(text, limit / 2)), tail(text, limit / 2).trim_start_matches("…\n"))
}

/// The last `limit` lines.
pub fn last_lines(text: &str, limit: usize) -> String {
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(limit)..].join("\n")
}

/// `1 item`, `2 items`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first `limit` names, and how many more there are.
pub fn some_of<T: AsRef<str>>(names: &[T], limit: usize) -> String {
    let shown: Vec<_> = names.iter().take(limit).map(|name| one_line(name.as_ref(), 120)).collect();
    match names.len().saturating_sub(limit) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Compiles one of this crate's own patterns.
pub(crate) fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("built-in patterns are covered by tests")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_commands_are_removed() {
        assert_eq!(plain("\x1b[31mred\x1b[0m\x1b]0;title\x07\r\nnext\u{202e}"), "red\nnext");
        assert_eq!(plain("a\x1b]unfinished\nb"), "a\nb");
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(one_line("  日本語の\n課題です", 6), "日本語の…");
        assert_eq!(tail("één\ntwee\ndrie\n", 7), "…\ndrie");
    }
}
