//! The repository in which one case is played once. It has the base's history and nothing that came later.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use crate::write::worktrees;
use autoloop_core::eval::{self, BRANCH, Case, HiddenTests, Interruption, Play, Setup};
use autoloop_core::ports::Request;
use autoloop_core::report::{Span, SpanKind};
use autoloop_core::state::{Lane, Spend};
use autoloop_core::{Engine, EngineError, Grants, HaltHandle, paths};
use camino::{Utf8Path, Utf8PathBuf};

use super::{NewEngine, REFS, cases};
use crate::error::{Context, GitError};
use crate::store::objects;
use crate::system::git::Git;
use crate::system::remove::clear_away;
use crate::worktree::copy;
use crate::{Checkout, Run, RunRepository};

/// What tells an agent how to work. A case gets these as they are today, since they are what is being tried.
const INSTRUCTIONS: [&str; 6] = [
    ":(glob)**/CLAUDE.md",
    ":(glob)**/AGENTS.md",
    ".claude/rules",
    ".claude/skills",
    ".claude/agents",
    ".claude/commands",
];
const COMMITS_FETCHED: &str = "--depth=50";

type Result<T> = std::result::Result<T, EngineError>;

pub(super) struct Stage<'a> {
    pub(super) source: &'a Checkout,
    pub(super) folder: Utf8PathBuf,
    pub(super) lane: Lane,
    pub(super) new_engine: NewEngine,
    /// Is given the halt of each engine.
    pub(super) on_engine: &'a dyn Fn(HaltHandle),
}

/// How a play ended.
pub(super) enum Ending {
    Played(Play),
    /// For this reason, which says nothing of the case. It can be carried on.
    Interrupted(Interruption),
}

impl Stage<'_> {
    /// Plays the case, or goes on from where an earlier call was stopped.
    pub(super) fn play(&self, case: &Case, repeat: u32, setup: &Setup) -> Result<Ending> {
        let (checkout, run) = match open(&self.folder) {
            Some((checkout, run)) => (checkout, Some(run)),
            None => (self.build(case, &setup.grants)?, None),
        };
        let repository = checkout.lock(BRANCH, &setup.grants)?.ok_or_else(|| GitError::Busy(BRANCH.to_owned()))?;
        let mut engine = self.engine(repository)?;
        match run.map(|run| eval::interruption(&run.state)) {
            None => engine.start(setup.state.clone(), &checkout.head()?.commit)?,
            Some(Some(_)) => drop(checkout.files(BRANCH).post(&Request::Resume(Box::new(setup.amendment())))?),
            Some(None) => {}
        }
        engine.run()?;
        drop(engine);

        let run = checkout.find_run(BRANCH)?;
        if let Some(why) = eval::interruption(&run.state) {
            return Ok(Ending::Interrupted(why));
        }
        let item = case.work.queue.first().map_or(&case.id, |item| &item.id);
        let mut play = eval::result(case.id.clone(), repeat, item, &run.state, seconds(&checkout, &run));
        if let Some(tests) = case.hidden.as_ref().filter(|_| play.failure.is_none()) {
            play.failure = self.failure_of(tests, &checkout, &run, &setup.grants)?;
        }
        if play.failure.is_some() {
            self.keep_evidence(&play, &checkout)?;
        }
        Ok(Ending::Played(play))
    }

    /// The stage is about to go, so this is all that tells a wrong agent from an unfair test.
    fn keep_evidence(&self, play: &Play, checkout: &Checkout) -> std::result::Result<(), GitError> {
        let name = play.case.as_str().replace(|c: char| !c.is_alphanumeric(), "-");
        let folder = self.source.failed_plays().join(format!("{name:.60}-{}", play.repeat));
        fs::create_dir_all(&folder).on("create", &folder)?;
        let diff = ["diff", "--no-color", "--no-ext-diff", "main", BRANCH, "--", &format!(":!{}", paths::RECORD_DIR)];
        let diff = Git::new(checkout.root(), "show the play's change").args(diff).run()?;
        fs::write(folder.join("change.diff"), diff).on("write in", &folder)?;
        for log in checkout.files(BRANCH).transcripts().read_dir_utf8().into_iter().flatten().flatten() {
            fs::copy(log.path(), folder.join(log.file_name())).on("copy", log.path())?;
        }
        Ok(())
    }

    fn engine(&self, mut repository: RunRepository) -> Result<Engine> {
        let hidden = [&self.source.db.root, &self.source.db.common_dir].map(PathBuf::from);
        let runs = worktrees::home(self.source)?.join(worktrees::FOLDER);
        repository.on_stage = Some((self.lane, hidden.into_iter().chain([runs]).collect()));
        (self.new_engine)(repository).inspect(|engine| (self.on_engine)(engine.halt_handle()))
    }

    /// The tests come into this repository only now that its agent has gone.
    fn failure_of(
        &self,
        tests: &HiddenTests,
        checkout: &Checkout,
        run: &Run,
        grants: &Grants,
    ) -> Result<Option<String>> {
        let commit = cases::with_tests(&checkout.db, run.tip, &self.source.db, tests)?;
        match self.engine(checkout.scratch(grants)?)?.baseline(&checkout.runnable_state(run)?, &commit) {
            Err(EngineError::SetUp(run)) => Ok(Some(format!("with the hidden tests, the set-up {}", run.result()))),
            Err(error) => Err(error),
            Ok(baseline) => Ok(eval::hidden_failure(&baseline)),
        }
    }

    fn build(&self, case: &Case, grants: &Grants) -> std::result::Result<Checkout, GitError> {
        let (source, root) = (&self.source.db, self.folder.join(REPOSITORY));
        clear_away(&self.folder)?;
        fs::create_dir_all(&root).on("create", &root)?;
        let git = || {
            let settings = ["user.name=autoloop", "user.email=autoloop@localhost", "protocol.file.allow=always"];
            Git::new(&root, "make the case's repository").settings(settings).env("GIT_LFS_SKIP_SMUDGE", "1")
        };
        let (format, base) = (format!("--object-format={}", source.repo.object_hash()), case.base.as_str());
        git().args(["init", "--quiet", "--template=", &format]).run()?;
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", COMMITS_FETCHED];
        git().args(fetch).args([source.common_dir.as_str(), &format!("{REFS}{base}")]).run()?;
        git().args(["checkout", "--quiet", "-B", "main", base]).run()?;
        git().args(["rm", "-r", "--quiet", "--ignore-unmatch", "--", paths::RECORD_DIR]).args(INSTRUCTIONS).run()?;
        self.copy(&root, self.source.instructions()?.iter())?;
        git().args(["add", "--all", "--force"]).run()?;
        git().args(["commit", "--quiet", "--allow-empty", "--no-gpg-sign", "-m", "Use today's instructions"]).run()?;
        self.copy(&root, copy::files_to_copy(&source.root, &grants.copy)?.iter())?;
        Ok(Checkout::discover(&root)?.with_home(&self.folder))
    }

    fn copy<'a>(&self, root: &Utf8Path, paths: impl Iterator<Item = &'a String>) -> std::result::Result<(), GitError> {
        for path in paths {
            let (from, to) = (self.source.root().join(path), root.join(path));
            fs::create_dir_all(to.parent().unwrap_or(root)).and_then(|()| fs::copy(from, &to)).on("copy", path)?;
        }
        Ok(())
    }
}

