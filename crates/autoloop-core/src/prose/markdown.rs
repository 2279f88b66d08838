//! Putting other people's text into Markdown so that it stays text.

use crate::data::text;

/// One line that renders as it reads. `code spans` are kept, since nothing acts inside them.
pub(crate) fn inline(source: &str) -> String {
    let line = text::one_line(source, 5000);
    let has_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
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
            '_' => !(is_word(at.checked_sub(1)) && is_word(Some(at + 1))),
            '#' | '-' | '+' | '>' => at == 0,
            '.' | ')' => at > 0 && chars[..at].iter().all(char::is_ascii_digit) && chars.get(at + 1) == Some(&' '),
            '&' => chars.get(at + 1).is_some_and(|next| next.is_alphabetic() || *next == '#'),
            _ => "\\`*[<~".contains(c),
        };
        if acts {
            out.push('\\');
        }
        out.push(c);
    }
    out
}

/// The words of a line that [`inline`] made.
pub(crate) fn unescaped(line: &str) -> String {
    let (mut chars, mut out, mut in_span) = (line.chars(), String::new(), false);
    while let Some(c) = chars.next() {
        in_span ^= c == '`';
        out.extend(if c == '\\' && !in_span { chars.next() } else { Some(c) });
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
        assert_eq!(inline("# <img src=x> ![a](b)\n*c*"), r"\# \<img src=x> !\[a](b) \*c\*");
        assert_eq!(inline("run `a <b` on my_file && _x_"), r"run `a <b` on my_file && \_x\_");
        assert_eq!(inline("odd ` <b>"), r"odd \` \<b>");
        assert_eq!(block("```\n# out", ""), "````text\n```\n# out\n````\n");
    }
}
