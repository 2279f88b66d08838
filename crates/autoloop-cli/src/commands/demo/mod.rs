//! `demo`: a short night in a scratch repository. Only the agent is scripted.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, io};

use crate::error::{Error, Exit, Result};
use crate::local::store::wait_until;
use crate::terminal;

const PROJECT: [(&str, &str); 5] = [
    ("EXAMPLES.md", "- [ ] Show upper on a name\n- [ ] Show upper on a sentence\n- [ ] Show upper on nothing\n"),
    ("text.sh", include_str!("project/text.sh")),
    ("tests/run.sh", include_str!("project/run.sh")),
    ("tests/upper.sh", "is 'upper shouts' \"$(upper hello)\" HELLO\n"),
    ("TODO.md", include_str!("project/TODO.md")),
];

pub(crate) fn demo() -> Result {
    play().map_err(|error| Error::Refused(format!("the demo failed: {error}; it needs git and sh on PATH")))?;
    Ok(Exit::Done)
}

fn play() -> io::Result<()> {
    let stage = Stage::build()?;
    terminal::say(
        "This is the real engine, real git and a real test suite. The agent is scripted: no model is called.\n",
    );
    let mut engine = stage.run_of("TODO.md", "agent.sh")?.arg("--review").spawn()?;

    let half_done = stage.folder.join("half-done");
    wait_until(Duration::from_secs(60), || half_done.exists() || !matches!(engine.try_wait(), Ok(None)));
    engine.kill().and_then(|()| engine.wait())?;
    if !half_done.exists() {
        return Err(io::Error::other("the run stopped early"));
    }
    terminal::say(
        "\n\nThe demo has just killed the engine with SIGKILL, in the middle of an edit. Now it runs `autoloop run` again.\n",
    );
    // Two items end blocked, so the run stops with work left.
    if stage.autoloop(&["run"])?.status()?.code() != Some(3) {
        return Err(io::Error::other("the run did not end as scripted"));
    }
    terminal::say(
        "\nNow a second list, with --parallel 3. Each agent has a lane, and one verifier lands their changes in turn.\n",
    );
    if !stage.run_of("EXAMPLES.md", "lane.sh")?.args(["--parallel", "3"]).stdout(Stdio::null()).status()?.success() {
        return Err(io::Error::other("the lanes did not end as scripted"));
    }
    let (folder, project) = (stage.folder.to_string_lossy(), stage.folder.join("project"));
    terminal::print(&format!(
        "\nBoth branches are in {}. Delete the folder above it when you have seen enough.",
        project.display()
    ));
    match terminal::confirm("Open the board, and go through the morning of that night in your browser?", None) {
        Some(true) => return stage.board(),
        _ if cfg!(windows) => terminal::print("`autoloop board` in that folder shows its morning in your browser."),
        _ => terminal::print(&format!(
            "To go through its morning in your browser: cd {0}/project && AUTOLOOP_DEMO={0} autoloop board",
            shell_words::quote(&folder)
        )),
    }
    Ok(())
}

struct Stage {
    folder: PathBuf,
}

impl Stage {
    fn build() -> io::Result<Self> {
        let stage = Self { folder: tempfile::Builder::new().prefix("autoloop-demo-").tempdir()?.keep() };
        fs::create_dir_all(stage.folder.join("project/tests"))?;
        for (path, content) in PROJECT {
            fs::write(stage.folder.join("project").join(path), content)?;
        }
        fs::write(stage.folder.join("agent.sh"), include_str!("agent.sh"))?;
        fs::write(stage.folder.join("lane.sh"), include_str!("lane.sh"))?;
        fs::write(
            stage.folder.join("gitconfig"),
            "[user]\nname = autoloop demo\nemail = demo@localhost\n[init]\ndefaultBranch = main\n",
        )?;
        for args in [
            &["init", "--quiet"][..],
            &["add", "--all"],
            &["commit", "--quiet", "--message", "Start a library of text helpers"],
        ] {
            if !stage.command(Path::new("git")).args(args).status()?.success() {
                return Err(io::Error::other(format!("`git {}` did not work", args[0])));
            }
        }
        Ok(stage)
    }

    /// Nothing of the user's own git set-up or autoloop folder is read or written.
    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os()
            .filter(|(name, _)| name.to_string_lossy().starts_with("GIT_") && name != "GIT_EXEC_PATH")
        {
            command.env_remove(name);
        }
        command.env("GIT_CONFIG_GLOBAL", self.folder.join("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("AUTOLOOP_HOME", &self.folder).env("AUTOLOOP_DEMO", &self.folder);
        command.current_dir(self.folder.join("project")).stdin(Stdio::null());
        command
    }

    /// Ctrl-C reaches the board too, which then ends as this does.
    fn board(&self) -> io::Result<()> {
        self.autoloop(&["board"])?.status().map(drop)
    }

    fn run_of(&self, list: &str, script: &str) -> io::Result<Command> {
        let folder = if cfg!(windows) { "%AUTOLOOP_DEMO%" } else { "$AUTOLOOP_DEMO" };
        let mut command =
            self.autoloop(&["run", "--queue", list, "--command", &format!("sh \"{folder}/{script}\"")])?;
        command.args(["--verify", "sh tests/run.sh", "--permission-mode", "unattended-full-access"]);
        Ok(command)
    }

    fn autoloop(&self, args: &[&str]) -> io::Result<Command> {
        let mut command = self.command(&std::env::current_exe()?);
        command.args(args);
        Ok(command)
    }
}
