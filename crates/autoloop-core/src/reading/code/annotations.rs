//! Annotations and declarations of types, which do not run.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::source::Source;
use crate::data::text::pattern;

const LONGEST_TYPE: usize = 3000;

struct Patterns {
    python_header: Regex,
    python_variable: Regex,
    declaration: Regex,
    script_header: Regex,
    script_variable: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| Patterns {
    python_header: pattern(r"(?m)^[ \t]*(?:async )?def \w+(?:\[[^()]*\])?\("),
    python_variable: pattern(r"(?m)^[ \t]*([\w.]+): *\S"),
    declaration: pattern(r"(?m)^[ \t]*(?:export )?(?:declare )?(?:interface \w|type \w[^=\n]*=|import type )"),
    script_header: pattern(r"(?m)(?:\bfunction\b[^(\n]*|= *(?:async )?|^[ \t]*(?:\w+ )*\w+(?:<[^(\n]*>)?)\("),
    script_variable: pattern(r"\b(?:const|let|var|readonly|private|public|protected) \w+(\??:)"),
});

/// Has them count as comments.
pub(super) fn blank(path: &str, source: &mut Source<'_>) {
    let code = &source.masked;
    let places = match path.rsplit('.').next() {
        Some("py") => python(code),
        Some("ts" | "tsx" | "mts" | "cts") => typescript(code),
        _ => Vec::new(),
    };
    places.into_iter().for_each(|place| source.blank(place));
}

fn python(code: &str) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    for header in PATTERNS.python_header.find_iter(code) {
        let close = parameters(code, header.end(), "", &mut places);
        places.extend(close.and_then(|close| Some(close + 1..until(code, close + 1, ":", "")?)));
    }
    let (mut depth, mut counted) = (0, 0);
    for name in PATTERNS.python_variable.captures_iter(code).filter_map(|found| found.get(1)) {
        let between = &code[std::mem::replace(&mut counted, name.start())..name.start()];
        depth += between.chars().map(|c| i32::from("([{".contains(c)) - i32::from(")]}".contains(c))).sum::<i32>();
        // Inside brackets it is an entry of a dictionary.
        if depth == 0 && !["else", "try", "finally", "except", "lambda"].contains(&name.as_str()) {
            places.extend(until(code, name.end(), "=\n", "").map(|end| name.end()..end));
        }
    }
    places
}

fn typescript(code: &str) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    for start in PATTERNS.declaration.find_iter(code) {
        let mut end = until(code, start.end(), "\n", "<>");
        // A union goes on in lines that begin with a bar.
        while let Some(at) = end.filter(|at| code[*at..].trim_start().starts_with(['|', '&', '?', ':'])) {
            end = until(code, at + 1, "\n", "<>");
        }
        places.extend(end.map(|end| start.start()..end));
    }
    for header in PATTERNS.script_header.find_iter(code) {
        let mut own = Vec::new();
        let Some(close) = parameters(code, header.end(), "<>", &mut own) else { continue };
        let rest = code[close + 1..].trim_start();
        let is_statement =
            ["if", "while", "switch", "for", "return"].iter().any(|it| header.as_str().trim().starts_with(it));
        if is_statement || !rest.starts_with([':', '{', '=']) {
            continue;
        }
        places.extend(own);
        if rest.starts_with(':') {
            places.extend(until(code, close + 1, "{=;\n", "<>").map(|end| close + 1..end));
        }
    }
    for colon in PATTERNS.script_variable.captures_iter(code).filter_map(|found| found.get(1)) {
        places.extend(until(code, colon.end(), "=;,)\n", "<>").map(|end| colon.start()..end));
    }
    places
}

/// Adds the types of the parameters that begin at `from`, and gives where their bracket closes.
fn parameters(code: &str, mut from: usize, angles: &str, places: &mut Vec<Range<usize>>) -> Option<usize> {
    loop {
        let mut at = until(code, from, ":=,)", angles)?;
        if code[at..].starts_with(':') {
            let start = at - usize::from(code[..at].ends_with('?'));
            at = until(code, at, "=,)", angles)?;
            places.push(start..at);
        }
        at = until(code, at, ",)", "")?;
        if code[at..].starts_with(')') {
            return Some(at);
        }
        from = at + 1;
    }
}

/// The first of `ends` from `from` on that is in no bracket. `angles` are further brackets.
fn until(code: &str, from: usize, ends: &str, angles: &str) -> Option<usize> {
    let (mut depth, mut last) = (0, ' ');
    for (at, c) in code[from..].char_indices().take(LONGEST_TYPE) {
        if depth <= 0 && ends.contains(c) {
            return Some(from + at);
        }
        let is_angle = angles.contains(c) && last != '=';
        depth += i32::from("([{".contains(c) || (is_angle && c == '<'));
        depth -= i32::from(")]}".contains(c) || (is_angle && c == '>'));
        last = c;
    }
    None
}
