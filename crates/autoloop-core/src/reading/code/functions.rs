//! The named functions of a source file.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::language::Language;
use super::source::Source;
use crate::data::text::pattern;

/// No header is longer, so a file that is full of open brackets is not read again from each.
const LONGEST_HEADER: usize = 3000;
const NO_NAMES: &str = "if for while switch catch return function using lock foreach synchronized sizeof try with when";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// From its header to its end.
    pub(crate) lines: RangeInclusive<usize>,
    /// The first line that runs only when it is called. That may lie beyond its end.
    pub(crate) body: usize,
    pub(super) entry: Entry,
}

/// The byte at which code can be put that runs first when the function is called.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Entry {
    /// A statement can stand there.
    Statement(usize),
    /// A line begins there, and another can go before it.
    Line(usize),
    /// The function is one expression, which begins there.
    Expression(usize),
}

struct Headers {
    python: Regex,
    ruby: Regex,
    rust: Regex,
    go: Regex,
    assigned: Regex,
    called: Regex,
    /// What may stand between the parameters and the body.
    trailer: Regex,
    abstract_mark: Regex,
}

static HEADERS: LazyLock<Headers> = LazyLock::new(|| Headers {
    python: pattern(r"(?m)^[ \t]*(?:async )?def (\w+)"),
    ruby: pattern(r"(?m)^[ \t]*def (?:self\.)?([\w?!=]+)"),
    rust: pattern(r"\bfn (\w+)"),
    go: pattern(r"(?m)^func (?:\([^)]*\) ?)?(\w+)"),
    assigned: pattern(
        r"([\w$]+) *[:=]\s*(?:async )?(?:function\*? ?\([^()]*\)|(?:\([^()]*\)(?::[^=;{}\n]+)?|[\w$]+) *=>)\s*",
    ),
    called: pattern(r"(\.|\bnew |\b)([\w$]+)(?:<[^()\n]*>)? ?\("),
    trailer: pattern(r"^(?:\s*:[^=;{}()]+|[\w\s,.]*)\{"),
    abstract_mark: pattern(r"@(?:\w+\.)?(?:abstract\w+|overload)\b"),
});

/// Those that have a body, in the order of their headers.
pub(super) fn all(language: Language, source: &Source<'_>) -> Vec<Function> {
    let code = Code::new(&source.masked);
    let named = |header: &'static Regex| {
        header.captures_iter(code.text).filter_map(|found| found.get(1)).map(|name| (name.as_str(), name.end()))
    };
    let mut found: Vec<_> = match language {
        Language::Python => named(&HEADERS.python).filter_map(|(name, at)| code.python(name, at)).collect(),
        Language::Ruby => named(&HEADERS.ruby).filter_map(|(name, at)| code.ruby(name, at)).collect(),
        Language::Rust => named(&HEADERS.rust).filter_map(|(name, at)| code.declared(name, at, ';')).collect(),
        Language::Go => named(&HEADERS.go).filter_map(|(name, at)| code.declared(name, at, '\n')).collect(),
        Language::JavaScript => code.methods().chain(code.assigned()).collect(),
        Language::Java | Language::CSharp | Language::C => code.methods().collect(),
    };
    found.sort_by_key(|function| *function.lines.start());
    found
}

