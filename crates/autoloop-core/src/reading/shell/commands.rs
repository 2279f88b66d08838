//! What a shell command runs, as far as its words show.

use std::collections::BTreeMap;

use super::parser::{Operator, SUBSTITUTION, Statement, parse};

const SHELLS: [&str; 8] = ["sh", "bash", "dash", "zsh", "pwsh", "powershell", "source", "."];
const INTERPRETERS: [&str; 8] = ["python", "node", "ruby", "perl", "php", "tsx", "ts-node", "lua"];
const WRAPPERS: [&str; 14] =
    ["env", "exec", "time", "timeout", "nice", "uv", "poetry", "run", "npx", "cross-env", "if", "then", "!", "{"];

/// Something of the project's that a command runs. Paths are from the top of the repository.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Callee {
    /// A file that is run directly or by a shell.
    Script(String),
    /// A file that is given to another interpreter, and so may be the tests themselves.
    Program(String),
    /// An entry of `scripts` in the `package.json` of a folder.
    PackageEntry { folder: String, name: String },
    /// A target of the Makefile of a folder; the first, if none is named.
    MakeTarget { folder: String, name: Option<String> },
    /// A recipe of the justfile of a folder.
    JustRecipe { folder: String, name: String },
}

pub(crate) fn callees(command: &str, folder: &str) -> Vec<Callee> {
    let (mut folder, mut found) = (folder.to_owned(), Vec::new());
    let mut outer = Vec::new();
    for statement in parse(command) {
        // A `cd` in brackets ends with them.
        if let Some(left) = outer.drain(statement.depth.min(outer.len())..).next() {
            folder = left;
        }
        outer.resize(statement.depth, folder.clone());
        let is_prelude = |word: &&str| {
            let is_option = word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
            WRAPPERS.contains(word) || word.contains('=') || is_option || *word == SUBSTITUTION
        };
        let words = statement.words.iter().map(|word| word.text.trim_start_matches('@'));
        let words: Vec<_> = words.skip_while(is_prelude).collect();
        let Some((program, args)) = words.split_first() else { continue };
        let name = program.rsplit('/').next().unwrap_or(program);
        let moved_at = args.iter().position(|arg| ["-C", "--prefix", "--cwd", "--dir"].contains(arg)).map(|at| at + 1);
        let place = join(&folder, moved_at.and_then(|at| args.get(at)).unwrap_or(&"."));
        let operands = args.iter().enumerate().filter(|(at, arg)| Some(*at) != moved_at && !arg.starts_with('-'));
        let mut operands = operands.map(|(_, arg)| *arg).filter(|arg| !arg.contains('=') && *arg != "pipefail");
        match name {
            "cd" => folder = join(&folder, operands.next().unwrap_or(".")),
            "npm" | "pnpm" | "yarn" | "bun" => {
                let entry = operands.find(|word| !["run", "run-script"].contains(word));
                let name = entry.map(|name| if name == "t" { "test" } else { name }.to_owned());
                found.extend(name.map(|name| Callee::PackageEntry { folder: place, name }));
            }
            "just" => {
                found.extend(operands.map(|name| Callee::JustRecipe { folder: place.clone(), name: name.into() }))
            }
            "make" | "gmake" => {
                let names: Vec<_> = operands.map(|name| Some(name.to_owned())).collect();
                let names = if names.is_empty() { vec![None] } else { names };
                found.extend(names.into_iter().map(|name| Callee::MakeTarget { folder: place.clone(), name }));
            }
            _ if SHELLS.contains(&name) && args.iter().any(|arg| ["-c", "-ec", "-lc"].contains(arg)) => {
                found.extend(callees(&operands.collect::<Vec<_>>().join(" "), &folder));
            }
            _ if SHELLS.contains(&name) => {
                found.extend(operands.next().map(|file| Callee::Script(join(&folder, file))))
            }
            _ if INTERPRETERS.contains(&name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit())) => {
                let file =
                    operands.next().filter(|_| !args.iter().any(|arg| ["-m", "-c", "-e", "--test"].contains(arg)));
                found.extend(file.map(|file| Callee::Program(join(&folder, file))));
            }
            _ if program.contains('/') && !program.starts_with('/') => {
                found.push(Callee::Script(join(&folder, program)))
            }
            _ => {}
        }
    }
    found
}

