//! A step's shell script, as simple commands that mean the same on this machine.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::job::{Command, SECRET};
use crate::data::text::pattern;
use crate::reading::files::fits;
use crate::reading::shell::{chained, join, parse};

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{([A-Za-z_]\w*)\}|\$([A-Za-z_]\w*)"));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\\.|"(?:[^"\\]|\\.)*"|'[^']*'"#));
const CONTROL: &str = "if for while until case function { pushd";
/// Variables that change only how a tool talks, or where CI keeps its caches.
const COSMETIC: &str = "*COLOR *COLORS *_FORMAT *_INCREMENTAL *_BACKTRACE CI PIP_* UV_* *_HOME *_DIR *_VERSION GIT_*";

/// `base` has the folder and the variables that the script starts with. The error says why it cannot be taken.
pub(super) fn commands(script: &str, base: &Command) -> Result<Vec<Command>, String> {
    let (mut now, mut commands) = (base.clone(), Vec::new());
    let script = script.replace("\r\n", "\n").replace("\\\n", " ");
    // What a step only prints may name any variable.
    for line in chained(&script).into_iter().filter(|line| !line.starts_with("echo ") || line.contains(" | ")) {
        let text = fill(&for_all_projects(line), &now)?.split_whitespace().collect::<Vec<_>>().join(" ");
        let words: Vec<_> = parse(&text).into_iter().flat_map(|it| it.words).map(|word| word.text).collect();
        if line.contains('\n') || text.contains("<<") || words.first().is_some_and(|first| fits(CONTROL, first)) {
            return Err("it is a shell program, and not a list of commands".into());
        }
        match words.as_slice() {
            [] => {}
            [first, ..] if fits("set echo", first) => {}
            [first, folder] if first == "cd" => now.folder = join(&now.folder, folder),
            [first, settings @ ..] if first == "export" => {
                let settings = settings.iter().filter_map(|setting| setting.split_once('='));
                now.variables.extend(settings.map(|(name, value)| (name.to_owned(), value.to_owned())));
            }
            _ => commands.push(Command { text, ..now.clone() }),
        }
    }
    for command in &mut commands {
        command.variables.retain(|name, value| !fits(COSMETIC, name) && !value.contains('$') && is_name(name));
    }
    Ok(commands)
}

/// CI may test only what differs from some branch. In a worktree that is nothing at first, and no count would hold.
fn for_all_projects(command: &str) -> String {
    static ONLY_CHANGED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r" --(?:affected|onlyChanged|(?:only-changed|changed|changedSince|since)(?:=[^\s|&;<>]*| [^-\s|&;<>][^\s|&;<>]*)?)(?<end>[ ;]|$)",
        )
    });
    static RANGE: LazyLock<Regex> = LazyLock::new(|| pattern(r" --(?:base|head)[= ][^\s|&;<>]+"));
    if command.contains("nx affected") {
        return RANGE
            .replace_all(&command.replace("nx affected", "nx run-many").replace("many:", "many -t "), "")
            .into();
    }
    if command.split(' ').any(|word| fits("turbo lerna jest vitest playwright test", word)) {
        return ONLY_CHANGED.replace_all(command, "$end").into();
    }
    command.to_owned()
}

fn is_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Puts in the variables that the job sets. Any other is one that only CI has.
fn fill(line: &str, command: &Command) -> Result<String, String> {
    // A dollar in single quotes is some other program's, such as awk's.
    let inert = Vec::from_iter(QUOTED.find_iter(line).filter(|it| !it.as_str().starts_with('"')).map(|it| it.range()));
    let mut lacking = None;
    let filled = VARIABLE.replace_all(line, |found: &Captures<'_>| {
        if inert.iter().any(|range| range.contains(&found.get_match().start())) {
            return found[0].to_owned();
        }
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        let value = command.variables.get(name).filter(|value| !value.contains('$')).cloned();
        if value.is_none() && !fits("HOME PWD PATH", name) {
            lacking = Some(name.to_owned());
        }
        value.unwrap_or_else(|| found[0].to_owned())
    });
    match lacking {
        Some(name) if fits("*TOKEN *KEY *SECRET *PASSWORD", &name) => Err(SECRET.to_owned()),
        Some(name) => Err(format!("it needs ${name}, which only CI sets")),
        None => Ok(filled.into_owned()),
    }
}
