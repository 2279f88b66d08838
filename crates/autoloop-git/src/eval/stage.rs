//! The repository in which one case is played once. It has the base's history and nothing that came later.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use crate::write::worktrees;
use autoloop_core::eval::{self, BRANCH, Case, Interruption, Play, Setup};
use autoloop_core::ports::{CommitId, Request};
use autoloop_core::report::{Span, SpanKind};
use autoloop_core::state::{Lane, Spend, State};
use autoloop_core::{Engine, EngineError, Grants, Halt, Step, paths};
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;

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

/// A case that is being played.
pub(super) struct Stage {
    source: Checkout,
    pub(super) folder: Utf8PathBuf,
    pub(super) case: Case,
    repeat: u32,
    setup: Setup,
    lane: Lane,
    new_engine: NewEngine,
    /// `None` until its repository has been opened.
    act: Option<(Checkout, Engine, Act)>,
}

/// What the play's engine is doing.
enum Act {
    Baseline,
    Night {
        wakes_at: Timestamp,
    },
    /// The gate runs on this commit, which has the agent's work and the hidden tests.
    HiddenTests(Box<(Play, State)>, CommitId),
}

/// How a play ended.
pub(super) enum Ending {
    Played(Play),
    /// For this reason, which says nothing of the case. It can be carried on.
    Interrupted(Interruption),
}

impl Stage {
    pub(super) fn new(
        source: Checkout,
        folder: Utf8PathBuf,
        (case, repeat): (Case, u32),
        setup: Setup,
        lane: Lane,
        new_engine: NewEngine,
    ) -> Self {
        Self { source, folder, case, repeat, setup, lane, new_engine, act: None }
    }

    /// Has the play end soon, in such a way that it can be carried on.
    pub(super) fn suspend(&mut self) {
        if let Some((_, engine, act)) = &mut self.act {
            engine.halt_handle().halt(Halt::Suspend);
            if let Act::Night { wakes_at } = act {
                *wakes_at = Timestamp::MIN;
            }
        }
    }

    /// Plays on for about `patience`. The first call goes on from where an earlier play was stopped.
    pub(super) fn poll(&mut self, patience: Duration) -> Result<Option<Ending>> {
        let (checkout, mut engine, mut act) = match self.act.take() {
            Some(act) => act,
            None => self.begin()?,
        };
        match &mut act {
            Act::Baseline => {
                let (state, parent) = (&self.setup.state, &checkout.head()?.commit);
                if let Some(baseline) = engine.poll_baseline(state, parent, patience)? {
                    if let Some(obstacle) = baseline.obstacle() {
                        return Err(EngineError::Sandbox(obstacle.clone()));
                    }
                    engine.begin(state.clone(), parent, baseline)?;
                    act = Act::Night { wakes_at: Timestamp::MIN };
                }
            }
            Act::Night { wakes_at } if Timestamp::now() < *wakes_at => std::thread::sleep(patience),
            Act::Night { wakes_at } => match engine.poll(patience)? {
                Some(Step::Waiting { until, .. }) => *wakes_at = until.unwrap_or(Timestamp::MAX),
                Some(Step::Ended(_) | Step::Suspended) => {
                    drop(engine);
                    return self.after_night(checkout);
                }
                _ => {}
            },
            Act::HiddenTests(played, commit) => {
                let (play, state) = &mut **played;
                play.failure = match engine.poll_baseline(state, commit, patience) {
                    Err(EngineError::SetUp(run)) => Some(format!("with the hidden tests, the set-up {}", run.result())),
                    Err(error) => return Err(error),
                    Ok(Some(baseline)) => eval::hidden_failure(&baseline),
                    Ok(None) => {
                        self.act = Some((checkout, engine, act));
                        return Ok(None);
                    }
                };
                return self.played(play.clone(), &checkout).map(Some);
            }
        }
        self.act = Some((checkout, engine, act));
        Ok(None)
    }

