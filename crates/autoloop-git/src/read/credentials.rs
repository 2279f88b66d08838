//! The credentials that this machine has, and that nothing may publish.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

use autoloop_core::guard::secrets::{self, Secrets};
use autoloop_core::state::State;
use autoloop_core::{Grants, text};
use walkdir::{DirEntry, WalkDir};

use crate::checkout::Checkout;
use crate::error::Result;
use crate::system::git::Git;
use crate::worktree::copy;

/// How far below an untracked folder a `.env` file is looked for. Such a folder may hold a million built files.
const DEPTH: usize = 3;
/// These hold other people's packages, whose `.env` files are fixtures.
const PACKAGES: [&str; 5] = ["node_modules", "site-packages", "vendor", "target", ".git"];
const LARGEST_FILE: u64 = 1024 * 1024;

impl Checkout {
    /// What to take out of any text about the run of `state` before it is published.
    pub fn secrets(&self, state: &State) -> Result<Secrets> {
        let files = self.files(&state.branch);
        let variables =
            env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let in_files = self.env_file_values(&files.grants().unwrap_or_default())?;
        let mut secrets = Secrets::new(&[secrets::in_variables(variables), in_files].concat());
        secrets.learn_run(state);
        Ok(secrets)
    }

    /// A run that follows another up has that run's commands as they were recorded, without their credentials.
    /// Each gets them back from the latest run that has the very same command.
    pub(crate) fn inherit_credentials(&self, state: &mut State) -> Result<()> {
        fn inherit<T: Clone + PartialEq>(own: &mut T, recorded: &T, whole: &T) {
            if own == recorded {
                own.clone_from(whole);
            }
        }
        for branch in self.run_branches()? {
            if !state.given_commands().iter().any(|(_, command)| command.contains("[redacted")) {
                break;
            }
            let Ok(Some(run)) = self.run(&branch) else { continue };
            let Ok(whole) = run.state.with_credentials(self.files(&branch).journal()?.as_deref()) else { continue };
            for item in &mut state.queue {
                if let Some((recorded, whole)) = run.state.item(&item.id).zip(whole.item(&item.id)) {
                    inherit(&mut item.check, &recorded.check, &whole.check);
                    inherit(&mut item.minimize, &recorded.minimize, &whole.minimize);
                    inherit(&mut item.maximize, &recorded.maximize, &whole.maximize);
                }
            }
            let (own, recorded, whole) = (&mut state.settings, &run.state.settings, &whole.settings);
            inherit(&mut own.command, &recorded.command, &whole.command);
            inherit(&mut own.agent_args, &recorded.agent_args, &whole.agent_args);
            inherit(&mut own.setup, &recorded.setup, &whole.setup);
            inherit(&mut own.fix, &recorded.fix, &whole.fix);
            inherit(&mut own.verify, &recorded.verify, &whole.verify);
            inherit(&mut own.final_verify, &recorded.final_verify, &whole.final_verify);
            inherit(&mut own.services, &recorded.services, &whole.services);
        }
        Ok(())
    }

    /// The credentials in the `.env` files that git does not track, whether or not a run gets a copy of them.
    pub(crate) fn env_file_values(&self, grants: &Grants) -> Result<Vec<String>> {
        let mut values = BTreeSet::new();
        for path in self.env_files(grants)? {
            // A password manager may put a pipe there, which would never end.
            if fs::metadata(&path).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE)
                && let Ok(bytes) = fs::read(&path)
            {
                values.extend(secrets::in_env_file(&text::decode(&bytes).0));
            }
        }
        let in_doubt: String =
            values.iter().filter(|it| !secrets::is_unmistakable(it)).map(|it| format!("{it}\n")).collect();
        if !in_doubt.is_empty() {
            // A value that the project's own files have, as in `.env.example`, is no secret.
            let args = ["grep", "--cached", "--no-color", "--no-line-number", "--no-column", "-Fwoh", "-I", "-f", "-"];
            let git = Git::new(self.root(), "look for the project's defaults").env("GIT_NO_LAZY_FETCH", "1");
            let found = git.args(args).input(in_doubt).output()?;
            found.stdout.lines().for_each(|value| _ = values.remove(value));
        }
        Ok(values.into_iter().collect())
    }

    fn env_files(&self, grants: &Grants) -> Result<BTreeSet<PathBuf>> {
        let untracked =
            Git::new(self.root(), "list the untracked files").args(["ls-files", "-z", "--others", "--directory"]);
        let is_own = |entry: &DirEntry| !PACKAGES.iter().any(|name| entry.file_name() == *name);
        let mut paths = BTreeSet::new();
        for top in untracked.run()?.split_terminator('\0') {
            let below = WalkDir::new(self.root().join(top)).follow_root_links(false).max_depth(DEPTH);
            let below = below.into_iter().filter_entry(is_own).flatten();
            let found = below.filter(|entry| entry.file_name().to_str().is_some_and(secrets::is_env_file));
            paths.extend(found.map(DirEntry::into_path));
        }
        let copied = copy::files_to_copy(self.root(), &grants.copy).unwrap_or_default();
        paths.extend(copied.iter().filter(|path| path.contains(".env")).map(|path| self.root().join(path).into()));
        Ok(paths)
    }
}
