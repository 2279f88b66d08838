//! Keeps a run's services up.
//!
//! A service is detached and carries a marker of its own, so it outlives the engine, and the next
//! engine finds it by that marker and not by a process id.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use autoloop_core::ports::{Flow, Monitor, RUN_MARKER, Site};
use autoloop_core::state::Service;
use autoloop_core::text;

use super::launch::{Confinement, Environment};
use crate::fence::{Lifetime, Trade};
use crate::process::{self, End, Launch};

const READY_TIMEOUT: Duration = Duration::from_mins(1);
const LOOK_EVERY: Duration = Duration::from_secs(2);
/// With this after a command, the shell stays as the marked ancestor of a server that overwrites its own environment.
const STAY: &str = "\nexit $?";
const LARGEST_LOG: u64 = 8 * 1024 * 1024;

/// Held while services are looked at or started, so that two lanes do not both start one.
static TENDING: Mutex<()> = Mutex::new(());

/// Which services are started anew before a process.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Restart {
    /// Only those that have exited. A gate may be using the others.
    IfDead,
    IfDown,
    /// Also those that have `restart` set, so that they run the code that is being verified.
    AsDeclared,
}

/// The services of one agent or command. As its monitor, it restarts those that die meanwhile.
pub(super) struct Services<'a> {
    site: &'a Site,
    all: &'a [Service],
    folders: &'a [String],
    confinement: Confinement<'a>,
    monitor: &'a mut dyn Monitor,
    looked: Instant,
    /// What marks its checks. Ending what one has left must not end a gate that runs meanwhile.
    checks_marker: &'a str,
}

impl<'a> Services<'a> {
    pub(super) fn new(
        site: &'a Site,
        all: &'a [Service],
        folders: &'a [String],
        confinement: Confinement<'a>,
        monitor: &'a mut dyn Monitor,
    ) -> Self {
        Self { site, all, folders, confinement, monitor, looked: Instant::now(), checks_marker: &site.marker }
    }

    pub(super) fn for_processes_of(self, site: &'a Site) -> Self {
        Self { checks_marker: &site.marker, ..self }
    }

    /// Waits until each service is ready, in order. The inner error says which is not, and why.
    pub(super) fn ensure(&mut self, restart: Restart) -> io::Result<Result<(), String>> {
        if self.all.is_empty() {
            return Ok(Ok(()));
        }
        let _turn = TENDING.lock();
        self.stop_those_on_another_network()?;
        for (nth, service) in self.all.iter().enumerate() {
            let marker = marker(self.site, nth);
            let is_stale = restart == Restart::AsDeclared && service.restart;
            if !is_stale && process::has_marked(&marker) && (restart == Restart::IfDead || self.is_ready(nth)?) {
                continue;
            }
            process::end_marked(&marker);
            if let Err(why) = self.start_and_wait(nth)? {
                process::end_marked(&marker);
                let log = fs::read(self.log(nth)).unwrap_or_default();
                let last = text::plain(&String::from_utf8_lossy(&log[log.len().saturating_sub(1500)..]));
                return Ok(Err(format!(
                    "the service {} {why}; mend it, or its [[service]] in autoloop.toml. Its output ended:\n{last}",
                    name(service)
                )));
            }
        }
        Ok(Ok(()))
    }

    /// A restricted network ends with its engine, and nothing can reach a service that is left in one.
    fn stop_those_on_another_network(&self) -> io::Result<()> {
        let own = self.confinement.enclosure().map(|network| network.identity()).transpose()?;
        let (own, note) = (own.map(|identity| identity.to_string()), folder(self.site).join("network"));
        if fs::read_to_string(&note).ok() == own {
            return Ok(());
        }
        stop_all(self.site);
        own.map_or(Ok(()), |own| fs::create_dir_all(folder(self.site)).and_then(|()| fs::write(note, own)))
    }

