//! The one parser of shell text.
//!
//! It takes any text, since recipes of Makefiles and commands for `cmd` come here too. No crate does that:
//! `brush-parser` refuses such text and never returns from some broken here-documents, and `yash-syntax` is under the GPL.

use std::ops::Range;

/// What stands in a word for a command's output.
pub(crate) const SUBSTITUTION: &str = "$()";

/// One word of a command.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// Without its quotes. Variables stay as they were written.
    pub text: String,
    /// Where it is, with its quotes.
    pub span: Range<usize>,
}

/// What ends a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Operator {
    /// `&&`
    And,
    /// `||`
    Or,
    /// `|`
    Pipe,
    /// `;` or `&`
    Then,
    /// A bracket that begins a subshell.
    Open,
    /// The end of a subshell or a substitution.
    Close,
    /// The end of a line, or of the text.
    #[default]
    Line,
}

/// A simple command. It has no words where two operators follow each other.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statement {
    /// Without its redirections.
    pub words: Vec<Word>,
    /// Where it is, with its redirections and without its comment.
    pub span: Range<usize>,
    /// What follows it.
    pub end: Operator,
    /// How many subshells and substitutions it is in.
    pub depth: usize,
}

/// The statements of `text` in the order in which they begin, with those inside substitutions.
pub fn parse(text: &str) -> Vec<Statement> {
    let mut parser = Parser { text, ..Parser::default() };
    while let Some(c) = text[parser.at..].chars().next() {
        parser.take(c);
    }
    while !parser.outer.is_empty() {
        parser.close_substitution(0);
    }
    parser.end_statement(Operator::Line, 0);
    parser.statements.sort_by_key(|statement| statement.span.start);
    parser.statements
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    at: usize,
    open: Unfinished,
    /// What was being read when each substitution began.
    outer: Vec<Unfinished>,
    /// The words that end the here-documents of this line.
    documents: Vec<String>,
    statements: Vec<Statement>,
}

/// A statement that is being read.
#[derive(Default)]
struct Unfinished {
    statement: Statement,
    word: Option<Word>,
    is_quoted: bool,
    redirection: Option<Redirection>,
    /// Its subshells that have yet to be closed.
    brackets: usize,
    is_in_backticks: bool,
}

/// What the next word is, in place of an argument.
enum Redirection {
    File,
    Document,
}

