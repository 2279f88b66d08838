//! A stream of one JSON object a line, read in bounded memory.

use serde::de::DeserializeOwned;

use super::output::Stream;

/// From here on, the strings of a line are cut short, so that a huge event is still understood and answered.
const LONG_LINE: usize = 2 * 1024 * 1024;
const SHORT_STRING: usize = 256;
/// A line that is this long even so is dropped.
const LONGEST_LINE: usize = 2 * LONG_LINE;

#[derive(Default)]
pub(crate) struct JsonLines {
    line: Vec<u8>,
    /// Set inside a string.
    string: Option<Text>,
}

#[derive(Default)]
struct Text {
    length: usize,
    escape: Escape,
    is_cut: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Escape {
    #[default]
    None,
    Begun,
    DigitsLeft(u8),
}

impl JsonLines {
    /// The events that these bytes complete on standard output. Other lines, and words before an event, are passed over.
    pub(crate) fn events<T: DeserializeOwned>(&mut self, stream: Stream, bytes: &[u8]) -> Vec<T> {
        let mut events = Vec::new();
        for &byte in bytes.iter().filter(|_| stream == Stream::Out) {
            match byte {
                b'\n' => events.extend(serde_json::from_slice(&std::mem::take(self).line).ok()),
                _ if (self.line.is_empty() && byte != b'{') || self.line.len() > LONGEST_LINE => {}
                _ => self.push(byte),
            }
        }
        events
    }

    fn push(&mut self, byte: u8) {
        let Some(text) = &mut self.string else {
            self.string = (byte == b'"').then(Text::default);
            return self.line.push(byte);
        };
        if text.escape == Escape::None && byte == b'"' {
            self.string = None;
            return self.line.push(byte);
        }
        let is_due = self.line.len() > LONG_LINE && text.length > SHORT_STRING && text.escape == Escape::None;
        text.is_cut = text.is_cut || (is_due && begins_character(&self.line, byte));
        text.escape = match (text.escape, byte) {
            (Escape::None, b'\\') => Escape::Begun,
            (Escape::Begun, b'u') => Escape::DigitsLeft(4),
            (Escape::DigitsLeft(left @ 2..), _) => Escape::DigitsLeft(left - 1),
            _ => Escape::None,
        };
        if !text.is_cut {
            text.length += 1;
            self.line.push(byte);
        }
    }
}

/// Whether `byte` goes on neither with a character of UTF-8 nor with a pair of escapes.
fn begins_character(before: &[u8], byte: u8) -> bool {
    let is_half = matches!(before, [.., b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', _, _]);
    byte & 0xC0 != 0x80 && !is_half
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn a_huge_string_is_cut_between_characters_and_the_rest_of_its_event_is_kept() {
        for (unit, shift) in
            ["x", "é€", r#"\"\\"#, r"\ud83d\ude00"].into_iter().flat_map(|it| [0, 1, 7].map(|n| (it, n)))
        {
            let text = "-".repeat(shift) + &unit.repeat(3 * LONG_LINE / unit.len());
            let line = format!("warming up {{\"text\": \"{text}\", \"id\": 7}}\r\nnoise\n");
            let mut lines = JsonLines::default();
            let events: Vec<Value> =
                line.as_bytes().chunks(9999).flat_map(|it| lines.events(Stream::Out, it)).collect();
            assert_eq!(events.iter().map(|event| &event["id"]).collect::<Vec<_>>(), [7], "{unit} {shift}");
        }
    }
}
