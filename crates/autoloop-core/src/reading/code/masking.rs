//! Telling a file's code from its comments and strings, in one pass.
//!
//! The grammars of editors would know more, but they are slow, and one can loop for ever on code that it does not expect.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::language::Language;
use crate::data::text::pattern;

/// What stands for each byte of a string in the masked text.
pub(super) const STRING: char = '"';
const COMMENT: char = ' ';

// A comment or a string of many lines also ends with the file, so that the rest is not searched again.
const SLASH_COMMENTS: &str = r"//.*|/\*(?s:.*?)(?:\*/|\z)";
const DOUBLE_QUOTED: &str = r#""(?:[^"\\\n]|\\\r?(?s:.))*""#;
const SINGLE_QUOTED: &str = r"'(?:[^'\\\n]|\\\r?(?s:.))*'";
const TRIPLE_QUOTED: &str = r#""""(?:[^\\]|\\(?s:.))*?(?:"""|\z)|'''(?:[^\\]|\\(?s:.))*?(?:'''|\z)"#;
/// A lifetime in Rust, or a separator of digits in C++, has no second quote so soon.
const CHARACTER: &str = r"b?'(?:[^'\\\n]|\\.[^'\n]*)'";
/// It is a division, unless it stands where a value could.
const REGULAR_EXPRESSION: &str = r"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/";