impl Parser<'_> {
    fn take(&mut self, c: char) {
        let (text, is_quoted) = (self.text, self.open.is_quoted);
        let rest = &text[self.at + c.len_utf8()..];
        match (c, rest.chars().next()) {
            ('\\', Some('\n')) => self.at += 2,
            ('\\', Some(next)) if !is_quoted || "$`\"\\".contains(next) => {
                self.add(&rest[..next.len_utf8()], 1 + next.len_utf8());
            }
            ('$', Some('(')) => self.open_substitution(2),
            ('`', _) if self.open.is_in_backticks => self.close_substitution(1),
            ('`', _) => self.open_substitution(1),
            // A quote that nothing closes is only a character.
            ('"', _) if is_quoted || rest.contains('"') => {
                self.open.is_quoted = !is_quoted;
                self.add("", 1);
            }
            _ if is_quoted => self.add(c.encode_utf8(&mut [0; 4]), c.len_utf8()),
            ('\'', _) if let Some(length) = rest.find('\'') => self.add(&rest[..length], length + 2),
            ('#', _) if self.open.word.is_none() => self.at += 1 + rest.find('\n').unwrap_or(rest.len()),
            (' ' | '\t' | '\r', _) => {
                self.end_word();
                self.at += 1;
            }
            ('\n', _) => self.end_line(),
            ('<' | '>', _) | ('&', Some('>')) => self.redirect(),
            ('&', Some('&')) => self.end_statement(Operator::And, 2),
            ('|', Some('|')) => self.end_statement(Operator::Or, 2),
            ('|', next) => self.end_statement(Operator::Pipe, if next == Some('&') { 2 } else { 1 }),
            (';' | '&', _) => self.end_statement(Operator::Then, 1),
            ('(', _) => {
                self.end_statement(Operator::Open, 1);
                self.open.brackets += 1;
                self.open.statement.depth += 1;
            }
            (')', _) if self.open.brackets == 0 && !self.outer.is_empty() => self.close_substitution(1),
            (')', _) => {
                self.end_statement(Operator::Close, 1);
                if self.open.brackets > 0 {
                    self.open.brackets -= 1;
                    self.open.statement.depth -= 1;
                }
            }
            _ => self.add(c.encode_utf8(&mut [0; 4]), c.len_utf8()),
        }
    }

    /// Adds `text` to the word, for the next `length` bytes.
    fn add(&mut self, text: &str, length: usize) {
        let word = self.open.word.get_or_insert(Word { text: String::new(), span: self.at..self.at });
        self.at += length;
        word.text += text;
        (word.span.end, self.open.statement.span.end) = (self.at, self.at);
    }

    fn end_word(&mut self) {
        let Some(word) = self.open.word.take() else { return };
        match self.open.redirection.take() {
            None => self.open.statement.words.push(word),
            Some(Redirection::Document) => self.documents.push(word.text),
            Some(Redirection::File) => {}
        }
    }

    fn redirect(&mut self) {
        // As in `2>`.
        if self.open.word.as_ref().is_some_and(|word| word.text.bytes().all(|byte| byte.is_ascii_digit())) {
            self.open.word = None;
        }
        self.end_word();
        let operators = ["<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", ">|", "<>"];
        let operator = operators.into_iter().find(|it| self.text[self.at..].starts_with(it)).unwrap_or(">");
        let is_document = matches!(operator, "<<" | "<<-");
        self.open.redirection = Some(if is_document { Redirection::Document } else { Redirection::File });
        self.at += operator.len();
        self.open.statement.span.end = self.at;
    }

    /// The operator takes the next `length` bytes.
    fn end_statement(&mut self, end: Operator, length: usize) {
        self.end_word();
        self.at += length;
        let next = Statement { span: self.at..self.at, depth: self.open.statement.depth, ..Statement::default() };
        self.statements.push(Statement { end, ..std::mem::replace(&mut self.open.statement, next) });
        self.open.redirection = None;
    }

    fn end_line(&mut self) {
        self.end_statement(Operator::Line, 1);
        for last in std::mem::take(&mut self.documents) {
            for line in self.text[self.at..].split_inclusive('\n') {
                self.at += line.len();
                if line.trim() == last {
                    break;
                }
            }
        }
        self.open.statement.span = self.at..self.at;
    }

    fn open_substitution(&mut self, length: usize) {
        self.add(SUBSTITUTION, length);
        let statement =
            Statement { span: self.at..self.at, depth: self.open.statement.depth + 1, ..Statement::default() };
        let inner = Unfinished { statement, is_in_backticks: length == 1, ..Unfinished::default() };
        self.outer.push(std::mem::replace(&mut self.open, inner));
    }

    fn close_substitution(&mut self, length: usize) {
        self.end_statement(Operator::Close, 0);
        self.open = self.outer.pop().unwrap_or_default();
        self.add("", length);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn shown(text: &str) -> String {
        let words = |it: &Statement| it.words.iter().map(|word| format!("[{}]", word.text)).collect::<String>();
        let statements = parse(text).into_iter().filter(|it| !it.words.is_empty());
        statements.map(|it| format!("{}{}{:?}", "-".repeat(it.depth), words(&it), it.end)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn operators_count_only_outside_quotes() {
        for (text, statements) in [
            (r#"grep 'a;b' "c|d\"" e\&f && ls"#, r#"[grep][a;b][c|d"][e&f]And [ls]Line"#),
            ("make 2>&1 >log | tee x # y; z\nls", "[make]Pipe [tee][x]Line [ls]Line"),
            (
                r#"test -z "$(gofmt -l "a b")" || (cd x; y)"#,
                "[test][-z][$()]Or -[gofmt][-l][a b]Close -[cd][x]Then -[y]Close",
            ),
            ("cat <<E | sh\nit's\nE\nls \\\n -l", "[cat]Pipe [sh]Line [ls][-l]Line"),
            ("@echo it's `date`x; ls", "[@echo][it's][$()x]Then -[date]Close [ls]Line"),
        ] {
            assert_eq!(shown(text), statements);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_has_places_that_exist(text in r#"([aé2E \n'"`\\#$()<>&|;-]|<<|\$\(){0,30}"#) {
            for statement in parse(&text) {
                prop_assert!(text.get(statement.span).is_some());
                prop_assert!(statement.words.into_iter().all(|word| text.get(word.span).is_some()));
            }
        }

        #[test]
        fn words_are_read_as_they_were_quoted(words in prop::collection::vec(r#"[aé \n'"`\\#$()<>&|;]{0,8}"#, 0..5)) {
            let read = parse(&shell_words::join(&words)).remove(0).words;
            prop_assert_eq!(Vec::from_iter(read.into_iter().map(|word| word.text)), words);
        }
    }
}
