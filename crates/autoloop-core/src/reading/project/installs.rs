//! What CI's commands that install come to in a set-up, which may change no tracked file and nothing outside the worktree.

use super::stacks::Installer;
use crate::reading::files::fits;
use crate::reading::shell::{parse, statements};

/// What becomes of one of them.
pub(super) enum Install {
    /// It installs what the manifest lists, as the usual set-up does.
    Everything(String),
    /// It adds packages that the steps after it may need.
    More(String),
}

pub(super) fn adopted(command: &str, python: Option<Installer>) -> Option<Install> {
    let words = statements(command).next().filter(|_| parse(command).len() == 1)?;
    let is_global = |word: &String| fits("-g --global --location* global --prefix*", word);
    let [program, verb, rest @ ..] = &words[..] else { return None };
    if fits("npm pnpm yarn bun", program) && fits("install i ci add", verb) && !words.iter().any(is_global) {
        let names_packages = rest.iter().any(|word| !word.starts_with('-'));
        return match (program.as_str(), names_packages) {
            ("npm", true) if !command.contains("npm@") => Some(Install::More(format!("{command} --no-save"))),
            ("npm", false) if verb != "ci" => Some(Install::Everything(format!("{command} --no-save"))),
            (_, false) => Some(Install::Everything(command.to_owned())),
            _ => None,
        };
    }
    python?.adopt(command).map(Install::More)
}