/// What finds the next comment or string, or the opening of one whose end takes counting.
fn openings(language: Language) -> &'static Regex {
    macro_rules! any_of {
        ($($token:expr),+) => {{
            static FOUND: LazyLock<Regex> = LazyLock::new(|| pattern(&[$($token),+].join("|")));
            &FOUND
        }};
    }
    match language {
        Language::Rust => {
            any_of!(r"//.*|/\*", r##"(?-u:\b)[bc]?r#*""##, r#"b?"(?:[^"\\]|\\(?s:.))*(?:"|\z)"#, CHARACTER)
        }
        Language::Python => any_of!("#.*", TRIPLE_QUOTED, DOUBLE_QUOTED, SINGLE_QUOTED),
        Language::JavaScript => any_of!(SLASH_COMMENTS, "`", DOUBLE_QUOTED, SINGLE_QUOTED, REGULAR_EXPRESSION),
        Language::Go => any_of!(SLASH_COMMENTS, r"`[^`]*(?:`|\z)", DOUBLE_QUOTED, CHARACTER),
        Language::Java => any_of!(SLASH_COMMENTS, TRIPLE_QUOTED, DOUBLE_QUOTED, SINGLE_QUOTED),
        Language::CSharp => {
            any_of!(SLASH_COMMENTS, TRIPLE_QUOTED, r#"@\$?"(?:[^"]|"")*(?:"|\z)"#, DOUBLE_QUOTED, CHARACTER)
        }
        Language::C => any_of!(SLASH_COMMENTS, r#"R"\w*\((?s:.*?)(?:\)\w*"|\z)"#, DOUBLE_QUOTED, CHARACTER),
        Language::Ruby => any_of!(
            r"#.*|(?m:^=begin)(?s:.*?)(?:\n=end|\z)",
            r#"\$["'/]|<<[~-]?["']?[A-Z_][A-Z0-9_]+["']?"#,
            // Ruby has many more ways to quote, so a stray quote must not spoil the lines after it.
            r#""(?:#\{[^}\n]*\}|[^"\\\n]|\\.)*""#,
            SINGLE_QUOTED,
            r"%[qQwWiIr](?:\([^)]*(?:\)|\z)|\[[^\]]*(?:\]|\z)|\{[^}]*(?:\}|\z))",
            REGULAR_EXPRESSION
        ),
    }
}

/// The same bytes, with spaces for comments and [`STRING`] for strings. Line breaks stay.
pub(super) fn masked(language: Language, text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    while let Some(found) = openings(language).find_at(text, masked.len()) {
        masked.push_str(&text[masked.len()..found.start()]);
        match part_at(language, text, found.range(), &masked) {
            Some((end, mask)) => {
                let part = &text[found.start()..end];
                let code = if mask == STRING { code_in(language, part, &masked) } else { Vec::new() };
                push_masked(&mut masked, language, part, mask, &code);
            }
            // Ruby's `$"` is a variable, and anything else here is the sign of a division.
            None if found.as_str().starts_with('$') => masked.push_str("$_"),
            None => masked.push('/'),
        }
    }
    masked.push_str(&text[masked.len()..]);
    masked
}

fn push_masked(all: &mut String, language: Language, part: &str, mask: char, code: &[Range<usize>]) {
    let hidden = |text: &str| text.bytes().map(|byte| if byte == b'\n' { '\n' } else { mask }).collect::<String>();
    let mut done = 0;
    for place in code {
        all.push_str(&hidden(&part[done..place.start]));
        all.push_str(&masked(language, &part[place.clone()]));
        done = place.end;
    }
    all.push_str(&hidden(&part[done..]));
}

/// The places in a template or an f-string where a value is filled in. None holds a further one.
fn code_in(language: Language, string: &str, before: &str) -> Vec<Range<usize>> {
    static IN_TEMPLATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\.|(\$\{[^{}`\n]*\})"));
    static IN_F_STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{|(\{[^{}\n]*\})"));
    let places = match language {
        Language::JavaScript if string.starts_with('`') => &IN_TEMPLATE,
        Language::Python if before.ends_with('f') || before.ends_with("fr") => &IN_F_STRING,
        _ => return Vec::new(),
    };
    places.captures_iter(string).filter_map(|found| Some(found.get(1)?.range())).collect()
}

/// Where the comment or string ends that was found at `found`, and its mask. `before` is the masked text up to it.
fn part_at(language: Language, text: &str, found: Range<usize>, before: &str) -> Option<(usize, char)> {
    let (token, rest) = (&text[found.clone()], &text[found.end..]);
    let through = |closing: &str| rest.find(closing).map_or(text.len(), |at| found.end + at + closing.len());
    if language == Language::Rust && token == "/*" {
        return Some((found.end + nested_comment(rest), COMMENT));
    }
    if ["//", "/*", "#", "=begin"].iter().any(|opening| token.starts_with(opening)) {
        return Some((found.end, COMMENT));
    }
    if token.starts_with('$') || (token.starts_with('/') && !expects_a_value(before)) {
        return None;
    }
    Some(match language {
        Language::Rust if token.trim_start_matches(['b', 'c']).starts_with('r') => {
            (through(&format!("\"{}", "#".repeat(token.matches('#').count()))), STRING)
        }
        Language::JavaScript if token == "`" => (found.end + template(rest), STRING),
        Language::Ruby if token.starts_with("<<") => {
            let name = token.trim_matches(['<', '~', '-', '"', '\'']);
            (found.end + here_document(rest, name), STRING)
        }
        Language::Python if is_docstring(token, before) => (found.end, COMMENT),
        _ => (found.end, STRING),
    })
}

/// The end of the code so far. It looks back only a little way, so that a file of comments takes no longer than another.
fn last_code(before: &str) -> &str {
    before[before.floor_char_boundary(before.len().saturating_sub(400))..].trim_end()
}

fn expects_a_value(before: &str) -> bool {
    const KEYWORDS: [&str; 8] = ["return", "case", "typeof", "when", "if", "unless", "and", "or"];
    let code = last_code(before);
    let word = code.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    code.is_empty()
        || code.ends_with("=>")
        || code.ends_with(|c| "(,=:[!&|?{;~".contains(c))
        || KEYWORDS.contains(&word)
}

/// Whether a string of Python is a statement by itself.
fn is_docstring(token: &str, before: &str) -> bool {
    let is_triple = token.starts_with("\"\"\"") || token.starts_with("'''");
    let line = before[before.rfind('\n').map_or(0, |at| at + 1)..].trim_start();
    is_triple && ["", "r"].contains(&line) && !last_code(before).ends_with(|c| "([{,=+%\\".contains(c))
}

/// The length of the rest of a comment that may hold others.
fn nested_comment(rest: &str) -> usize {
    static MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"/\*|\*/"));
    let mut depth = 1;
    for mark in MARK.find_iter(rest) {
        depth += if mark.as_str() == "/*" { 1 } else { -1 };
        if depth == 0 {
            return mark.end();
        }
    }
    rest.len()
}

/// The length of the rest of a template, whose `${…}` may hold others.
fn template(rest: &str) -> usize {
    let (mut open, mut bytes) = (vec![b'`'], rest.bytes().enumerate().peekable());
    while let Some((at, byte)) = bytes.next() {
        match (open.last(), byte) {
            (_, b'\\') => _ = bytes.next(),
            (Some(b'`'), b'$') if bytes.next_if(|(_, next)| *next == b'{').is_some() => open.push(b'{'),
            (Some(b'`'), b'`') | (Some(b'{'), b'}') => _ = open.pop(),
            (Some(b'\'' | b'"'), b'\n') => _ = open.pop(),
            (Some(quote @ (b'\'' | b'"')), _) if *quote == byte => _ = open.pop(),
            (Some(b'{'), b'{' | b'`' | b'\'' | b'"') => open.push(byte),
            _ => {}
        }
        if open.is_empty() {
            return at + 1;
        }
    }
    rest.len()
}

/// The length of all up to the end of the line that holds only `name`.
fn here_document(rest: &str, name: &str) -> usize {
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        length += line.len();
        if line.trim() == name {
            break;
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::{Language, masked};

    /// The code alone, with `S` for each string.
    fn code(path: &str, text: &str) -> String {
        let masked = masked(Language::of(path).unwrap(), text);
        let strings = crate::data::text::pattern("\"[\"\n]*");
        strings.replace_all(&masked, "S").split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_language_has_its_own_comments_and_strings() {
        for (path, text, wanted) in [
            (
                "a.rs",
                "fn f<'a>(c: &'a u8) { g('\"', r#\"\" //\"#) /* a /* b */ c */ }",
                "fn f<'a>(c: &'a u8) { g(S, S) }",
            ),
            (
                "a.py",
                "def f():\n    \"\"\"It's so.\"\"\"\n    return g(\n'''#\n''', 'é\\'') # c",
                "def f(): return g( S, S)",
            ),
            ("a.ts", "f(a / b, c / d, /['\"/]/, `${g({ a: `}` })}//`) // c", "f(a / b, c / d, S, S)"),
            ("a.tsx", "<p>It's <b>{n}</b></p>; // c", "<p>It's <b>{n}</b></p>;"),
            ("a.js", "f(`a \\${c} ${d + 1}`)", "f(S${d + 1}S)"),
            ("b.js", "f(`${a ? '{' : \"`\"}`, 1)", "f(S, 1)"),
            ("b.rb", "a = <<~UTF8\n it's\nUTF8\nb", "a = Sb"),
            ("b.py", "f(f'{{a}} {b + 1}', '{c}')", "f(fS{b + 1}S, S)"),
            ("a.go", "f(`\\`, '\"', \"/*\") /* c */", "f(S, S, S)"),
            ("a.java", "f(\"\"\"\n\"//\n\"\"\", '\\'')", "f(S, S)"),
            ("a.cs", "f(@\"\\\"\"\\\", 1)", "f(S, 1)"),
            ("a.cpp", "f(1'000'000, R\"x(\")x\")", "f(1'000'000, S)"),
            ("a.rb", "f(\"#{g(\"#\")}\", $', %w[#]) # c\na = <<~SQL\n it's\nSQL\nb / 2", "f(S, $_, S) a = Sb / 2"),
        ] {
            assert_eq!(code(path, text), wanted);
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]
        #[test]
        fn any_text_keeps_its_length_and_its_lines(text in "(<<AB|[\"'`/*#\\\\${}()r@%w=é\r\n ]){0,80}") {
            for path in ["a.rs", "a.py", "a.js", "a.go", "a.java", "a.cs", "a.c", "a.rb"] {
                let lengths = |text: &str| text.split('\n').map(str::len).collect::<Vec<_>>();
                prop_assert_eq!(lengths(&masked(Language::of(path).unwrap(), &text)), lengths(&text));
            }
        }
    }
}