/// Masked text, with where its lines start.
struct Code<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Code<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, starts: std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect() }
    }

    fn line_of(&self, byte: usize) -> usize {
        self.starts.partition_point(|start| *start <= byte)
    }

    fn line(&self, number: usize) -> &'a str {
        self.text[self.starts[number - 1]..].lines().next().unwrap_or_default()
    }

    fn indent(&self, number: usize) -> usize {
        self.line(number).len() - self.line(number).trim_start().len()
    }

    /// The numbers of the lines after this one that hold code.
    fn lines_after(&self, number: usize) -> impl Iterator<Item = usize> {
        (number + 1..=self.starts.len()).filter(|it| !self.line(*it).trim().is_empty())
    }

    /// The first of these characters from `from` on that is in no round or square bracket.
    fn outside_brackets(&self, from: usize, wanted: &[char]) -> Option<usize> {
        let mut depth = 0;
        for (at, c) in self.text[from..].char_indices().take(LONGEST_HEADER) {
            if depth == 0 && wanted.contains(&c) {
                return Some(from + at);
            }
            depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        }
        None
    }

    fn python(&self, name: &str, at: usize) -> Option<Function> {
        let (first, colon) = (self.line_of(at), self.outside_brackets(at, &[':'])?);
        let header_end = self.line_of(colon);
        let rest = self.text[colon + 1..].lines().next().unwrap_or_default();
        // The inside of a long string may stand further left.
        let is_inside = |line: &usize| self.indent(*line) > self.indent(first) || self.line(*line).starts_with('"');
        let body = Vec::from_iter(self.lines_after(header_end).take_while(is_inside));
        let is_void = |code: &str| code.chars().all(|c| c.is_whitespace() || "\".".contains(c));
        let mut marks = (1..first).rev().map(|line| self.line(line).trim()).take_while(|line| line.starts_with('@'));
        if marks.any(|mark| HEADERS.abstract_mark.is_match(mark))
            || (is_void(rest) && body.iter().all(|line| is_void(self.line(*line))))
        {
            return None;
        }
        let entry =
            if rest.trim().is_empty() { Entry::Line(self.starts[body[0] - 1]) } else { Entry::Statement(colon + 1) };
        let lines = first..=body.last().copied().unwrap_or(header_end);
        Some(Function { name: name.to_owned(), lines, body: header_end + 1, entry })
    }

    fn ruby(&self, name: &str, at: usize) -> Option<Function> {
        let (first, header_end) = (self.line_of(at), self.line_of(self.outside_brackets(at, &['\n'])?));
        let is_its_own = |line: &usize| {
            let is_clause = ["rescue", "ensure", "else"].iter().any(|it| self.line(*line).trim().starts_with(it));
            self.indent(*line) > self.indent(first) || is_clause
        };
        let end = self.lines_after(header_end).find(|line| !is_its_own(line))?;
        let body = self.lines_after(header_end).next()?;
        let has_end = self.line(end).trim() == "end" && self.indent(end) == self.indent(first) && body < end;
        let entry = Entry::Line(self.starts[body - 1]);
        has_end.then(|| Function { name: name.to_owned(), lines: first..=end, body, entry })
    }

    /// After a keyword. `bodiless` ends a declaration that has no body.
    fn declared(&self, name: &str, at: usize, bodiless: char) -> Option<Function> {
        let mut open = self.outside_brackets(at, &['{', bodiless])?;
        while ["interface", "struct"].iter().any(|word| self.text[..open].ends_with(word)) {
            open = self.outside_brackets(open + 1, &['{', bodiless])?;
        }
        self.braced(name, at, open)
    }

    /// What looks like a call, and has a body after it.
    fn methods(&self) -> impl Iterator<Item = Function> {
        HEADERS.called.captures_iter(self.text).filter_map(|found| {
            let (name, open) = (found.get(2)?, found.get(0)?.end());
            if !found[1].is_empty() || NO_NAMES.split(' ').any(|word| word == name.as_str()) {
                return None;
            }
            let close = self.outside_brackets(open, &[')'])?;
            let trailer = HEADERS.trailer.find(&self.text[close + 1..])?;
            // Without semicolons, a call may be followed by a statement such as `try {`.
            let is_next_statement = trailer.as_str().split_once('\n').is_some_and(|(_, next)| next.trim() != "{");
            self.braced(name.as_str(), name.start(), close + trailer.end()).filter(|_| !is_next_statement)
        })
    }

    fn assigned(&self) -> impl Iterator<Item = Function> {
        HEADERS.assigned.captures_iter(self.text).filter_map(|found| {
            let (name, body) = (found.get(1)?, found.get(0)?.end());
            if self.text[body..].starts_with('{') {
                return self.braced(name.as_str(), name.start(), body);
            }
            // After a colon it may be a type.
            if !self.text[name.end()..].trim_start().starts_with('=') {
                return None;
            }
            let last = self.line_of(self.outside_brackets(body, &['\n', ';'])?);
            let (lines, entry) = (self.line_of(name.start())..=last, Entry::Expression(body));
            Some(Function { name: name.as_str().to_owned(), lines, body: last + 1, entry })
        })
    }

    fn braced(&self, name: &str, at: usize, open: usize) -> Option<Function> {
        let mut depth = 0;
        let length = self.text[open..].strip_prefix('{')?.find(|c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth < 0
        })?;
        // One that is empty has nothing to test.
        if self.text[open + 1..=open + length].trim().is_empty() {
            return None;
        }
        let (lines, entry) = (self.line_of(at)..=self.line_of(open + 1 + length), Entry::Statement(open + 1));
        Some(Function { name: name.to_owned(), lines, body: self.line_of(open) + 1, entry })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_are_found_in_each_language_and_calls_and_declarations_are_not() {
        for (path, code, expected) in [
            (
                "a.py",
                "class A:\n  def f(a: int,\n    b):\n    \"\"\"x\ny\"\"\"\n    g()\n\n  def g(): pass\n  def p(): ...\n  @abstractmethod\n  def q():\n    pass\n",
                "f 2-6, g 8-8",
            ),
            ("a.rb", "def self.f?(a)\n  if a\n  end\nrescue E\n  1\nend\ndef g; end\n", "f? 1-6"),
            ("a.rs", "trait T { fn d(); }\nfn f() -> [u8; 2]\nwhere A: B {\n  if a { b }\n}\nfn e() {}\n", "f 2-5"),
            ("a.go", "func asm()\nfunc (a *A) f(b interface{}) interface{} {\n\treturn g()\n}\n", "f 2-4"),
            (
                "a.ts",
                "function f<T>(a: T): T {\n  if (a) { b }\n  g(a)\n  try { h() } catch (e) { i }\n}\nconst j = (a) => a + 1;\nclass A {\n  k(a = m()) { n }\n  o: () => void;\n}\nexports.p = function (a) {\n  q;\n};\n",
                "f 1-5, j 6-6, k 8-8, p 11-13",
            ),
            (
                "A.java",
                "class A {\n  int f(int a) throws B, C {\n    new D() { int e; };\n  }\n  int g();\n}\n",
                "f 2-4",
            ),
            ("a.c", "int f(void)\n{\n  while (g()) { h(); }\n}\n", "f 1-4"),
        ] {
            let language = Language::of(path).unwrap();
            let found = all(language, &Source::read(language, code).unwrap());
            let found = found.iter().map(|it| format!("{} {}-{}", it.name, it.lines.start(), it.lines.end()));
            assert_eq!(Vec::from_iter(found).join(", "), expected, "{path}");
        }
    }
}