    fn begin(&self) -> Result<(Checkout, Engine, Act)> {
        let (checkout, run) = match open(&self.folder) {
            Some((checkout, run)) => (checkout, Some(run)),
            None => (self.build(&self.case, &self.setup.grants)?, None),
        };
        let repository = checkout.lock(BRANCH, &self.setup.grants)?.ok_or_else(|| GitError::Busy(BRANCH.to_owned()))?;
        let engine = self.engine(repository)?;
        let Some(run) = run else { return Ok((checkout, engine, Act::Baseline)) };
        if eval::interruption(&run.state).is_some() {
            checkout.files(BRANCH).post(&Request::Resume(Box::new(self.setup.amendment())))?;
        }
        Ok((checkout, engine, Act::Night { wakes_at: Timestamp::MIN }))
    }

    fn after_night(&mut self, checkout: Checkout) -> Result<Option<Ending>> {
        let (run, case) = (checkout.find_run(BRANCH)?, &self.case);
        if let Some(why) = eval::interruption(&run.state) {
            return Ok(Some(Ending::Interrupted(why)));
        }
        let item = case.work.queue.first().map_or(&case.id, |item| &item.id);
        let play = eval::result(case.id.clone(), self.repeat, item, &run.state, seconds(&checkout, &run));
        let Some(tests) = case.hidden.as_ref().filter(|_| play.failure.is_none()) else {
            return self.played(play, &checkout).map(Some);
        };
        // The tests come into this repository only now that its agent has gone.
        let commit = cases::with_tests(&checkout.db, run.tip, &self.source.db, tests)?;
        self.bring_large_files(checkout.root(), commit.as_str())?;
        let engine = self.engine(checkout.scratch(&self.setup.grants)?)?;
        let act = Act::HiddenTests(Box::new((play, checkout.runnable_state(&run)?)), commit);
        self.act = Some((checkout, engine, act));
        Ok(None)
    }

    fn played(&self, play: Play, checkout: &Checkout) -> Result<Ending> {
        if play.failure.is_some() {
            self.keep_evidence(&play, checkout)?;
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

    /// The user's own solution may be in their checkout, in any other of their worktrees, or in a run's.
    fn engine(&self, mut repository: RunRepository) -> Result<Engine> {
        let listed =
            Git::new(self.source.root(), "list the worktrees").args(["worktree", "list", "--porcelain"]).run()?;
        let others = listed.lines().filter_map(|line| line.strip_prefix("worktree ")).map(PathBuf::from);
        let mut hidden = Vec::from_iter(others.filter(|other| !self.folder.starts_with(other)));
        hidden.extend([&self.source.db.root, &self.source.db.common_dir].map(PathBuf::from));
        hidden.push(worktrees::home(&self.source)?.join(worktrees::FOLDER));
        hidden.extend(worktrees::usual_folders().into_iter().flatten());
        repository.on_stage = Some((self.lane, hidden));
        (self.new_engine)(repository)
    }

    /// Copies what Git LFS stores for the files of one commit, and for no later one.
    fn bring_large_files(&self, root: &Utf8Path, commit: &str) -> std::result::Result<(), GitError> {
        let (from, to) = (self.source.db.common_dir.join("lfs/objects"), root.join(".git/lfs/objects"));
        if !from.exists() {
            return Ok(());
        }
        let args =
            ["grep", "--no-color", "--no-line-number", "--no-column", "-hIE", "^oid sha256:[0-9a-f]{64}$", commit];
        let pointers = Git::new(root, "look for large files").args(args).output()?.stdout;
        for id in pointers.lines().filter_map(|line| line.strip_prefix("oid sha256:")) {
            let folder = format!("{}/{}", &id[..2], &id[2..4]);
            let (source, place) = (from.join(&folder).join(id), to.join(&folder).join(id));
            if source.exists() && !place.exists() {
                fs::create_dir_all(to.join(&folder)).and_then(|()| fs::copy(&source, &place)).on("copy", &source)?;
            }
        }
        // The user may have installed Git LFS for that repository alone.
        let config = self.source.db.repo.config_snapshot();
        for key in ["clean", "smudge", "process", "required"].map(|name| format!("filter.lfs.{name}")) {
            if let Some(value) = config.string(key.as_str()) {
                Git::new(root, "set Git LFS up").args(["config", "--", &key, &value.to_string()]).run()?;
            }
        }
        Ok(())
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
        self.bring_large_files(&root, base)?;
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
