//! The questions that the rest of the crate asks about an agent.

use std::path::{Path, PathBuf};
use std::{env, io};

use autoloop_core::state::Runner;

use super::protocol::{Act, Context, Invocation};
use crate::host::paths::locate;

/// How the variables start that hold a key, for a CLI that can use any provider.
pub(super) const PROVIDER_KEYS: &[&str] =
    &["ANTHROPIC_", "OPENAI_", "GEMINI_", "OPENROUTER_", "DEEPSEEK_", "GROQ_", "MISTRAL_", "XAI_"];

/// One CLI. A path is inside its [`Home`], unless it starts with `~` or `$`.
pub(crate) struct Profile {
    pub(crate) program: &'static str,
    /// Its main folder, which it may write.
    pub(crate) home: Home,
    /// Other folders that it writes. They are made if they are missing.
    pub(crate) state_folders: &'static [&'static str],
    /// Other files that it writes.
    pub(crate) state_files: &'static [&'static str],
    /// What stays read-only, since the user's own sessions would obey it.
    pub(crate) settings: &'static [&'static str],
    /// Its stored login, which is hidden from everything else.
    pub(crate) stored_login: Option<&'static str>,
    /// How the variables of its login start.
    pub(crate) variables: &'static [&'static str],
    /// The further credentials that the user's choice of provider makes its own.
    pub(crate) provider: fn() -> Provider,
    /// The variables by which a process can tell that this CLI started it.
    pub(crate) session_markers: &'static [&'static str],
    /// The file to which it appends each typed prompt.
    pub(crate) history: Option<&'static str>,
    /// A project's files that can make it run programs, each with the text that shows that it does.
    pub(crate) hook_files: &'static [(&'static str, &'static str)],
    /// The deny rules, of the user and of a checkout, that would not do what they seem to.
    pub(crate) rule_problems: fn(&Path) -> Vec<String>,
    /// `None` for a CLI that runs only as part of `--command`.
    pub(crate) native: Option<Native>,
}

impl Profile {
    /// A CLI of which nothing more is known.
    pub(super) const fn new(program: &'static str, home: Home) -> Self {
        Self {
            program,
            home,
            state_folders: &[],
            state_files: &[],
            settings: &[],
            stored_login: None,
            variables: &[],
            provider: Provider::default,
            session_markers: &[],
            history: None,
            hook_files: &[],
            rule_problems: |_| Vec::new(),
            native: None,
        }
    }

    /// The variables that are no secret, and that it needs to find its login and to start.
    pub(crate) fn plain_variables(&self) -> impl Iterator<Item = &'static str> {
        self.home.variable.into_iter().chain(self.native.as_ref().and_then(|native| native.refuses_root_without))
    }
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
}

/// The credentials of a model provider that is not the CLI's usual one.
#[derive(Default)]
pub(crate) struct Provider {
    pub(crate) variable_prefixes: Vec<&'static str>,
    pub(crate) variable_names: Vec<String>,
    pub(crate) files: Vec<&'static str>,
}

/// A CLI that is a `--runner`: autoloop writes its arguments and reads its events.
pub(crate) struct Native {
    pub(crate) runner: Runner,
    pub(crate) program: &'static str,
    /// Its name in a sentence.
    pub(crate) title: &'static str,
    pub(crate) npm_package: &'static str,
    /// The variable through which a machine with no login gives it a key.
    pub(crate) key_variable: &'static str,
    /// Whether that key is billed even when a subscription is logged in.
    pub(crate) key_overrides_plan: bool,
    pub(crate) login: Login,
    pub(crate) reports: Reports,
    /// Whether it can contain itself where the engine has no fence.
    pub(crate) has_sandbox: bool,
    /// It refuses full access as root, unless this variable is 1.
    pub(crate) refuses_root_without: Option<&'static str>,
    /// What one event of its output says that the agent did. `None` for what is not an event of this CLI.
    pub(crate) acts: fn(&serde_json::Value) -> Option<Vec<Act>>,
    /// Takes the path of the program.
    pub(super) invocation: fn(PathBuf, &Context<'_>) -> io::Result<Invocation>,
}

impl Native {
    /// The path of the program, which on Windows may be a `.cmd` shim.
    pub(crate) fn find(&self) -> which::Result<PathBuf> {
        which::which(self.program)
    }

    pub(crate) fn install_command(&self) -> String {
        format!("npm install -g {}", self.npm_package)
    }
}

/// How to find out whether a CLI is logged in, with no model request.
pub(crate) struct Login {
    /// The arguments of a probe that fails when there is no login.
    pub(crate) probe: &'static [&'static str],
    /// What it then says, in lower case and without spaces. It may fail for other reasons too.
    pub(crate) logged_out: &'static [&'static str],
    /// Whether the probe would see the kind of login that this machine uses.
    pub(crate) probe_applies: fn() -> bool,
    /// The command that logs in.
    pub(crate) remedy: &'static str,
}

/// What a runner says of what a session used.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reports {
    Nothing,
    Tokens,
    CostAndTokens,
}
