//! The questions that the rest of the crate asks about an agent.

use std::path::{Path, PathBuf};
use std::{env, io};

use autoloop_core::fence::{Allowed, Target};
use autoloop_core::ports::Site;
use autoloop_core::state::Runner;

use super::protocol::{Context, Invocation};
use crate::host::paths::locate;
use crate::host::{shim, variables};

/// One CLI. A path is inside its [`Home`], unless it starts with `~` or `$`.
pub(crate) struct Profile {
    /// Its main folder. In the fence a session has its own in that place, with only what is listed here.
    pub(crate) home: Home,
    /// What it reads, and cannot write, since the user's own sessions would obey it. Names are parted by spaces.
    pub(crate) settings: &'static str,
    /// Its stored logins. It may write those, since a login that it has renewed is the only one that still works.
    pub(crate) logins: &'static str,
    /// JSON files that mix its login with other things. A session gets a copy with only these keys.
    pub(crate) copied: &'static [(&'static str, &'static str)],
    /// How the variables of its login start.
    pub(crate) variables: &'static [&'static str],
    /// What the user's choice of provider makes its own.
    pub(crate) provider: fn() -> Provider,
    /// Set to 1 on a restricted network, where what they switch off would only be refused.
    pub(crate) quiet_variables: &'static [&'static str],
    /// The exit code that means that it has no login.
    pub(crate) logged_out_code: Option<i32>,
    /// The variables by which a process can tell that this CLI started it.
    pub(crate) session_markers: &'static [&'static str],
    /// The file to which it appends each typed prompt.
    pub(crate) history: Option<&'static str>,
    /// A project's files that can make it run programs, each with the text that shows that it does.
    pub(crate) hook_files: &'static [(&'static str, &'static str)],
    /// The deny rules, of the user and of a checkout, that would not do what they seem to.
    pub(crate) rule_problems: fn(&Path) -> Vec<String>,
    pub(crate) native: Native,
}

impl Profile {
    /// A CLI of which nothing more is known.
    pub(super) const fn new(native: Native, home: Home) -> Self {
        Self {
            home,
            settings: "",
            logins: "",
            copied: &[],
            variables: &[],
            provider: Provider::default,
            quiet_variables: &[],
            logged_out_code: None,
            session_markers: &[],
            history: None,
            hook_files: &[],
            rule_problems: |_| Vec::new(),
            native,
        }
    }

    /// The variables that are no secret, and that it needs to find its login and to start.
    pub(crate) fn plain_variables(&self) -> impl Iterator<Item = &'static str> {
        self.home.variable.into_iter().chain(self.native.refuses_root_without)
    }

    /// The folder that takes the place of its main one in a fenced session with this scratch folder.
    pub(crate) fn own_folder(&self, scratch: &Path) -> PathBuf {
        scratch.join(self.native.program)
    }

    /// Whether it is known where its model is, so that a restricted network can let it through.
    pub(crate) fn has_known_provider(&self) -> bool {
        let provider = (self.provider)();
        !provider.hosts.trim().is_empty() || !self.addresses(provider).is_empty()
    }

    /// Lets its provider through a restricted network: the usual hosts, and the addresses that the user has set.
    pub(crate) fn allow_provider(&self, allowed: &mut Allowed) {
        let provider = (self.provider)();
        allowed.add_listed(&provider.hosts);
        self.addresses(provider).into_iter().for_each(|target| allowed.add_usual(target));
    }

    fn addresses(&self, Provider { mut addresses, variable_prefixes, .. }: Provider) -> Vec<Target> {
        let is_own = |name: &str| self.variables.iter().chain(&variable_prefixes).any(|own| name.starts_with(own));
        addresses.extend(variables().into_iter().filter(|(name, _)| is_own(name) && is_address(name)).map(|it| it.1));
        addresses.iter().filter_map(|address| Target::of_url(address)).collect()
    }
}

/// Tells by its name whether a variable belongs to one of these CLIs, or to the provider that it uses.
pub(crate) fn own_variables<'a>(profiles: impl IntoIterator<Item = &'a Profile>) -> impl Fn(&str) -> bool {
    let (mut prefixes, mut names) = (Vec::new(), Vec::new());
    for profile in profiles {
        let provider = (profile.provider)();
        prefixes.extend(profile.variables.iter().copied().chain(provider.variable_prefixes));
        names.extend(provider.variable_names.into_iter().chain(profile.home.variable.map(str::to_owned)));
    }
    move |name| names.iter().any(|own| own == name) || prefixes.iter().any(|own| name.starts_with(own))
}

/// Whether a variable of this name says where a provider is.
pub(super) fn is_address(name: &str) -> bool {
    ["_BASE_URL", "_API_BASE", "_ENDPOINT"].iter().any(|ending| name.ends_with(ending))
}

/// Where a CLI keeps its settings and state.
pub(crate) struct Home {
    /// The variable that moves it.
    pub(super) variable: Option<&'static str>,
    pub(super) default: &'static str,
}

impl Home {
    pub(super) const fn at(default: &'static str) -> Self {
        Self { variable: None, default }
    }

    pub(crate) fn folder(&self) -> Option<PathBuf> {
        self.given(|name| env::var_os(name).map(PathBuf::from))
    }

