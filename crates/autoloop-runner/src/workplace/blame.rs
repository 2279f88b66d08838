//! Finding out whether the fence or the worktree is why a command fails, and what it lacks.
//!
//! The command is tried again with more shown to it, but only where its writes are thrown away, it can reach no host,
//! and its output is not kept. So nothing is given away before the user has been asked.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use autoloop_core::ports::{CommandJob, Monitor, Site};
use autoloop_core::state::{Measurement, Network, Posture};
use autoloop_core::{Need, Obstacle, fence};

use super::clues::Clues;
use super::commands::{environment_of, is_trusted, run_sealed, run_throwaway};
use super::differences;
use super::launch::Confinement;
use crate::fence::{Bounds, Enclosure, Fence, dropped_variables, has_overlays};
use crate::host::paths::locate;
use crate::host::temp::scratch_folder;

/// Someone is waiting for the run to start.
const TIME_TO_SEARCH: Duration = Duration::from_mins(5);
/// With more than this many in one folder, the folder is named in their place.
const MOST_NAMED: usize = 4;
/// bubblewrap takes a limited number of arguments.
const MOST_ENTRIES: usize = 500;

/// Sets the measurement's obstacle, or says that the command tests the user's checkout.
pub(super) fn look_into(
    site: &Site,
    job: &CommandJob,
    failed: &mut Measurement,
    monitor: &mut dyn Monitor,
) -> io::Result<()> {
    if job.posture == Posture::UnattendedFullAccess || is_trusted(site, job) || failed.strayed_to.is_some() {
        return Ok(());
    }
    let scratch = scratch_folder()?;
    let bounds = environment_of(site, job, Confinement::Fence, scratch.path()).bounds()?;
    let clues = Clues::new(site, &bounds, job, &failed.output);
    let mut suspected = failed.obstacle.take().map(|refused| refused.needs().to_vec()).unwrap_or_default();
    suspected.extend(clues.sockets());

    monitor.action("finding out whether the sandbox is the cause");
    let mut search = Search { site, job, monitor, deadline: Instant::now() + TIME_TO_SEARCH, watches_ports: true };
    let everything = candidates(site, &bounds, &clues);
    let can_try = !Fence::probe().is_missing() && !failed.lacks_service;
    let widest = if can_try { search.widest(&everything) } else { None };
    match &widest {
        Some(widest) if widest.passed || !widest.local_ports.is_empty() => {
            let found = search.fewest(&everything, widest);
            if found.len() > 2 * MOST_NAMED {
                failed.obstacle = Some(Obstacle::Unnamed);
                return Ok(());
            }
            if widest.passed && !found.is_empty() {
                failed.strayed_to = found.iter().find_map(|need| source_in_checkout(site, need));
                failed.obstacle = Some(Obstacle::Lacks(found));
                return Ok(());
            }
            suspected.extend(found);
            if !widest.passed {
                // No try gets past the server, so only the output can tell what is needed after it.
                suspected.extend(clues.needs());
            }
            if job.network == Network::Restricted {
                let is_allowed = |host: &&String| site.grants.allow_host.contains(host);
                suspected.extend(widest.local_ports.iter().filter(|host| !is_allowed(host)).cloned().map(Need::Host));
            }
        }
        // It fails with all that could be shown, and for no lack of a host or a service.
        Some(widest) if !widest.was_held_back && job.services.is_empty() => {}
        _ => suspected.extend(clues.needs()),
    }
    if can_try {
        failed.lacks_files = search.files_of_checkout();
    }
    if !failed.lacks_files.is_empty() {
        return Ok(());
    }
    let suspected = Vec::from_iter(BTreeSet::from_iter(suspected));
    failed.strayed_to = suspected.iter().find_map(|need| source_in_checkout(site, need));
    if !suspected.is_empty() {
        failed.obstacle = Some(Obstacle::MayLack(suspected));
    } else if job.network == Network::Restricted && fence::shows_a_direct_connection(&failed.output) {
        failed.obstacle = Some(Obstacle::DirectConnection);
    }
    Ok(())
}

/// The hidden variables, the paths that are named, the checkout, and all that is in the home directory.
fn candidates(site: &Site, bounds: &Bounds, clues: &Clues<'_>) -> Vec<Need> {
    let in_home = locate("~").map(|home| entries(&home)).unwrap_or_default();
    let named = clues.named_paths();
    let others = in_home.into_iter().chain(site.checkout.clone());
    let others = others.filter(|path| !bounds.shows(path) && !named.contains(path));
    let mut needs: Vec<_> = named.iter().filter_map(|path| usable(path)).map(Need::Write).collect();
    needs.extend(others.filter_map(|path| widest_need(&path)));
    let variables = dropped_variables(&[], &site.grants).into_keys().filter_map(|name| name.into_string().ok());
    needs.into_iter().chain(variables.map(Need::Variable)).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).take(MOST_ENTRIES).collect()
}

/// To throw a write away takes an overlay or else a copy, and none is made of what the command has not even named.
fn widest_need(path: &Path) -> Option<Need> {
    let text = usable(path)?;
    Some(if path.is_dir() && has_overlays() { Need::Write(text) } else { Need::Read(text) })
}

fn usable(path: &Path) -> Option<String> {
    path.to_str().filter(|_| path.is_file() || path.read_dir().is_ok()).map(str::to_owned)
}

/// The path from the checkout's top, if it is a part of the project that the worktree has too.
fn source_in_checkout(site: &Site, need: &Need) -> Option<String> {
    let (Need::Read(path) | Need::Write(path)) = need else { return None };
    let inside = Path::new(path).strip_prefix(site.checkout.as_ref()?).ok()?;
    let own = site.worktree.join(inside).canonicalize().ok()?;
    let is_source = own.starts_with(site.worktree.canonicalize().ok()?) && !inside.starts_with(".git");
    let shown = if inside.as_os_str().is_empty() { Path::new(path) } else { inside };
    is_source.then(|| shown.display().to_string())
}

