//! Quoting for the schedulers' file formats.

/// One word for `sh`. Single quotes only, since cron gives a backslash a meaning of its own.
pub(super) fn sh_word(word: &str) -> String {
    format!("'{}'", word.replace('\'', "'\"'\"'"))
}

pub(super) fn sh_words(words: &[String]) -> String {
    words.iter().map(|word| sh_word(word)).collect::<Vec<_>>().join(" ")
}

pub(super) fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
