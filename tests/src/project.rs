//! A repository, a home directory and an environment that belong to one test.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use tempfile::TempDir;

use crate::process::{Outcome, Running, restore_default_signals, wait_for};

pub const FULL_ACCESS: [&str; 2] = ["--permission-mode", "unattended-full-access"];
/// Passes unless there is a file called `broken`.
pub const GATE: &str = "test ! -e broken";
/// An agent that finishes any item with one new line in one file.
pub const DILIGENT: &str = r#"echo work >> "$AUTOLOOP_ITEM.txt"; report done"#;

/// Agents find `report OUTCOME` and `mark NAME` on PATH, and can leave evidence in `$OUT`.
pub struct Project {
    pub scratch: Utf8PathBuf,
    pub root: Utf8PathBuf,
    pub program: Utf8PathBuf,
    pub env: BTreeMap<String, String>,
    user: Option<u32>,
    _folder: TempDir,
}

impl Project {
    /// A repository on `main` with one commit.
    pub fn new(program: &str) -> Self {
        Self::named(program, "project")
    }

    pub fn named(program: &str, name: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("al-").tempdir().unwrap();
        let scratch = Utf8PathBuf::try_from(folder.path().canonicalize().unwrap()).unwrap();
        for name in ["home", "tmp", "out", "bin", name] {
            fs::create_dir(scratch.join(name)).unwrap();
        }
        let git = which::which("git").unwrap();
        let env = [
            ("PATH", format!("{scratch}/bin:{}:/usr/bin:/bin", git.parent().unwrap().display())),
            ("HOME", format!("{scratch}/home")),
            ("TMPDIR", format!("{scratch}/tmp")),
            ("OUT", format!("{scratch}/out")),
            ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
            ("TZ", "UTC".to_owned()),
        ];
        let env = env.map(|(name, value)| (name.to_owned(), value)).into();
        let project =
            Self { root: scratch.join(name), scratch, program: program.into(), env, user: None, _folder: folder };
        project.write(
            "../home/.gitconfig",
            "[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
        );
        project.tool(
            "report",
            r#"printf '{"outcome":"%s","summary":"Work on %s"}' "$1" "$AUTOLOOP_ITEM" > "$AUTOLOOP_REPORT""#,
        );
        project.tool("mark", r#"echo "${2:-$PPID}" > "$OUT/.$1" && mv "$OUT/.$1" "$OUT/$1""#);
        project.sh("git init -q && echo hello > README.md && git add -A && git commit -qm Begin");
        project
    }

    /// Makes all later commands run without root's rights, if this test has them.
    pub fn drop_root(&mut self) {
        const NOBODY: u32 = 65534;
        if crate::process::is_root() {
            self.sh(&format!(
                "cp '{}' ../bin/autoloop; cd ..; chown {NOBODY} .; chown -R {NOBODY} home tmp out bin project",
                self.program
            ));
            (self.program, self.user) = (self.scratch.join("bin/autoloop"), Some(NOBODY));
        }
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.env.insert(name.to_owned(), value.to_string());
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes files and commits them.
    pub fn commit(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, content)| self.write(path, content));
        self.sh("git add -A && git commit -qm Prepare");
    }