/// How far a try got.
struct Reach {
    passed: bool,
    /// The ports of this machine's servers that it tried, as `localhost:PORT`.
    local_ports: BTreeSet<String>,
    /// It may have failed for a host or a write that no try can give it.
    was_held_back: bool,
}

struct Search<'a> {
    site: &'a Site,
    job: &'a CommandJob,
    monitor: &'a mut dyn Monitor,
    deadline: Instant,
    /// Whether a decoy answers on each port on which this machine has a server.
    watches_ports: bool,
}

impl Search<'_> {
    /// How far the command gets with all that could be shown.
    fn widest(&mut self, everything: &[Need]) -> Option<Reach> {
        let watched = self.try_with(everything)?;
        if watched.local_ports.is_empty() {
            return Some(watched);
        }
        // A client may take a decoy for its server, so only a pass with none shows that it can do without.
        self.watches_ports = false;
        let unwatched = self.try_with(everything)?;
        self.watches_ports = !unwatched.passed;
        Some(if unwatched.passed { unwatched } else { watched })
    }

    /// `None` if it was stopped, or if the sandbox could not be built.
    fn try_with(&mut self, needs: &[Need]) -> Option<Reach> {
        let (mut site, network) = (self.site.clone(), Enclosure::default());
        needs.iter().for_each(|need| site.grants.allow(need));
        if *Fence::probe() != Fence::Bubblewrap {
            let run = run_sealed(&site, self.job, self.monitor).ok()??;
            return Some(Reach { passed: run.passed(), local_ports: BTreeSet::new(), was_held_back: true });
        }
        if self.watches_ports {
            network.watch_local_ports().ok()?;
        }
        let run = run_throwaway(&site, self.job, Some(&network), self.monitor).ok()??;
        let tried: Vec<_> = network.refusals().iter().map(|refusal| refusal.host().to_owned()).collect();
        let is_decoy = |host: &&String| self.watches_ports && host.starts_with("localhost:");
        let local_ports: BTreeSet<_> = tried.iter().filter(is_decoy).cloned().collect();
        let was_held_back = !tried.is_empty() || run.output.to_lowercase().contains("read-only file system");
        let reach = Reach { passed: run.passed() && local_ports.is_empty(), local_ports, was_held_back };
        (!run.output.starts_with("bwrap: ")).then_some(reach)
    }

    /// The fewest of the checkout's own files with which the command passes, if it passes with them all.
    fn files_of_checkout(&mut self) -> Vec<String> {
        let Some(checkout) = &self.site.checkout else { return Vec::new() };
        let all = differences::between(checkout, &self.site.worktree);
        let mut passes_with = |paths: &[String]| {
            let sources = Vec::from_iter(paths.iter().map(|path| checkout.join(path).display().to_string()));
            let copy = |(from, to): (&String, &String)| {
                format!("cp -pR -- {} {}\n", shell_words::quote(from), shell_words::quote(to))
            };
            let mut job = self.job.clone();
            job.command.insert_str(0, &String::from_iter(sources.iter().zip(paths).map(copy)));
            let mut search = Search { job: &job, monitor: &mut *self.monitor, watches_ports: false, ..*self };
            let needs = Vec::from_iter(sources.into_iter().map(Need::Read));
            Instant::now() < search.deadline && search.try_with(&needs).is_some_and(|reach| reach.passed)
        };
        // One that passes with none of them has failed by chance.
        if all.is_empty() || !passes_with(&all) || passes_with(&[]) {
            return Vec::new();
        }
        fence::fewest(&all, &mut passes_with)
    }

    /// Once the time is up, nothing more is found to be needless.
    fn is_enough(&mut self, needs: &[Need], widest: &Reach) -> bool {
        let is_as_far = |reach: Reach| reach.passed || (!widest.passed && reach.local_ports == widest.local_ports);
        Instant::now() < self.deadline && self.try_with(needs).is_some_and(is_as_far)
    }

    /// The least with which the command gets as far as it did with `everything`.
    fn fewest(&mut self, everything: &[Need], widest: &Reach) -> Vec<Need> {
        if self.is_enough(&[], widest) {
            return Vec::new();
        }
        let mut open = fence::fewest(everything, &mut |some| self.is_enough(some, widest));
        let mut settled = Vec::new();
        while let Some(need) = open.pop() {
            let (Need::Read(path) | Need::Write(path)) = &need else {
                settled.push(need);
                continue;
            };
            let others = [&open[..], &settled].concat();
            let mut is_enough = |some: &[Need]| self.is_enough(&[&others, some].concat(), widest);
            let inner: Vec<_> = entries(path.as_ref()).iter().filter_map(|entry| widest_need(entry)).collect();
            let fewer = (!inner.is_empty() && is_enough(&inner)).then(|| fence::fewest(&inner, &mut is_enough));
            let read = Need::Read(path.clone());
            match fewer {
                Some(fewer) if fewer.len() <= MOST_NAMED => open.extend(fewer),
                _ if need == read || is_enough(std::slice::from_ref(&read)) => settled.push(read),
                _ => settled.push(need),
            }
        }
        // One try that failed by chance would otherwise have the user asked for more than is needed.
        for need in settled.clone() {
            let others: Vec<_> = settled.iter().filter(|other| **other != need).cloned().collect();
            if !others.is_empty() && self.is_enough(&others, widest) {
                settled = others;
            }
        }
        settled.sort();
        settled
    }
}
