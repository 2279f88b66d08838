//! Colour for a line of code. A hunk begins anywhere, so each line is read alone, and a grammar would gain little.

use std::sync::LazyLock;

use regex::Regex;

use crate::data::text::pattern;
use crate::reading::code::Language;

const KEYWORDS: &str = "as async await break case catch class const continue def default defer do elif else end enum except \
    export extends false False finally fn for from func function if impl import in interface let loop match mod module mut \
    new nil None null package private pub public raise return self static struct switch this throw trait true True try type \
    use var void while with yield";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token {
    Plain,
    Keyword,
    Literal,
    Comment,
}

/// The pieces of a line, which together are the line.
pub(super) fn pieces<'a>(path: &str, line: &'a str) -> Vec<(Token, &'a str)> {
    static TOKENS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let words = KEYWORDS.split_whitespace().collect::<Vec<_>>().join("|");
        let literal = r#""(?:\\.|[^"\\])*"|(?-u:\B)'(?:\\.|[^'\\])*'(?-u:\B)|(?-u:\b)[0-9][0-9a-fA-Fx_.]*"#;
        ["#.*", r"//.*|/\*.*?\*/"].map(|comment| pattern(&format!(r"{comment}|{literal}|(?-u:\b)(?:{words})(?-u:\b)")))
    });
    let has_hash_comments = [".sh", ".bash", ".toml", ".yml", ".yaml"].iter().any(|end| path.ends_with(end));
    let tokens = match Language::of(path).map(Language::line_comment).or(has_hash_comments.then_some("#")) {
        Some("#") => &TOKENS[0],
        Some(_) => &TOKENS[1],
        None => return vec![(Token::Plain, line)],
    };
    let (mut pieces, mut at) = (Vec::new(), 0);
    for found in tokens.find_iter(line) {
        let token = match found.as_str().chars().next() {
            Some('#' | '/') => Token::Comment,
            Some(first) if first.is_alphabetic() => Token::Keyword,
            _ => Token::Literal,
        };
        pieces.extend([(Token::Plain, &line[at..found.start()]), (token, found.as_str())]);
        at = found.end();
    }
    pieces.push((Token::Plain, &line[at..]));
    pieces
}

/// The pieces of a sentence, and whether each stood between backticks.
pub(super) fn spans(words: &str) -> Vec<(bool, &str)> {
    let is_paired = words.matches('`').count().is_multiple_of(2);
    if is_paired { [false, true].into_iter().cycle().zip(words.split('`')).collect() } else { vec![(false, words)] }
}
