//! Credentials that were typed into a command. They are known by what stands before them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::shapes::{self, Hint};
use crate::data::text::pattern;

/// The values of all other headers are taken for credentials, unless they look like a setting.
const PLAIN_HEADERS: &str = "Accept Accept-Encoding Accept-Language Cache-Control Content-Type Host Origin User-Agent";

/// One credential in a command.
#[derive(Debug)]
pub(super) struct Typed<'a> {
    /// What stands right before it, such as `PGPASSWORD=`.
    pub(super) lead: &'a str,
    pub(super) value: &'a str,
}

#[derive(Clone, Copy)]
enum Lead {
    /// A variable, a flag or a key of JSON, whose name is the first group.
    Name,
    /// A header, whose name is the second group. The first is the flag that says that it is one.
    Header,
    /// A user's name, which is the first group, and a colon.
    User,
    /// A program's own way to take a password.
    Password,
    /// A program that prints its argument, which may go through a pipe to one that reads a password.
    Echo,
}

static LEADS: LazyLock<[(Regex, Lead); 8]> = LazyLock::new(|| {
    let scheme = "(?:bearer|basic|digest|token|api-?key) +";
    let own_flags = concat!(
        "(?:mysql|mariadb)[^;&|]*? -p",
        "|sshpass +-p *",
        "|(?:login|mongosh|mongodump)[^;&|]*? -p +",
        "|redis-cli[^;&|]*? -a +",
        "|[Bb]earer +"
    );
    [
        (pattern("([A-Za-z_][A-Za-z0-9_.-]*)="), Lead::Name),
        (pattern(r"--?([A-Za-z][A-Za-z0-9_-]*)(?:[ \t]|\\\n)+"), Lead::Name),
        (pattern(r#"([A-Za-z_][A-Za-z0-9_-]*)\\?["'] *: *"#), Lead::Name),
        (
            pattern(&format!(r#"((?:-H|--header)[ =]*\\?["']?)?([A-Za-z][A-Za-z0-9_-]*): *["']?(?i-u:{scheme})?"#)),
            Lead::Header,
        ),
        (pattern(r#"(?: -u| --user| --proxy-user| --auth)[ =]*["']?([A-Za-z0-9_.@+-]*):"#), Lead::User),
        (pattern("://([A-Za-z0-9_.%+-]*):?"), Lead::User),
        (pattern(own_flags), Lead::Password),
        (pattern(r#"(?:echo(?: +-n)?|printf(?: +["']?%s(?:\\n)?["']?)?) +"#), Lead::Echo),
    ]
});

pub(super) fn find(command: &str) -> Vec<Typed<'_>> {
    let mut all = Vec::new();
    for (pattern, lead) in &*LEADS {
        for found in pattern.captures_iter(command) {
            let (whole, group) = (found.get_match(), |at| found.get(at).map_or("", |group| group.as_str()));
            let mut start = whole.start();
            let is_in_word = command[..start].ends_with(|c: char| c.is_alphanumeric() || "-_:/".contains(c));
            let span = match lead {
                Lead::Name if is_in_word && whole.as_str().starts_with('-') => None,
                Lead::Header if is_in_word => None,
                Lead::Name => {
                    word(command, whole.end()).filter(|it| shapes::is_credential(group(1), &command[it.clone()]))
                }
                Lead::Header => header(command, whole.range(), !group(1).is_empty(), group(2)),
                Lead::User if whole.as_str().starts_with("://") => login(command, whole.range(), group(1)),
                Lead::User => word(command, whole.end()).filter(|it| is_password_of(group(1), &command[it.clone()])),
                Lead::Echo => word(command, whole.end()).filter(|it| {
                    is_piped_to_a_login(&command[it.end..]) && shapes::is_credential("PASSWORD", &command[it.clone()])
                }),
                Lead::Password => {
                    start += whole.as_str().trim_end().rfind(' ').map_or(0, |gap| gap + 1);
                    word(command, whole.end()).filter(|it| shapes::is_credential("PASSWORD", &command[it.clone()]))
                }
            };
            all.extend(span.map(|span| Typed { lead: &command[start..span.start], value: &command[span] }));
        }
    }
    // What a variable or a command stands for is not in the text, and neither is what has been taken out.
    all.retain(|it| !it.value.starts_with("[redacted") && (it.lead.ends_with('\'') || !is_reference(it.value)));
    all
}

fn is_piped_to_a_login(rest: &str) -> bool {
    static PIPE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^["']? *\|[^;&|\n]*(?:login|passw|passphrase|token|secret|sudo +-S)"#));
    PIPE.is_match(rest)
}

fn is_reference(value: &str) -> bool {
    value.starts_with(['$', '`']) || value.starts_with("\\$") || (value.starts_with('%') && value.ends_with('%'))
}

/// The value at `start`, without its quotes.
fn word(text: &str, start: usize) -> Option<Range<usize>> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"^(?:'([^']*)'|"((?:[^"\\]|\\.)*)"|\\"([^"]*)\\"|((?:[^ \t\r\n'"`;&|<>()\\]|\\[^"'\n])+))"#)
    });
    let found = WORD.captures(&text[start..])?;
    let value = found.iter().skip(1).flatten().next()?;
    // Then the quote has closed a string, or this is the next flag or a comparison.
    let is_none = value.as_str().starts_with(' ') || text[start..].starts_with(['-', '=']);
    (!is_none).then(|| start + value.start()..start + value.end())
}

fn header(text: &str, lead: Range<usize>, has_flag: bool, name: &str) -> Option<Range<usize>> {
    let is_quoted = text[lead.clone()].contains(['"', '\'']) || text[..lead.start].ends_with(['"', '\'']);
    let rest = &text[lead.end..];
    let length = rest.find(|c: char| "\"'\n".contains(c) || (!is_quoted && c == ' ')).unwrap_or(rest.len());
    let value = rest[..length].trim_end_matches(['\\', ' ']);
    let is_secret = if Hint::of(name) == Hint::Credential {
        // `rake secret:generate` has no header.
        let is_header = name.to_ascii_lowercase().starts_with("x-") || shapes::is_among(name, "Authorization Cookie");
        has_flag
            || is_header
            || (is_quoted && name.contains('-'))
            || (shapes::is_random(value) && !shapes::is_plain(value))
    } else {
        has_flag && !shapes::is_among(name, PLAIN_HEADERS) && !shapes::is_plain(value)
    };
    (is_secret && !shapes::is_usual(value) && !value.contains("=$")).then(|| lead.end..lead.end + value.len())
}

/// The password in an address, or the token that stands in place of its user.
fn login(text: &str, lead: Range<usize>, user: &str) -> Option<Range<usize>> {
    let authority = text[lead.end..].split(['/', ' ', '\n', '"', '\'']).next()?;
    let password = &authority[..authority.rfind('@')?];
    if password.is_empty() {
        let start = lead.start + "://".len();
        return shapes::is_generated(user).then(|| start..start + user.len());
    }
    (!shapes::is_usual(password)).then(|| lead.end..lead.end + password.len())
}

/// `docker run -u 1000:1000` and `-u node:node` name a group.
fn is_password_of(user: &str, value: &str) -> bool {
    let are_numbers = user.chars().chain(value.chars()).all(|c| c.is_ascii_digit());
    user != value && !are_numbers && shapes::is_credential("PASSWORD", value)
}