    /// Where it is for a process with other variables.
    pub(super) fn given(&self, value_of: impl Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
        self.variable.and_then(value_of).filter(|moved| moved.is_absolute()).or_else(|| locate(self.default))
    }

    /// Where a path of the profile is.
    pub(crate) fn locate(&self, path: &str) -> Option<PathBuf> {
        if path.starts_with(['~', '$']) { locate(path) } else { Some(self.folder()?.join(path)) }
    }

    /// The files that such a path names. Its last part may begin with `*`.
    pub(crate) fn matches(&self, path: &str) -> Vec<PathBuf> {
        let Some((folder, ending)) = path.split_once('*') else { return Vec::from_iter(self.locate(path)) };
        let entries = self.locate(folder).and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| path.to_string_lossy().ends_with(ending)).collect()
    }
}

/// What a CLI needs to reach the model provider that the user has chosen.
#[derive(Default)]
pub(crate) struct Provider {
    pub(crate) variable_prefixes: Vec<&'static str>,
    pub(crate) variable_names: Vec<String>,
    pub(crate) files: Vec<&'static str>,
    /// Its usual hosts, parted by spaces.
    pub(super) hosts: String,
    /// The URLs in the CLI's settings.
    pub(super) addresses: Vec<String>,
}

/// A CLI as a `--runner`: autoloop writes its arguments and reads its events.
pub(crate) struct Native {
    pub(crate) runner: Runner,
    pub(crate) program: &'static str,
    /// Its name in a sentence.
    pub(crate) title: &'static str,
    /// The command that installs it.
    pub(crate) install: &'static str,
    /// The variable through which a machine with no login gives it a key.
    pub(crate) key_variable: &'static str,
    /// Whether that key is billed even when a subscription is logged in.
    pub(crate) key_overrides_plan: bool,
    pub(crate) login: Login,
    pub(crate) reports: Reports,
    /// Whether it says how full the plan's usage limits are.
    pub(crate) reports_windows: bool,
    /// If it can contain itself where the engine has no fence, the arguments that run a command so.
    pub(crate) own_sandbox: Option<&'static [&'static str]>,
    /// All that a line of its log holds when a request has failed, and it may sleep before the next.
    pub(super) retry_log: &'static [&'static str],
    /// It refuses full access as root, unless this variable is 1.
    pub(crate) refuses_root_without: Option<&'static str>,
    /// Which of the project's files of instructions it reads by itself there. It is given the others.
    pub(super) reads_itself: fn(&Site) -> &'static str,
    /// Takes the path of the program.
    pub(super) invocation: fn(PathBuf, &Context<'_>) -> io::Result<Invocation>,
}

impl Native {
    /// A CLI that reports nothing, and cannot be asked about its login.
    pub(super) const fn new(
        runner: Runner,
        program: &'static str,
        invocation: fn(PathBuf, &Context<'_>) -> io::Result<Invocation>,
    ) -> Self {
        Self {
            runner,
            program,
            title: program,
            install: "",
            key_variable: "",
            key_overrides_plan: false,
            login: Login::by(program),
            reports: Reports::Nothing,
            reports_windows: false,
            own_sandbox: None,
            retry_log: &[],
            refuses_root_without: None,
            reads_itself: |_| "",
            invocation,
        }
    }

    /// The path of the program.
    pub(crate) fn find(&self) -> which::Result<PathBuf> {
        which::which(self.program).map(shim::program_behind)
    }

    /// The probe, if it would see the kind of login that this machine uses.
    pub(crate) fn login_probe(&self) -> Option<&Probe> {
        self.login.probe.as_ref().filter(|probe| (probe.applies)())
    }
}

/// A CLI's login.
pub(crate) struct Login {
    pub(crate) probe: Option<Probe>,
    /// What the user does to log in, as in "run `codex login`".
    pub(crate) remedy: &'static str,
    /// Why the login might not last the night inside the fence.
    pub(crate) in_fence: fn() -> Option<String>,
}

impl Login {
    pub(super) const fn by(remedy: &'static str) -> Self {
        Self { probe: None, remedy, in_fence: || None }
    }

    /// Of a CLI that speaks the Agent Client Protocol when it has these arguments.
    pub(super) const fn tried_with(self, args: &'static [&'static str]) -> Self {
        Self { probe: Some(Probe { args, logged_out: LoggedOut::RefusesSession, applies: || true }), ..self }
    }
}

/// How to find out whether a CLI is logged in, with no model request.
pub(crate) struct Probe {
    pub(crate) args: &'static [&'static str],
    pub(crate) logged_out: LoggedOut,
    pub(super) applies: fn() -> bool,
}

/// How a probe shows that there is no login.
pub(crate) enum LoggedOut {
    /// It fails with one of these, given in lower case and without spaces. It may fail for other reasons too.
    Says(&'static [&'static str]),
    /// It refuses to open a session of the Agent Client Protocol.
    RefusesSession,
}

/// What a runner says of what a session used.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reports {
    Nothing,
    Tokens,
    Cost,
    CostAndTokens,
    /// It depends on the user's command.
    Unknown,
}
