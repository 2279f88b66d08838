//! A repository and a home of one test's own. They are made with no `git.exe`, which Wine does not have.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use gix::objs::tree::EntryKind;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Project(TempDir);

impl Project {
    /// Its folders have spaces in their names. `stand-in` is on PATH, and `notes.txt` is committed.
    pub(crate) fn new(settings: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        ["my tools", "my home", "out"].into_iter().for_each(|name| fs::create_dir(project.path(name)).unwrap());
        fs::copy(env!("CARGO_BIN_EXE_stand-in"), project.path("my tools/stand-in.exe")).unwrap();
        let root = project.path("my project");
        gix::init(&root).unwrap();
        let config = fs::read_to_string(root.join(".git/config")).unwrap();
        let identity = "[user]\nname = Test User\nemail = test@example.com\n";
        fs::write(root.join(".git/config"), [&config, identity, settings].concat()).unwrap();

        let repository = project.repository();
        let oid = repository.write_blob("one\n").unwrap().detach();
        let entry = gix::objs::tree::Entry { mode: EntryKind::Blob.into(), filename: "notes.txt".into(), oid };
        let tree = repository.write_object(gix::objs::Tree { entries: vec![entry] }).unwrap();
        repository.commit("HEAD", "Begin", tree, gix::commit::NO_PARENT_IDS).unwrap();
        repository.index_from_tree(&tree).unwrap().write(Default::default()).unwrap();
        fs::write(root.join("notes.txt"), "one\n").unwrap();
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(Path::new(name).iter().collect::<PathBuf>())
    }

    fn repository(&self) -> gix::Repository {
        gix::open_opts(self.path("my project"), gix::open::Options::isolated()).unwrap()
    }

    fn command(&self, args: &[&str]) -> Command {
        let inherited = env::var_os("PATH").unwrap();
        let path = env::join_paths([self.path("my tools")].into_iter().chain(env::split_paths(&inherited))).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_autoloop-under-test"));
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
        let (repository, status) = (self.repository(), self.status());
        let tree = repository.find_reference(status["branch"].as_str().unwrap()).unwrap().peel_to_tree().unwrap();
        let entry = tree.lookup_entry(path.split('/')).unwrap()?;
        Some(String::from_utf8(entry.object().unwrap().data.clone()).unwrap())
    }

    /// Waits for a file in `OUT`, and gives its text.
    #[track_caller]
    pub(crate) fn out(&self, name: &str) -> String {
        let started = Instant::now();
        loop {
            match fs::read_to_string(self.path("out").join(name)) {
                Ok(text) if !text.is_empty() => return text,
                _ => assert!(started.elapsed() < Duration::from_secs(150), "gave up waiting for {name}"),
            }
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// Whether the process that ran `stand-in hang NAME` still does.
    pub(crate) fn is_hanging(&self, name: &str) -> bool {
        File::open(self.path("out").join(format!("{name}.lock"))).unwrap().try_lock().is_err()
    }
}
