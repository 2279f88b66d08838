//! What the name and the look of a value say about whether it is a credential.

use std::collections::BTreeSet;

const PLACEHOLDERS: [&str; 7] = ["example", "xxxxx", "dummy", "placeholder", "redacted", "your_", "your-"];

/// A value that has only these words is a switch, a default or a placeholder, which everybody knows.
const USUAL_WORDS: &str = "0 1 true false yes no on off none null unset auto a my your the not for in is do use here me \
    change changeme changeit replace test testing dev development local localhost default dummy fake mock example sample \
    placeholder insecure unused ci api app access key secret token pass password user admin root guest postgres \
    postgresql mysql mariadb mongo redis rabbitmq minio minioadmin elastic docker autoloop";

/// How much a name says about its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Hint {
    /// It names a credential, as `PGPASSWORD` and `--api-key` do.
    Credential,
    /// It may, as `CACHE_KEY` and `--auth` may.
    Possible,
    None,
}

impl Hint {
    pub(super) fn of(name: &str) -> Self {
        const ENDINGS: &str = "TOKEN SECRET PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS APIKEY AUTHORIZATION";
        const LAST_WORDS: &str = "PASS SSHPASS PW PAT JWT COOKIE BEARER";
        const KINDS_OF_KEY: &str = "API ACCESS SECRET PRIVATE AUTH LICENSE SIGNING ENCRYPTION MASTER APP";
        const SIGNS: &str = "KEY AUTH DSN SESSION SALT WEBHOOK SIG SIGNATURE";
        let name = name.to_ascii_uppercase();
        let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let is_credential =
            |word: &str| ENDINGS.split(' ').any(|end| word.ends_with(end)) || is_among(word, LAST_WORDS);
        match words.as_slice() {
            ["NO", ..] | ["GIT", "CONFIG", "KEY", ..] => Self::None,
            [.., _, "PWD"] => Self::Credential,
            [.., kind, "KEY"] if is_among(kind, KINDS_OF_KEY) => Self::Credential,
            [.., last] if is_credential(last) => Self::Credential,
            _ if words.iter().any(|word| is_credential(word) || is_among(word, SIGNS)) => Self::Possible,
            _ => Self::None,
        }
    }
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether a value is a credential, going by its name, where most values are none.
pub(super) fn is_credential(name: &str, value: &str) -> bool {
    let hint = Hint::of(name);
    if is_usual(value) {
        return false;
    }
    if is_path(value) {
        // A key in Base64 may begin with a slash too.
        return hint == Hint::Credential && is_generated(value) && !value.contains('.');
    }
    match hint {
        Hint::Credential => true,
        Hint::Possible if is_random(value) && !is_plain(value) => true,
        _ => is_generated(value) && !value.trim_end_matches('=').contains(['/', ' ', '=']),
    }
}

pub(super) fn is_usual(value: &str) -> bool {
    let is_filler = |word: &str| word.chars().all(|c| c == 'x' || c == 'X');
    let mut words = value.split(|c: char| !c.is_alphanumeric());
    words.all(|word| is_filler(word) || is_among(word, USUAL_WORDS))
}

pub(super) fn is_path(value: &str) -> bool {
    let has_drive = value.get(1..3) == Some(":\\");
    has_drive || ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start))
}

/// Whether it has the look of a setting: a number, a few short words, or an address that holds no key.
pub(super) fn is_plain(value: &str) -> bool {
    if let Some((_, rest)) = value.split_once("://") {
        return !is_generated(rest);
    }
    let is_word = |word: &str| {
        let rest = word.get(1..).unwrap_or_default();
        let is_text = word.chars().all(char::is_alphabetic)
            && (rest.chars().all(char::is_lowercase) || word.chars().all(char::is_uppercase));
        word.len() <= 4
            || (word.len() <= 14 && is_text)
            || (word.len() <= 8 && word.chars().all(|c| c.is_ascii_digit()))
    };
    let is_dotted_name = value.contains('.') && !value.contains(char::is_uppercase);
    (value.len() < 20 || is_dotted_name) && value.split(['-', '_', '.', ' ', '/', ':', ',', '@']).all(is_word)
}

/// Whether it has a long run of letters and digits that no person would choose, and that is not a commit's id.
pub(super) fn is_generated(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        let is_digest = [40, 64].contains(&run.len()) && run.chars().all(|c| c.is_ascii_hexdigit());
        let digits = run.chars().filter(char::is_ascii_digit).count();
        run.len() >= 16 && (2..run.len()).contains(&digits) && !is_digest
    })
}

pub(super) fn is_random(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let has = |kind: fn(&u8) -> bool| usize::from(value.as_bytes().iter().any(kind));
    let kinds = has(u8::is_ascii_digit) + has(u8::is_ascii_lowercase) + has(u8::is_ascii_uppercase);
    kinds >= 2
        && value.bytes().collect::<BTreeSet<_>>().len() >= 8
        && !PLACEHOLDERS.iter().any(|word| lower.contains(word))
}

/// Whether it is too unusual to occur by chance, so that it can be looked for in any text.
pub(super) fn is_distinct(value: &str) -> bool {
    let is_word = value.len() <= 12 && value.chars().all(|c| c.is_ascii_lowercase());
    let is_number = value.len() <= 8 && value.chars().all(|c| c.is_ascii_digit());
    value.len() >= 6 && !is_word && !is_number
}
