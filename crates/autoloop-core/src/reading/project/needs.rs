//! What a run's commands need of the machine.

use std::sync::LazyLock;

use regex::Regex;

use super::stacks::STACKS;
use crate::data::state::Settings;
use crate::data::text::{one_line, pattern};
use crate::reading::files::fits;
use crate::reading::shell::{join, statements};

static LACK: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"([^\s:]+): (?:command )?not found",
        r"make(?:\[\d+\])?: (\S+): No such file or directory",
        r#"(?:no such command:|Failed to spawn:|Command not found:|No module named|cannot load such file --|Cannot find (?:module|package)) [`'"]?([^\s`'"]+)"#,
        r"Could not find gem '([^' ]+)",
        r"'([^']+)' (?:is not installed|is not recognized|component which provides)",
    ];
    pattern(&forms.join("|"))
});

fn all_statements(settings: &Settings) -> impl Iterator<Item = Vec<String>> {
    let commands = [settings.set_up(), settings.formatter(), settings.gate(), settings.final_gate()];
    commands.into_iter().flatten().flat_map(statements)
}

/// The programs of a known stack that the commands call, and that no set-up would install.
pub fn programs(settings: &Settings) -> Vec<String> {
    let called = all_statements(settings).filter_map(|words| words.into_iter().next());
    let mut programs: Vec<_> = called.filter(|name| STACKS.iter().any(|stack| fits(stack.programs, name))).collect();
    programs.sort();
    programs.dedup();
    programs
}

/// The folders below the top that the run works in.
pub fn folders(settings: &Settings) -> Vec<String> {
    let entered =
        all_statements(settings).filter(|words| words[0] == "cd").filter_map(|words| words.into_iter().nth(1));
    let folders = settings.start_folder.clone().into_iter().chain(entered).map(|folder| join("", &folder));
    folders.filter(|folder| !folder.starts_with("..")).collect()
}

/// The program or package that a command's output says is not installed.
pub fn lacking_name(output: &str) -> Option<String> {
    let name = LACK.captures(output)?.iter().skip(1).flatten().next()?.as_str();
    Some(one_line(name, 100))
}

/// Whether a set-up's output says that the lock file does not fit the manifest.
pub(crate) fn stale_lock(output: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) are\ in\ sync | ERR_PNPM_OUTDATED_LOCKFILE | (?i:lock\ ?file)\ .{0,80}needs\ to\ be\ updated
            | lockfile\ would\ have\ been\ modified | lockfile\ had\ changes | changed\ significantly\ since
            | cannot\ update\ the\ lock\ file | updates\ to\ go\.mod\ needed",
        )
    });
    WORDS.is_match(output)
}

/// The host that a command's output says it could not find.
pub(crate) fn unreached_host(output: &str) -> Option<&str> {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) (?: Failed\ to\ resolve | Could\ not\ resolve\ host: | ENOTFOUND | EAI_AGAIN | Unknown\ host | lookup | transfer\ failed\ for
            | Could\ not\ reach\ host | service\ index\ for\ source ) \ '? (?:https://)? ([\w-]+(?:\.[\w-]+)+)",
        )
    });
    Some(WORDS.captures(output)?.get(1)?.as_str())
}