    fn start_and_wait(&mut self, nth: usize) -> io::Result<Result<(), String>> {
        let service = &self.all[nth];
        // If the check passes with no service, something else may hold its port. Ours would then die at once.
        let settle = if self.is_ready(nth)? { Duration::from_secs(1) } else { Duration::ZERO };
        self.monitor.action(&format!("starting the service {}", name(service)));
        self.start(nth)?;
        let (started, timeout) = (Instant::now(), service.timeout.map_or(READY_TIMEOUT, |timeout| timeout.get()));
        loop {
            let is_ready = started.elapsed() >= settle && self.is_ready(nth)?;
            match (process::has_marked(&marker(self.site, nth)), is_ready) {
                (true, true) => return Ok(Ok(())),
                (false, _) if !settle.is_zero() => {
                    return Ok(Err(
                        "exited, and its check passes without it, so another program may hold its port".into()
                    ));
                }
                (false, _) => return Ok(Err("exited before it was ready (it has to stay in the foreground)".into())),
                _ if started.elapsed() > timeout + settle || self.monitor.pulse() == Flow::Stop => {
                    return Ok(Err(format!(
                        "was not ready after {}s, by `{}`",
                        started.elapsed().as_secs(),
                        text::one_line(&service.ready, 200)
                    )));
                }
                _ => std::thread::sleep(Duration::from_millis(50)),
            }
        }
    }

    fn start(&self, nth: usize) -> io::Result<()> {
        let script = format!("{}{}", self.all[nth].command, if cfg!(unix) { STAY } else { "" });
        let mut command = self.launch(nth, &script, Lifetime::Run)?.into_command();
        fs::create_dir_all(&self.site.transcripts)?;
        let log = File::options().create(true).append(true).open(self.log(nth))?;
        command.env(RUN_MARKER, marker(self.site, nth)).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        process::spawn_detached(command)
    }

    fn is_ready(&mut self, nth: usize) -> io::Result<bool> {
        let (timeout, marker) = (Duration::from_secs(10), Some(self.checks_marker.to_owned()));
        let mut launch = Launch { timeout, marker, ..self.launch(nth, &self.all[nth].ready, Lifetime::Engine)? };
        launch.command.env(RUN_MARKER, self.checks_marker);
        Ok(process::supervise(launch, self.monitor, &mut ())?.end == End::Exited(0))
    }

    fn launch(&self, nth: usize, script: &str, lifetime: Lifetime) -> io::Result<Launch> {
        let scratch = folder(self.site).join(nth.to_string());
        fs::create_dir_all(&scratch)?;
        let mut command = process::shell(script);
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        Environment {
            site: self.site,
            item: None,
            iteration: 0,
            confinement: self.confinement,
            agents: &[],
            scratch: &scratch,
            lifetime,
            folders: self.folders,
            may_begin_project: false,
            trade: Trade::Command,
            scripts: self.site.grants.scripts_for(script.trim_end_matches(STAY)),
        }
        .launch(command)
    }

    fn log(&self, nth: usize) -> PathBuf {
        self.site.transcripts.join(format!("service-{}.log", nth + 1))
    }
}

impl Monitor for Services<'_> {
    fn pulse(&mut self) -> Flow {
        if self.looked.elapsed() > LOOK_EVERY
            && let Ok(_turn) = TENDING.try_lock()
        {
            self.looked = Instant::now();
            for nth in 0..self.all.len() {
                if self.log(nth).metadata().is_ok_and(|log| log.len() > LARGEST_LOG) {
                    File::create(self.log(nth)).ok();
                }
                if !process::has_marked(&marker(self.site, nth)) {
                    self.start(nth).ok();
                }
            }
        }
        self.monitor.pulse()
    }

    fn action(&mut self, action: &str) {
        self.monitor.action(action);
    }
}

pub(super) fn stop_all(site: &Site) {
    let started = folder(site).read_dir().into_iter().flatten().flatten();
    for nth in started.filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
        process::end_marked(&marker(site, nth));
    }
    fs::remove_dir_all(folder(site)).ok();
}

/// Holds a temporary folder for each service that has been started.
fn folder(site: &Site) -> PathBuf {
    let mut name = site.worktree.clone().into_os_string();
    name.push(".services");
    name.into()
}

fn marker(site: &Site, nth: usize) -> String {
    format!("{}:service-{nth}", site.marker)
}

fn name(service: &Service) -> String {
    format!("`{}`", text::one_line(service.name.as_ref().unwrap_or(&service.command), 80))
}
