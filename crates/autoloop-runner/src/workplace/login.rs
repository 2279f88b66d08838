//! Whether a CLI is logged in, asked in the surroundings that its sessions have.

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use autoloop_core::ports::Site;
use autoloop_core::state::{Network, Posture, Runner};
use autoloop_core::{Grants, text};

use super::launch::{Confinement, Environment};
use crate::agents::{self, LoggedOut, LoginProbe, Probe};
use crate::fence::{Enclosure, Lifetime, Trade};
use crate::host::temp::scratch_folder;
use crate::process::{self, End, Launch, Unwatched};
use crate::readiness::NotReady;

const PROBE_TIMEOUT: Duration = Duration::from_secs(20);

/// Whether the CLI has a login in the default posture, as far as it can tell without a model request.
pub fn check_login(runner: Runner) -> Result<(), NotReady> {
    check_login_for(runner, Posture::WorkspaceContained, &Grants::default(), None)
}

/// The same for a run with this posture and these grants, in a checkout whose settings it may trust.
pub fn check_login_for(
    runner: Runner,
    posture: Posture,
    grants: &Grants,
    checkout: Option<&Path>,
) -> Result<(), NotReady> {
    let Some((cli, probe)) = agents::native(runner).and_then(|cli| Some((cli, cli.login_probe()?))) else {
        return Ok(());
    };
    let mut command = Command::new(cli.find().map_err(|_| NotReady::NotInstalled(runner))?);
    command.args(probe.args);
    match ask(command, probe, runner, posture, grants, checkout) {
        Ok(Some(said)) => Err(NotReady::Login { runner, said }),
        Ok(None) | Err(_) => Ok(()),
    }
}

/// What it says if it has no login.
///
/// Runs it in an empty folder, since a session does not see the checkout's local settings either.
fn ask(
    command: Command,
    probe: &Probe,
    runner: Runner,
    posture: Posture,
    grants: &Grants,
    checkout: Option<&Path>,
) -> io::Result<Option<String>> {
    let (folder, scratch, agents) = (scratch_folder()?, scratch_folder()?, agents::started_by(runner, None));
    let trusted = checkout.filter(|_| grants.trust_project);
    for (checkout, (file, _)) in
        agents.iter().flat_map(|agent| agent.hook_files).filter_map(|file| trusted.zip(Some(file)))
    {
        let copy = folder.path().join(file);
        copy.parent().map(fs::create_dir_all);
        fs::copy(checkout.join(file), copy).ok();
    }
    let mut site = Site::new(folder.path().into(), scratch.path().into(), folder.path().display().to_string());
    site.grants = grants.clone();
    let (enclosure, is_known) = (Enclosure::default(), agents.iter().all(|agent| agent.has_known_provider()));
    let confinement = match Confinement::of(posture, Network::Restricted, &enclosure) {
        Ok(restricted) if is_known => restricted,
        _ if posture == Posture::UnattendedFullAccess => Confinement::None,
        _ => Confinement::Fence,
    };
    let environment = Environment {
        site: &site,
        item: None,
        iteration: 0,
        confinement,
        agents: &agents,
        scratch: scratch.path(),
        lifetime: Lifetime::Engine,
        folders: &[],
        may_begin_project: false,
        trade: Trade::Agent,
        scripts: Vec::new(),
    };
    let launch = Launch { timeout: PROBE_TIMEOUT, ..environment.launch(command)? };
    let LoggedOut::Says(signs) = probe.logged_out else {
        let (mut dialogue, input) = LoginProbe::start(folder.path());
        process::supervise(Launch { input: Some(input), ..launch }, &mut Unwatched, &mut dialogue)?;
        return Ok(dialogue.refusal.map(|said| text::one_line(&said, 200)));
    };
    let answer = process::unwatched(launch)?;
    let said: String = answer.stdout.to_lowercase().split_whitespace().collect();
    let is_logged_out = answer.end != End::Exited(0) && signs.iter().any(|words| said.contains(words));
    Ok(is_logged_out.then(|| format!("says `{runner} {}`", probe.args.join(" "))))
}