pub(crate) fn join(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

/// Whether a file is named like something that judges.
pub(crate) fn is_checker(path: &str) -> bool {
    ["test", "check", "verify", "lint", "gate", "ci."].iter().any(|word| path.contains(word))
}

/// Whether a failure can hide behind a pipe, whose exit code is that of its last command.
pub(crate) fn hides_exit_code(command: &str) -> bool {
    const PASS_THROUGH: [&str; 10] = ["tee", "tail", "head", "cat", "sed", "sort", "uniq", "cut", "tr", "ts"];
    let statements = parse(command);
    let hides = |(at, statement): (usize, &Statement)| {
        let words = Vec::from_iter(statement.words.iter().map(|word| word.text.as_str()));
        if let [shell, "-c" | "-ec" | "-lc", script, ..] = words[..]
            && SHELLS.contains(&shell)
        {
            return hides_exit_code(script);
        }
        let before = statements[..at].iter().rev().find(|before| before.depth <= statement.depth);
        let passes_through = words.first().is_some_and(|word| PASS_THROUGH.contains(word));
        passes_through
            && statement.end != Operator::Pipe
            && before.is_some_and(|before| before.end == Operator::Pipe && before.depth == statement.depth)
    };
    !command.contains("pipefail") && statements.iter().enumerate().any(hides)
}

/// Whether it ends in something like `|| true`.
pub(crate) fn cannot_fail(command: &str) -> bool {
    let statements = parse(command.trim_end());
    let mut outermost = statements.iter().rev().filter(|statement| statement.depth == 0);
    let Some((last, before)) = outermost.next().zip(outermost.next()) else { return false };
    let words: Vec<_> = last.words.iter().map(|word| word.text.as_str()).collect();
    before.end == Operator::Or && matches!(words[..], ["true" | ":"] | ["exit", "0"] | ["echo", ..])
}

/// The commands that line breaks and `&&` keep apart, without their comments.
pub(crate) fn chained(script: &str) -> Vec<&str> {
    let (mut commands, mut start) = (Vec::new(), None);
    for statement in parse(script).into_iter().filter(|statement| statement.depth == 0) {
        let from = *start.get_or_insert(statement.span.start);
        if matches!(statement.end, Operator::And | Operator::Line) {
            commands.push(script[from..statement.span.end].trim());
            start = None;
        }
    }
    commands
}

/// Each simple command's words, without the variables that are set in front of it.
pub(crate) fn statements(command: &str) -> impl Iterator<Item = Vec<String>> + use<> {
    let words = |it: Statement| it.words.into_iter().map(|word| word.text).skip_while(|word| word.contains('='));
    parse(command).into_iter().map(move |it| Vec::from_iter(words(it))).filter(|words| !words.is_empty())
}

/// The command as it is run in a folder, from the top of the repository.
pub(crate) fn in_folder(folder: &str, command: &str) -> String {
    let place = if folder.starts_with('-') { format!("./{folder}") } else { folder.to_owned() };
    match folder {
        "" => command.to_owned(),
        // cmd has no subshell.
        _ if cfg!(windows) => {
            let top = vec![".."; folder.trim_end_matches('/').split('/').count()].join("/");
            format!("cd {} && {command} && cd {top}", quote(&place))
        }
        _ => format!("(cd {} && {command})", quote(&place)),
    }
}

/// The command as it is run with these variables.
pub(crate) fn with_variables(variables: &BTreeMap<String, String>, command: &str) -> String {
    let set = |(name, value): (&String, &String)| {
        if cfg!(windows) {
            format!("set \"{name}={}\" && ", inert_in_cmd(value))
        } else {
            format!("{name}={} ", quote(value))
        }
    };
    variables.iter().map(set).collect::<String>() + command
}

/// One word for this platform's shell.
pub(crate) fn quote(word: &str) -> String {
    match shell_words::quote(word) {
        quoted if cfg!(windows) && quoted != word => format!("\"{}\"", inert_in_cmd(word)),
        quoted => quoted.into_owned(),
    }
}

/// Inside its quotes cmd has no escape for these, so they are left out.
fn inert_in_cmd(text: &str) -> String {
    text.replace(['"', '%', '\r', '\n'], "")
}

/// One command that runs these in turn, and fails with the first that does.
pub(crate) fn chain(commands: impl IntoIterator<Item = String>) -> Option<String> {
    Some(commands.into_iter().collect::<Vec<_>>().join(" && ")).filter(|all| !all.is_empty())
}

/// In brackets, if in a [`chain`] it would hide the failures of others or change their folder.
pub(crate) fn chainable(command: &str) -> String {
    let is_plain = !command.contains([';', '\n', '#']) && !command.contains("||") && !command.starts_with("cd ");
    let end = if command.contains('#') { "\n" } else { "" };
    if is_plain { command.to_owned() } else { format!("({command}{end})") }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pipe_hides_an_exit_code_wherever_it_ends_in_a_filter() {
        for gate in ["make | tee log", "go test $(go list ./...) | tee log", r#"sh -c "pytest | tail""#, "(a; b) | cat"]
        {
            assert!(super::hides_exit_code(gate), "{gate}");
        }
        for gate in ["make | tee log | grep ok", "set -o pipefail; make | tee log", "echo 'a | tee'", "a || cat log"] {
            assert!(!super::hides_exit_code(gate), "{gate}");
        }
    }
}
