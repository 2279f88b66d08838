//! The user's own scripts that a command starts. The sandbox shows those, wherever they are.

use crate::data::grants::Grants;
use crate::reading::files::fits;
use crate::reading::shell::statements;

const INTERPRETERS: &str = "sh bash dash zsh python* node deno bun ruby perl php";
/// These start the program that follows them.
const STARTERS: &str = "exec env command nice time then do else";
const ENDINGS: &str = "*.sh *.bash *.py *.js *.mjs *.cjs *.ts *.rb *.pl *.php";

impl Grants {
    /// Notes the scripts that these commands of the user's start, unless they came with the project.
    pub fn note_scripts<'a>(&mut self, commands: impl IntoIterator<Item = &'a str>) {
        let scripts: Vec<_> = commands.into_iter().flat_map(|command| self.scripts_for(command)).collect();
        for script in scripts {
            if !self.own_scripts.contains(&script) {
                self.own_scripts.push(script);
            }
        }
    }

    /// The scripts that are shown to one of the run's own commands, such as its agent or its gate.
    pub fn scripts_for(&self, command: &str) -> Vec<String> {
        if self.committed_commands.iter().any(|committed| committed == command) {
            return Vec::new();
        }
        scripts_started_by(command)
    }

    /// Those shown to an item's check, which an agent may have written or a remote brought.
    pub fn scripts_for_check(&self, check: &str) -> Vec<String> {
        let mut scripts = scripts_started_by(check);
        scripts.retain(|script| self.own_scripts.contains(script));
        scripts
    }
}

/// The paths outside the project that a command has in the place of a program, or of an interpreter's script.
fn scripts_started_by(command: &str) -> Vec<String> {
    let mut scripts = Vec::new();
    for words in statements(command) {
        let mut words = words.into_iter().skip_while(|word| fits(STARTERS, word) || word.contains('='));
        let Some(program) = words.next() else { continue };
        if fits(INTERPRETERS, program.rsplit('/').next().unwrap_or_default()) {
            scripts.extend(words.find(|word| !word.starts_with('-')));
        }
        scripts.push(program);
    }
    scripts.retain(|path| path.starts_with(['/', '~', '$']));
    scripts
}

/// Whether a file of this name is a script, although it cannot be run directly.
pub fn is_script_name(name: &str) -> bool {
    fits(ENDINGS, name)
}

#[cfg(test)]
mod tests {
    use super::scripts_started_by;

    #[test]
    fn a_path_that_is_only_read_is_no_script() {
        let command = "cat ~/notes.sh; A=1 /opt/x/bin/python3 -u ~/agent.py /data/in && exec $HOME/next ./own.sh";
        assert_eq!(scripts_started_by(command), ["~/agent.py", "/opt/x/bin/python3", "$HOME/next"]);
    }
}