    /// Puts a shell script on PATH.
    pub fn tool(&self, name: &str, script: &str) {
        // Written by another process: a file that this one has open may be inherited, and then cannot run.
        let path = self.scratch.join("bin").join(name);
        let text = format!("#!/bin/sh\n{script}\n");
        Outcome::of(self.command("sh").args(["-c", r#"printf %s "$1" > "$0""#, path.as_str(), &text])).exits(0);
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Writes a queue of these ids outside the repository, and gives its path.
    pub fn queue(&self, ids: &[impl AsRef<str>]) -> &'static str {
        let item = |id: &str| serde_json::json!({"id": id, "title": format!("Build {id}")});
        self.write("../queue.json", Value::from_iter(ids.iter().map(|id| item(id.as_ref()))).to_string());
        "../queue.json"
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.root).stdin(Stdio::null());
        self.user.iter().for_each(|user| _ = command.uid(*user).gid(*user));
        restore_default_signals(&mut command);
        command
    }

    /// Runs a script that has to succeed, and gives its trimmed output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self.command("sh").args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn spawn(&self, args: &[&str]) -> Running {
        Running::start(self.command(&self.program).args(args))
    }

    #[track_caller]
    pub fn autoloop(&self, args: &[&str]) -> Outcome {
        self.spawn(args).finish()
    }

    /// A command such as `run` or `start`, with a shell agent in full access, and [`GATE`] unless another is given.
    pub fn with_agent(&self, verb: &str, agent: &str, args: &[&str]) -> Command {
        let mut command = self.command(&self.program);
        command.args([verb, "--command", agent]).args(args);
        command.args(["--verify", GATE].iter().filter(|_| !args.contains(&"--verify")));
        command.args(FULL_ACCESS.iter().filter(|_| !args.contains(&FULL_ACCESS[0])));
        command
    }

    pub fn launch(&self, agent: &str, args: &[&str]) -> Running {
        Running::start(&mut self.with_agent("run", agent, args))
    }

    #[track_caller]
    pub fn run(&self, agent: &str, args: &[&str]) -> Outcome {
        self.launch(agent, args).finish()
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.autoloop(&["status", "--json"]).json()
    }

    #[track_caller]
    pub fn wait_for_phase(&self, phase: &str) {
        wait_for(phase, || self.autoloop(&["status", "--json"]).stdout.contains(&format!("\"phase\": \"{phase}\"")));
    }

    pub fn branch(&self) -> String {
        self.status()["branch"].as_str().unwrap().to_owned()
    }

    /// As in `a=gated b=blocked`.
    pub fn statuses(&self) -> String {
        let word = |item: &Value| {
            format!(
                "{}={}",
                item["id"].as_str().unwrap(),
                item["evidence"].as_str().or(item["status"].as_str()).unwrap()
            )
        };
        self.status()["state"]["queue"].as_array().unwrap().iter().map(word).collect::<Vec<_>>().join(" ")
    }

    /// The files that the run branch adds, changes or deletes, without its records.
    pub fn landed(&self) -> String {
        let changed = self.sh(&format!("git diff --name-only main...{} -- . ':!.claude/autonomous'", self.branch()));
        changed.replace('\n', " ")
    }

    pub fn log(&self) -> String {
        let branch = self.branch();
        self.sh(&format!("git show {branch}:.claude/autonomous/{}-log.md", branch.rsplit('/').next().unwrap()))
    }

    /// Waits for `mark NAME` or any other file in `$OUT`, and gives its text.
    #[track_caller]
    pub fn out(&self, name: &str) -> String {
        let path = self.scratch.join("out").join(name);
        wait_for(name, || path.exists());
        fs::read_to_string(path).unwrap().trim().to_owned()
    }

    #[track_caller]
    pub fn pid(&self, name: &str) -> u32 {
        self.out(name).parse().unwrap()
    }

    pub fn has_out(&self, name: &str) -> bool {
        self.scratch.join("out").join(name).exists()
    }

    /// Adds a bare `origin` that has `main`.
    pub fn add_remote(&self) -> Utf8PathBuf {
        self.sh("git init -q --bare ../remote.git && git remote add origin \"$(cd ../remote.git && pwd)\" && git push -q origin main");
        self.scratch.join("remote.git")
    }

    /// Another machine, with a clone of `remote`.
    pub fn clone_of(program: &str, remote: &Utf8Path) -> Self {
        let mut clone = Self::new(program);
        clone.sh(&format!("git clone -q '{remote}' ../clone"));
        clone.root = clone.scratch.join("clone");
        clone
    }
}
