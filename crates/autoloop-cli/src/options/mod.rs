//! A run's options. Each is a flag and a key of `autoloop.toml`.

mod config;
mod meaning;

use autoloop_core::alert::WebhookFormat;
use autoloop_core::state::{Posture, Runner, Service};
use autoloop_core::time::Period;
use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use config::{all_or_some, on_or_focus, one_or_many};
use serde::{Deserialize, Serialize};

pub(crate) const CONFIG_FILE: &str = "autoloop.toml";
const EVERY_ITEM: &str = "*";

#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Options {
    /// Have an agent break the task into steps first
    #[arg(long, help_heading = "Work")]
    pub(crate) plan: bool,
    /// Find work in the project, once the queue is empty
    #[arg(long, value_name = "FOCUS", num_args = 0..=1, default_missing_value = "", help_heading = "Work")]
    #[serde(deserialize_with = "on_or_focus")]
    pub(crate) autopilot: Option<String>,
    /// The most changed lines in work that the autopilot chose [default: 400]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Work")]
    #[serde(alias = "max_diff_lines")]
    pub(crate) max_diff_lines: Option<u32>,
    /// Notes whose lines marked "TODO overnight" join an armed run
    #[arg(long, value_name = "FILE", help_heading = "Work")]
    pub(crate) scratchpad: Option<String>,
    /// Only in the config, as `[[service]]`.
    #[arg(skip)]
    #[serde(alias = "services")]
    pub(crate) service: Vec<Service>,

    /// The agent: claude, codex or command [default: the one that is installed]
    #[arg(long, help_heading = "Agent")]
    pub(crate) runner: Option<Runner>,
    /// A shell command as the agent; it gets the prompt on standard input
    #[arg(long, value_name = "SHELL", help_heading = "Agent")]
    pub(crate) command: Option<String>,
    /// The model to ask for
    #[arg(long, help_heading = "Agent")]
    pub(crate) model: Option<String>,
    /// One more argument for the agent's CLI
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, help_heading = "Agent")]
    #[serde(alias = "agent_arg", alias = "agent_args", alias = "agent-args", deserialize_with = "one_or_many")]
    pub(crate) agent_arg: Vec<String>,
    /// The runner to use while the first is at its usage limit
    #[arg(long, value_name = "RUNNER", help_heading = "Agent")]
    pub(crate) fallback: Option<Runner>,
    /// workspace-contained (the default) or unattended-full-access
    #[arg(long, value_name = "POSTURE", help_heading = "Agent")]
    #[serde(alias = "permission_mode")]
    pub(crate) permission_mode: Option<Posture>,
    /// One more rule for every prompt
    #[arg(long, value_name = "TEXT", help_heading = "Agent")]
    #[serde(alias = "limits", deserialize_with = "one_or_many")]
    pub(crate) limit: Vec<String>,
    /// The last line by which an agent with no report says done [default: LOOP_COMPLETE]
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new(), help_heading = "Agent")]
    pub(crate) promise: Option<String>,
    /// One more pattern that marks a failed agent's last output as a usage limit
    #[arg(long, value_name = "REGEX", help_heading = "Agent")]
    #[serde(alias = "limit_pattern", deserialize_with = "one_or_many")]
    pub(crate) limit_pattern: Vec<String>,

    /// The gate that every change must pass; "" for none [default: guessed from the project]
    #[arg(long, value_name = "SHELL", help_heading = "Verification")]
    pub(crate) verify: Option<String>,
    /// A command that succeeds once the task is done
    #[arg(long, value_name = "SHELL", help_heading = "Verification")]
    pub(crate) check: Option<String>,
    /// A command that prepares the new worktree, such as `npm ci`
    #[arg(long, value_name = "SHELL", help_heading = "Verification")]
    pub(crate) setup: Option<String>,
    /// Files to bring from the checkout, such as .env; they are never committed
    #[arg(long, value_name = "GLOB", help_heading = "Verification")]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) copy: Vec<String>,

    /// How often a failed gate is run again [default: 1, or 0 if it takes over five minutes]
    #[arg(long, value_name = "N", help_heading = "Guards")]
    #[serde(alias = "gate_retries")]
    pub(crate) gate_retries: Option<u32>,
    /// JUnit XML reports that the gate writes, to be counted in place of its output
    #[arg(long, value_name = "GLOB", help_heading = "Guards")]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) junit: Vec<String>,
    /// Let changes lower the number of tests: in the whole run, or with =ID in one item
    #[arg(long, value_name = "ID", num_args = 0..=1, require_equals = true, default_missing_value = EVERY_ITEM, help_heading = "Guards")]
    #[serde(alias = "allow_test_removal", deserialize_with = "all_or_some")]
    pub(crate) allow_test_removal: Vec<String>,
    /// More paths that no change may touch
    #[arg(long, value_name = "GLOB", help_heading = "Guards")]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) protect: Vec<String>,
    /// Paths that may change although they would be protected
    #[arg(long, value_name = "GLOB", help_heading = "Guards")]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) unprotect: Vec<String>,
    /// Files that may land although they are large, a .env, or hold what looks like a credential
    #[arg(long, value_name = "GLOB", help_heading = "Guards")]
    #[serde(alias = "allow_file", deserialize_with = "one_or_many")]
    pub(crate) allow_file: Vec<String>,
    /// Run new tests without the change even if the gate takes over five minutes
    #[arg(long, conflicts_with = "no_proof", help_heading = "Guards")]
    pub(crate) proof: bool,
    /// Never run new tests without the change
    #[arg(long, help_heading = "Guards")]
    #[serde(alias = "no_proof")]
    pub(crate) no_proof: bool,
    /// Have a second agent try to refute each change
    #[arg(long, help_heading = "Guards")]
    pub(crate) review: bool,
    /// The reviewer's runner; implies --review
    #[arg(long, value_name = "RUNNER", help_heading = "Guards")]
    #[serde(alias = "review_runner")]
    pub(crate) review_runner: Option<Runner>,
    /// The reviewer's model; implies --review
    #[arg(long, value_name = "MODEL", help_heading = "Guards")]
    #[serde(alias = "review_model")]
    pub(crate) review_model: Option<String>,
    /// Do not verify the tip in a clean checkout at the end
    #[arg(long, help_heading = "Guards")]
    #[serde(alias = "no_fresh_clone")]
    pub(crate) no_fresh_clone: bool,
    /// One more path that agent and gate may write
    #[arg(long, value_name = "PATH", help_heading = "Fence")]
    #[serde(alias = "allow_write", deserialize_with = "one_or_many")]
    pub(crate) allow_write: Vec<String>,
    /// A hidden path, such as ~/.aws, that they may read
    #[arg(long, value_name = "PATH", help_heading = "Fence")]
    #[serde(alias = "allow_read", deserialize_with = "one_or_many")]
    pub(crate) allow_read: Vec<String>,
    /// A variable that they get although it looks like a credential
    #[arg(long, value_name = "NAME", help_heading = "Fence")]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) env: Vec<String>,
    /// Let the repository's own agent hooks and MCP servers run
    #[arg(long, help_heading = "Fence")]
    #[serde(alias = "trust_project")]
    pub(crate) trust_project: bool,
    /// Start no iteration after this: 7am, 07:00, 8h or an RFC 3339 time
    #[arg(long, value_name = "WHEN", help_heading = "Stopping")]
    pub(crate) until: Option<String>,
    /// The most iterations [default: 20, or none with --until]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Stopping")]
    pub(crate) max: Option<u32>,
    /// Stop at this cost, in US dollars
    #[arg(long, value_name = "USD", help_heading = "Stopping")]
    #[serde(alias = "budget_usd")]
    pub(crate) budget_usd: Option<f64>,
    /// Stop at this many tokens of all kinds
    #[arg(long, value_name = "N", help_heading = "Stopping")]
    #[serde(alias = "budget_tokens")]
    pub(crate) budget_tokens: Option<u64>,
    /// Go on into paid usage beyond the plan's limit
    #[arg(long, help_heading = "Stopping")]
    #[serde(alias = "allow_overage")]
    pub(crate) allow_overage: bool,
    /// Failed attempts in a row that block an item [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Stopping")]
    pub(crate) attempts: Option<u32>,
    /// The longest agent session, such as 90s or 30m [default: 1h]
    #[arg(long, value_name = "TIME", help_heading = "Stopping")]
    pub(crate) timeout: Option<Period>,
    /// The longest silence of the agent [default: 15m]
    #[arg(long, value_name = "TIME", help_heading = "Stopping")]
    #[serde(alias = "idle_timeout")]
    pub(crate) idle_timeout: Option<Period>,
    /// The longest gate, check or set-up [default: --timeout, or five times the baseline if longer]
    #[arg(long, value_name = "TIME", help_heading = "Stopping")]
    #[serde(alias = "gate_timeout")]
    pub(crate) gate_timeout: Option<Period>,

    /// A command that gets each notification as JSON on standard input
    #[arg(long, value_name = "SHELL", help_heading = "Notifications")]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) notify: Vec<String>,
    /// An address to post notifications to; AUTOLOOP_WEBHOOK gives one too
    #[arg(long, value_name = "URL", help_heading = "Notifications")]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) webhook: Vec<String>,
    /// json, slack, discord or ntfy [default: from the address]
    #[arg(long, value_name = "FORMAT", help_heading = "Notifications")]
    #[serde(alias = "webhook_format")]
    pub(crate) webhook_format: Option<WebhookFormat>,
    /// Show notifications on the desktop
    #[arg(long, help_heading = "Notifications")]
    pub(crate) desktop: bool,

    /// The branch to start from [default: the one checked out]
    #[arg(long, value_name = "BRANCH", help_heading = "Git")]
    pub(crate) from: Option<String>,
    /// The end of the branch's name [default: from the task]
    #[arg(long, help_heading = "Git")]
    pub(crate) topic: Option<String>,
    /// Start although tracked files are changed; the run does not see those changes
    #[arg(long, help_heading = "Git")]
    #[serde(alias = "allow_dirty")]
    pub(crate) allow_dirty: bool,
    /// Do not push the run branch
    #[arg(long, help_heading = "Git")]
    #[serde(alias = "no_push")]
    pub(crate) no_push: bool,
    /// Do not sign commits, although commit.gpgSign is set
    #[arg(long, help_heading = "Git")]
    #[serde(alias = "no_sign")]
    pub(crate) no_sign: bool,
    /// Answer yes to every question at the start, including that of full access
    #[arg(long, short)]
    pub(crate) yes: bool,
}
