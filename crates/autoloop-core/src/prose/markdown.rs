//! Putting other people's text into Markdown so that it stays text.

use crate::data::text;

/// One line that renders as it reads. `Code spans` are kept, since nothing acts inside them.
pub(crate) fn inline(source: &str) -> String {
    let line = text::one_line(source, 5000);
    let has_spans = has_sound_spans(&line);
    let chars: Vec<char> = line.chars().collect();
    let mut out = String::with_capacity(line.len());
    let mut in_span = false;
    for (at, &c) in chars.iter().enumerate() {
        let is_word = |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric());
        let acts = match c {
            '`' if has_spans => {
                in_span = !in_span;
                false
            }
            _ if in_span => false,
            // An address before it would take a backslash for its own last character.
            '<' => {
                out.push_str("&lt;");
                continue;
            }
            '_' => !(is_word(at.checked_sub(1)) && is_word(Some(at + 1))),
            '.' | ')' => at > 0 && chars[..at].iter().all(char::is_ascii_digit) && chars.get(at + 1) == Some(&' '),
            '&' => chars.get(at + 1).is_some_and(|next| next.is_alphabetic() || *next == '#'),
            // No line may begin a block. Without a row of dashes there is no table, whose cells would cut a span in two.
            '#' | '-' | '+' | '>' | '=' | ':' | '|' => at == 0,
            _ => "\\`*[~".contains(c),
        };
        if acts {
            out.push('\\');
        }
        out.push(c);
    }
    out
}

/// Whether every parser pairs the backticks as we do. Each span has to begin a word, or an address could swallow its start.
fn has_sound_spans(line: &str) -> bool {
    let pieces: Vec<_> = line.split('`').collect();
    let begins_word = |before: &str| before.trim_end_matches(['(', '"', '\'']).ends_with(' ');
    let first = format!(" {}", pieces[0]);
    let before_spans = pieces[..pieces.len() - 1].iter().copied().step_by(2).skip(1);
    let mut before_spans = before_spans.chain((pieces.len() > 1).then_some(first.as_str()));
    !pieces.len().is_multiple_of(2) && !line.contains("``") && before_spans.all(begins_word)
}

/// The words of a line that [`inline`] made.
pub(crate) fn unescaped(line: &str) -> String {
    let (mut rest, mut out, mut in_span) = (line.chars(), String::new(), false);
    while let Some(c) = rest.next() {
        in_span ^= c == '`';
        match (c, rest.as_str().strip_prefix("lt;")) {
            ('\\', _) if !in_span => out.extend(rest.next()),
            ('&', Some(after)) if !in_span => {
                out.push('<');
                rest = after.chars();
            }
            _ => out.push(c),
        }
    }
    out
}

/// A fenced block that its content cannot close, with each line indented by `margin`.
pub(crate) fn block(content: &str, margin: &str) -> String {
    let content = text::plain(content);
    let longest = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let lines = [format!("{fence}text")].into_iter().chain(content.lines().map(str::to_owned)).chain([fence.clone()]);
    lines.map(|line| format!("{}\n", format!("{margin}{line}").trim_end())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_disarmed() {
        assert_eq!(inline("# <img src=x> ![a](b)\n*c*"), r"\# &lt;img src=x> !\[a](b) \*c\*");
        assert_eq!(inline("run `a <b` on my_file && _x_"), r"run `a <b` on my_file && \_x\_");
        assert_eq!(inline("odd ` <b>"), r"odd \` &lt;b>");
        assert_eq!(unescaped(&inline("a < `b &lt; c` &lt;")), "a < `b &lt; c` &lt;");
        assert_eq!(block("```\n# out", ""), "````text\n```\n# out\n````\n");
    }
}