/// In a stage's folder.
const REPOSITORY: &str = "project";

fn open(folder: &Utf8Path) -> Option<(Checkout, Run)> {
    let root = Some(folder.join(REPOSITORY)).filter(|root| root.join(".git/HEAD").exists())?;
    let checkout = Checkout::discover(root).ok()?.with_home(folder);
    checkout.run(BRANCH).ok()?.map(|run| (checkout, run))
}

/// What the play in this folder has used so far.
pub(super) fn spent(folder: &Utf8Path) -> Spend {
    open(folder).map(|(_, run)| run.state.spend().clone()).unwrap_or_default()
}

/// Removes a stage. A run in it is ended first, and its services with it.
pub(super) fn strike(folder: &Utf8Path, new_engine: NewEngine) -> std::result::Result<(), GitError> {
    if let Some((checkout, _)) = open(folder).filter(|(_, run)| run.state.ending().is_none()) {
        // It is thrown away whatever comes of this.
        checkout.deliver(BRANCH, &Request::CancelNow, Duration::ZERO, new_engine).ok();
    }
    clear_away(folder).map(drop)
}

/// Without the waits, which say nothing of the case.
fn seconds(checkout: &Checkout, run: &Run) -> f64 {
    let messages = checkout.own_commits(run).filter_map(|id| objects::message(&checkout.db.repo, id).ok());
    let spans = messages.flat_map(|message| Span::in_message(&message).collect::<Vec<_>>());
    let spans = spans.filter(|span| matches!(span.kind, SpanKind::Work | SpanKind::Gate));
    spans.fold(0.0, |sum, span| sum + span.to.duration_since(span.from).as_secs_f64())
}

impl Checkout {
    /// The folder that holds the change and the transcripts of each play that failed in the latest eval.
    #[doc(hidden)]
    pub fn failed_plays(&self) -> Utf8PathBuf {
        self.db.common_dir.join("autoloop/.checkout/failed-plays")
    }

    /// The paths of the instructions in the checkout, committed or not.
    pub(super) fn instructions(&self) -> std::result::Result<Vec<String>, GitError> {
        let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"];
        let listed = Git::new(self.root(), "list the instructions").args(list).args(INSTRUCTIONS).run()?;
        Ok(listed.split('\0').filter(|path| self.root().join(path).is_file()).map(str::to_owned).collect())
    }
}
