//! Finding and ending all the processes that one command started.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::{Duration, Instant};

use autoloop_core::ports::RUN_MARKER;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind};

const TERMINATE_AFTER: Duration = Duration::from_secs(1);
const KILL_AFTER: Duration = Duration::from_secs(3);
const GIVE_UP_AFTER: Duration = Duration::from_secs(5);
const OBSERVE_EVERY: Duration = Duration::from_secs(1);

/// The first signal by which a process is asked to stop.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StopSignal {
    Interrupt,
    Terminate,
}

/// A pid alone could have passed to another process.
type Identity = (Pid, u64);

pub(super) struct ProcessTree {
    root: Option<Pid>,
    markers: Vec<OsString>,
    known: BTreeSet<Identity>,
    observed: Option<Instant>,
}

impl ProcessTree {
    /// The descendants and the session of `root`, and all that carry one of `markers` with theirs.
    pub(super) fn new<'a>(root: Option<u32>, markers: impl IntoIterator<Item = &'a str>) -> Self {
        let markers = markers.into_iter().map(|marker| format!("{RUN_MARKER}={marker}").into()).collect();
        Self { root: root.map(Pid::from_u32), markers, known: BTreeSet::new(), observed: None }
    }

    /// Notes the members now and then, so that they are still known once orphaned.
    pub(super) fn observe(&mut self) {
        if self.observed.is_none_or(|last| last.elapsed() >= OBSERVE_EVERY) {
            self.members();
            self.observed = Some(Instant::now());
        }
    }

    /// Kills the members at once if together they hold more than `bytes` of memory, and says whether it did.
    pub(super) fn kill_if_it_holds(&mut self, bytes: u64) -> bool {
        let mut members = self.members();
        members.retain(|(pid, _)| Some(*pid) != self.root);
        let Ok(mut system) = System::new() else { return false };
        let (pids, details) = (Vec::from_iter(members.iter().map(|(pid, _)| *pid)), ProcessRefreshKind::nothing());
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&pids),
            false,
            details.without_tasks().with_memory(),
        );
        if system.processes().values().map(Process::memory).sum::<u64>() <= bytes {
            return false;
        }
        members.into_iter().for_each(|member| send(member, Signal::Kill));
        true
    }

    /// Asks, waits and kills, until no member but `spare` is left. Returns how many there were.
    pub(super) fn end(&mut self, first: StopSignal, spare: Option<u32>, pause: &mut dyn FnMut(Duration)) -> usize {
        let started = Instant::now();
        let mut signalled: BTreeSet<(Identity, bool)> = BTreeSet::new();
        loop {
            let mut members = self.members();
            members.retain(|(pid, _)| Some(pid.as_u32()) != spare);
            let waited = started.elapsed();
            if members.is_empty() || waited > GIVE_UP_AFTER {
                return signalled.iter().map(|(member, _)| member).collect::<BTreeSet<_>>().len();
            }
            let interrupt = first == StopSignal::Interrupt && waited < TERMINATE_AFTER;
            for member in members {
                let is_first = signalled.insert((member, interrupt));
                if waited >= KILL_AFTER {
                    send(member, Signal::Kill);
                } else if is_first {
                    send(member, if interrupt { Signal::Interrupt } else { Signal::Term });
                }
            }
            let next_look = Instant::now() + (waited / 4).clamp(Duration::from_millis(2), Duration::from_millis(50));
            while let Some(left) = next_look.checked_duration_since(Instant::now()) {
                pause(left);
            }
        }
    }

    fn members(&mut self) -> BTreeSet<Identity> {
        let Ok(mut system) = System::new() else { return BTreeSet::new() };
        let details = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let all = system.processes();
        let lineage = |pid: Pid| std::iter::successors(Some(pid), |child| all.get(child)?.parent()).take(all.len());
        let own: BTreeSet<_> = lineage(Pid::from_u32(std::process::id())).collect();
        let is_origin = |process: &Process| {
            let in_session = || cfg!(unix) && self.root.is_some() && process.session_id() == self.root;
            let is_marked = self.markers.iter().any(|marker| process.environ().contains(marker));
            !own.contains(&process.pid()) && (is_marked || self.known.contains(&identity(process)) || in_session())
        };
        let origins: BTreeSet<_> = all.values().filter(|process| is_origin(process)).map(Process::pid).collect();
        let is_member = |process: &&Process| {
            let is_alive = !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead);
            is_alive && lineage(process.pid()).any(|ancestor| origins.contains(&ancestor))
        };
        self.known = all.values().filter(is_member).map(identity).collect();
        self.known.clone()
    }
}

fn identity(process: &Process) -> Identity {
    (process.pid(), process.start_time())
}

/// Looks again right before signalling, since the list may be some milliseconds old.
fn send(member: Identity, signal: Signal) {
    let Ok(mut system) = System::new() else { return };
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[member.0]),
        false,
        ProcessRefreshKind::nothing().without_tasks(),
    );
    if let Some(process) = system.process(member.0).filter(|process| identity(process) == member) {
        // Windows has no polite signal, and bubblewrap would answer one by killing all that it holds.
        if signal == Signal::Kill || process.name() != "bwrap" {
            process.kill_with(signal).unwrap_or_else(|| process.kill());
        }
    }
}

/// Ends every process that carries the run's marker, with its descendants, and counts them.
pub(crate) fn end_marked(marker: &str) -> usize {
    end_all_marked([marker])
}

/// The same for several markers, in one look.
pub(crate) fn end_all_marked<'a>(markers: impl IntoIterator<Item = &'a str>) -> usize {
    ProcessTree::new(None, markers).end(StopSignal::Terminate, None, &mut std::thread::sleep)
}

/// Whether any process carries this marker.
pub(crate) fn has_marked(marker: &str) -> bool {
    !ProcessTree::new(None, [marker]).members().is_empty()
}

/// Whether a process with one of these names is running.
pub(crate) fn is_running(names: &[&str]) -> bool {
    let Ok(mut system) = System::new() else { return false };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    system.processes().values().any(|process| names.iter().any(|name| process.name() == *name))
}
