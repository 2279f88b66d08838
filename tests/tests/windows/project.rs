//! A repository and a home of one test's own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Project(TempDir);

impl Project {
    /// Its folders have spaces in their names. `stand-in` is on PATH, and `notes.txt` is committed.
    pub(crate) fn new(settings: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        let folders = ["my tools", "my home", "my project", "out"];
        folders.into_iter().for_each(|name| fs::create_dir(project.path(name)).unwrap());
        for name in ["stand-in"].into_iter().chain(env::var_os("LINUX_GIT").map(|_| "git")) {
            fs::copy(env!("CARGO_BIN_EXE_stand-in"), project.path(&format!("my tools/{name}.exe"))).unwrap();
        }
        project.git(&["init", "-b", "main"]).unwrap();
        let config = project.path("my project/.git/config");
        let identity = "[user]\nname = Test User\nemail = test@example.com\n";
        fs::write(&config, [&fs::read_to_string(&config).unwrap(), identity, settings].concat()).unwrap();
        project.commit("notes.txt", "one\n");
        project
    }

    pub(crate) fn commit(&self, file: &str, text: &str) {
        let path = self.path(&format!("my project/{file}"));
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        self.git(&["add", "-A"]).and_then(|_| self.git(&["commit", "-m", "Prepare"])).unwrap();
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(Path::new(name).iter().collect::<PathBuf>())
    }

    /// What it printed, if it succeeded.
    fn git(&self, args: &[&str]) -> Option<String> {
        let output = self.program("git", args).output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    }

    fn command(&self, args: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_autoloop-under-test"), args)
    }

    fn program(&self, program: &str, args: &[&str]) -> Command {
        let inherited = env::var_os("PATH").unwrap();
        let path = env::join_paths([self.path("my tools")].into_iter().chain(env::split_paths(&inherited))).unwrap();
        let mut command = Command::new(program);
        command.args(args).current_dir(self.path("my project")).stdin(Stdio::null());
        let homes = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "AUTOLOOP_HOME", "CLAUDE_CONFIG_DIR"];
        command.envs(homes.map(|name| (name, self.path("my home"))));
        command.env("PATH", path).env("OUT", self.path("out")).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    /// All that it printed.
    #[track_caller]
    pub(crate) fn autoloop(&self, args: &[&str], code: i32) -> String {
        let output = self.command(args).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(code), "{said}");
        said
    }

    pub(crate) fn spawn(&self, args: &[&str]) -> Child {
        self.command(args).spawn().unwrap()
    }

    pub(crate) fn status(&self) -> Value {
        serde_json::from_slice(&self.command(&["status", "--json"]).output().unwrap().stdout).unwrap()
    }

    /// A file on the run's branch.
    pub(crate) fn landed(&self, path: &str) -> Option<String> {
        self.git(&["cat-file", "blob", &format!("{}:{path}", self.status()["branch"].as_str().unwrap())])
    }

    /// Waits for a file in `OUT`, and gives its text.
    #[track_caller]
    pub(crate) fn out(&self, name: &str) -> String {
        let started = Instant::now();
        loop {
            match fs::read_to_string(self.path("out").join(name)) {
                Ok(text) if !text.is_empty() => return text,
                _ => assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting for {name}"),
            }
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// Whether the process that ran `stand-in hang NAME` still does.
    pub(crate) fn is_hanging(&self, name: &str) -> bool {
        File::open(self.path("out").join(format!("{name}.lock"))).unwrap().try_lock().is_err()
    }
}
