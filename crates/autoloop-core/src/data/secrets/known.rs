//! Looking for a value that is known to be a credential, in text that may have been escaped or cut short.

use std::ops::Range;

/// A shorter value would be found by chance, unless what stands before it is known too.
pub(super) const SHORTEST: usize = 6;
/// From this length, a value counts even inside a longer word.
const LONG: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Known {
    /// What has to stand before it. It is empty for a value that counts anywhere.
    pub(super) lead: String,
    pub(super) value: String,
}

impl Known {
    /// Its first few characters, which no escaping changes.
    pub(super) fn opening(&self) -> &str {
        let text = if self.lead.is_empty() { &self.value } else { &self.lead };
        let mut chars = text.char_indices().enumerate();
        let end = chars.find(|(nth, (_, c))| *nth == SHORTEST || (*nth > 0 && !c.is_alphanumeric()));
        &text[..end.map_or(text.len(), |(_, (at, _))| at)]
    }

    /// The span of the value, if its opening at `start` is followed by the rest.
    pub(super) fn at(&self, text: &str, start: usize) -> Option<Range<usize>> {
        let value_start = follow(text, start, &self.lead).ok()?;
        match follow(text, value_start, &self.value) {
            Ok(end) => {
                let before = text[..start].trim_end_matches("\\n");
                let is_continued = text[end..].starts_with(char::is_alphanumeric)
                    || (self.lead.is_empty() && before.len() == start && before.ends_with(char::is_alphanumeric));
                (self.value.len() >= LONG || !is_continued).then_some(value_start..end)
            }
            Err(end) => {
                let is_cut = text[end..].starts_with('…') && end - value_start >= SHORTEST;
                is_cut.then(|| value_start..end + '…'.len_utf8())
            }
        }
    }
}

/// Where `wanted` ends in `text`, or else where the two part. JSON, Markdown and shells put backslashes before signs.
fn follow(text: &str, start: usize, wanted: &str) -> Result<usize, usize> {
    let mut rest = &text[start..];
    for c in wanted.chars() {
        let unescaped = if c.is_alphanumeric() { rest } else { rest.trim_start_matches('\\') };
        let after = match c {
            '\\' => Some(unescaped),
            '\n' => unescaped.strip_prefix('\n').or(rest.strip_prefix("\\n")),
            '\t' => unescaped.strip_prefix('\t').or(rest.strip_prefix("\\t")),
            '<' => unescaped.strip_prefix('<').or(unescaped.strip_prefix("&lt;")),
            _ => unescaped.strip_prefix(c),
        };
        rest = after.ok_or(text.len() - rest.len())?;
    }
    Ok(text.len() - rest.len())
}
