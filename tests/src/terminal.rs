//! A real 80×24 terminal: a tmux server of the test's own.

use crate::process::{Outcome, wait_for};
use crate::project::Project;

pub struct Terminal<'a> {
    project: &'a Project,
}

impl<'a> Terminal<'a> {
    /// Runs a shell line in which `autoloop` is the program under test, and shows its exit code.
    pub fn open(project: &'a Project, line: &str) -> Self {
        project.tool("autoloop", &format!("exec '{}' \"$@\"", project.program));
        let (terminal, line) = (Self { project }, format!("{line}; echo \"exit $?\"; cat"));
        terminal.tmux(&["new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", &line]).exits(0);
        terminal
    }

    /// Sends keys by their tmux names; any other word is typed.
    pub fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat()).exits(0);
    }

    /// The screen, once it holds `text`.
    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        let mut screen = String::new();
        wait_for(text, || {
            screen = self.tmux(&["capture-pane", "-p"]).stdout;
            screen.contains(text) || screen.lines().any(|line| line.starts_with("exit "))
        });
        assert!(screen.contains(text), "{text:?} is not on the screen:\n{screen}");
        screen
    }

    pub fn with_escapes(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-e"]).stdout
    }

    fn tmux(&self, args: &[&str]) -> Outcome {
        let socket = self.project.scratch.join("tmux");
        Outcome::of(self.project.command("tmux").args(["-u", "-f", "/dev/null", "-S", socket.as_str()]).args(args))
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}
