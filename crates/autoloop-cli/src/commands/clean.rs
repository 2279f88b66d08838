//! `clean`: removes what ended runs have left.

use autoloop_core::state::STATE_FILE;
use autoloop_core::{Phase, text};
use autoloop_git::{Checkout, Run};
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::local::job::DriverJob;
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct CleanArgs {
    /// Also delete this ended run's branch
    #[arg(long, value_name = "BRANCH")]
    branch: Vec<String>,
    /// Also delete this kept attempt: a ref under refs/autoloop/
    #[arg(long, value_name = "REF")]
    attempt: Vec<String>,
    /// Without asking, also remove an ended run's prepared STATE.json, and its branch on the remote
    #[arg(long, short)]
    yes: bool,
}

pub(crate) fn clean(only: Option<&str>, args: &CleanArgs) -> Result {
    let checkout = select::checkout()?;
    let doomed = args.branch.iter().map(|name| Ok(checkout.find_run(name)?)).collect::<Result<Vec<_>>>()?;
    if let Some(run) = doomed.iter().find(|run| run.presence.phase != Phase::Ended) {
        return Err(Error::Refused(format!(
            "{0} has not ended; `autoloop cancel --run {0}` ends it",
            run.state.branch
        )));
    }
    if let Some(name) = args.attempt.iter().find(|name| !name.starts_with("refs/autoloop/")) {
        return Err(Error::Usage(format!(
            "`{name}` is not a kept attempt; `git for-each-ref refs/autoloop` lists them"
        )));
    }
    let kept_before = checkout.kept_work()?;
    let say = |line: String| terminal::print(&text::plain(&line));
    for run in &doomed {
        DriverJob::read(checkout.files(&run.state.branch).directory()).map(|armed| armed.remove()).transpose()?;
        offer_leftovers(&checkout, run, args.yes)?;
    }
    let mut runs = only.map_or_else(|| select::all(&checkout), |name| Ok(vec![checkout.find_run(name)?]))?;
    runs.retain(|run| doomed.iter().all(|other| other.state.branch != run.state.branch));
    for name in doomed.iter().map(|run| &run.state.branch).chain(&args.attempt) {
        say(format!("Deleted {name}, which was at {}.", checkout.delete(name)?));
    }
    for branch in doomed.iter().map(|run| &run.state.branch) {
        checkout.kept_attempts(branch)?.iter().for_each(|name| say(format!("Kept {name}; --attempt deletes it.")));
    }
    for run in runs {
        let (branch, files) = (&run.state.branch, checkout.files(&run.state.branch));
        if run.presence.phase != Phase::Ended || files.is_locked() {
            say(format!("{branch}: left alone, because it has not ended."));
            continue;
        }
        DriverJob::read(files.directory()).map(|armed| armed.remove()).transpose()?;
        let did = if checkout.clean(branch)? { "removed its worktree and transcripts" } else { "clean already" };
        say(match checkout.kept_attempts(branch)?.len() {
            0 => format!("{branch}: {did}."),
            kept => format!("{branch}: {did}; it keeps {} that did not land.", text::count(kept, "attempt")),
        });
        // With --branch, a yes is not meant for the other runs.
        if doomed.is_empty() {
            offer_leftovers(&checkout, &run, args.yes)?;
        }
    }

    let had_spare = only.is_none() && checkout.clean_spare()?;
    if had_spare {
        say("Removed the worktree that `doctor` or `init` had set up.".to_owned());
    }
    match if only.is_none() { checkout.clean_orphans()? } else { 0 } {
        0 if checkout.run_branches()?.is_empty() && !had_spare && doomed.is_empty() => {
            say("Nothing to clean.".to_owned())
        }
        0 => {}
        orphans => say(format!("Removed the files of {} with no branch.", text::count(orphans, "run"))),
    }
    for name in checkout.kept_work()?.iter().filter(|name| !kept_before.contains(name)) {
        say(format!("Work that was in no branch is now kept at {name}; --attempt deletes it."));
    }
    for folder in checkout.undeletable()? {
        terminal::warn(&format!("{} holds another user's files; delete it as root", folder.display()));
    }
    Ok(Exit::Done)
}

fn offer_leftovers(checkout: &Checkout, run: &Run, has_yes: bool) -> Result<()> {
    let is_wanted = |what: &str| {
        let answer = if has_yes { Some(true) } else { terminal::confirm(&format!("Remove {what}?"), None) };
        answer.unwrap_or_else(|| {
            terminal::print(&text::plain(&format!("Kept {what}; --yes removes it.")));
            false
        })
    };
    let branch = &run.state.branch;
    if checkout.has_prepared_file_of(run) && is_wanted(&format!("{STATE_FILE}, from which {branch} was started")) {
        checkout.remove_prepared_file()?;
        terminal::print(&format!("Removed {STATE_FILE}."));
    }
    if let Some(remote) = checkout.pushed_to(run).filter(|remote| is_wanted(&format!("{branch} on {remote}"))) {
        match checkout.delete_pushed(run) {
            Ok(()) => terminal::print(&text::plain(&format!("Removed {branch} on {remote}."))),
            Err(error) => terminal::warn(&error.to_string()),
        }
    }
    Ok(())
}
