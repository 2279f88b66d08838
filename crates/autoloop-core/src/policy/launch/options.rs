//! A run's options. Each is a flag and a key of `autoloop.toml`. `--help` shows those that most people need.

use serde::{Deserialize, Serialize};

#[cfg(feature = "clap")]
use super::lenient::EVERY_ITEM;
use super::lenient::{all_or_some, on_or_focus, one_or_many};
use crate::data::alert::WebhookFormat;
use crate::data::state::{Network, Posture, Runner, Service, Share};
use crate::data::time::Period;

#[allow(missing_docs, reason = "clap would show it as the help of each command")]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    /// A command that prints the list of tasks when a run begins, such as `gh issue list --json …`
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHELL", help_heading = "Work", hide_short_help = true))]
    #[serde(alias = "queue_command")]
    pub queue_command: Option<String>,
    /// A command whose last line is a number to lower, such as seconds or bytes; only a real gain lands
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "SHELL", value_parser = clap::builder::NonEmptyStringValueParser::new()),
        arg(conflicts_with = "maximize", help_heading = "Work", hide_short_help = true)
    )]
    pub minimize: Option<String>,
    /// The same for a number to raise, such as a score
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "SHELL", value_parser = clap::builder::NonEmptyStringValueParser::new()),
        arg(help_heading = "Work", hide_short_help = true)
    )]
    pub maximize: Option<String>,
    /// Have an agent break the task into steps first
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Work", hide_short_help = true))]
    pub plan: bool,
    /// Find work in the project, once the queue is empty
    #[cfg_attr(feature = "clap", arg(long, value_name = "FOCUS", num_args = 0..=1, default_missing_value = "", help_heading = "Work", hide_short_help = true))]
    #[serde(deserialize_with = "on_or_focus")]
    pub autopilot: Option<String>,
    /// The most changed lines in work that the autopilot chose [default: 400]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Work", hide_short_help = true))]
    #[serde(alias = "max_diff_lines")]
    pub max_diff_lines: Option<u32>,
    /// Notes whose lines marked "TODO overnight" join an armed run
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = "Work", hide_short_help = true))]
    pub scratchpad: Option<String>,
    /// Only in the config, as `[[service]]`.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(alias = "services")]
    pub service: Vec<Service>,

    /// The agent: claude, codex, gemini, opencode, copilot, aider, acp or command [default: the one that is installed]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Agent"))]
    pub runner: Option<Runner>,
    /// A shell command as the agent; it gets the prompt on standard input, and ends with the line LOOP_COMPLETE once its item is done
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHELL", help_heading = "Agent"))]
    pub command: Option<String>,
    /// The model to ask for
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Agent"))]
    pub model: Option<String>,
    /// The model that plans, surveys and takes an item's last attempt [default: --model]
    #[cfg_attr(feature = "clap", arg(long, value_name = "MODEL", help_heading = "Agent", hide_short_help = true))]
    #[serde(alias = "plan_model")]
    pub plan_model: Option<String>,
    /// How many agents work at once, up to 16 [default: 1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=16), help_heading = "Agent"))]
    pub parallel: Option<u8>,
    /// One more argument for the agent's CLI
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "ARG", allow_hyphen_values = true, help_heading = "Agent", hide_short_help = true)
    )]
    #[serde(alias = "agent_arg", alias = "agent_args", alias = "agent-args", deserialize_with = "one_or_many")]
    pub agent_arg: Vec<String>,
    /// The runner to use while the first is at its usage limit
    #[cfg_attr(feature = "clap", arg(long, value_name = "RUNNER", help_heading = "Agent", hide_short_help = true))]
    pub fallback: Option<Runner>,
    /// workspace-contained (the default) or unattended-full-access
    #[cfg_attr(feature = "clap", arg(long, value_name = "MODE", help_heading = "Agent", hide_short_help = true))]
    #[serde(alias = "permission_mode")]
    pub permission_mode: Option<Posture>,
    /// One more rule for every prompt
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT", help_heading = "Agent", hide_short_help = true))]
    #[serde(alias = "limits", deserialize_with = "one_or_many")]
    pub limit: Vec<String>,
    /// The last line by which an agent with no report says done [default: LOOP_COMPLETE]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new(), help_heading = "Agent", hide_short_help = true))]
    pub promise: Option<String>,
    /// One more pattern that marks a failed agent's last output as a usage limit
    #[cfg_attr(feature = "clap", arg(long, value_name = "REGEX", help_heading = "Agent", hide_short_help = true))]
    #[serde(alias = "limit_pattern", deserialize_with = "one_or_many")]
    pub limit_pattern: Vec<String>,

    /// The gate: a command that every change must pass; "" for none [default: guessed from the project]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHELL", help_heading = "Verification"))]
    pub verify: Option<String>,
    /// A formatter, which runs on each change before the gate and never fails it
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "SHELL", help_heading = "Verification", hide_short_help = true)
    )]
    pub fix: Option<String>,
    /// A slow gate, which runs only at the end, and in `accept` and `pr`
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "SHELL", help_heading = "Verification", hide_short_help = true)
    )]
    #[serde(alias = "final_verify")]
    pub final_verify: Option<String>,
    /// A command that succeeds once the task is done
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "SHELL", help_heading = "Verification", hide_short_help = true)
    )]
    pub check: Option<String>,
    /// A command that prepares the new worktree, such as `npm ci`
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "SHELL", help_heading = "Verification", hide_short_help = true)
    )]
    pub setup: Option<String>,
    /// Files to bring from the checkout, such as .env; they are never committed
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "GLOB", help_heading = "Verification", hide_short_help = true)
    )]
    #[serde(deserialize_with = "one_or_many")]
    pub copy: Vec<String>,

    /// Let the tests that fail at the start go on failing; only new failures count
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Guards", hide_short_help = true))]
    #[serde(alias = "accept_failing")]
    pub accept_failing: bool,
    /// How often a failed gate is run again [default: 1, or 0 if it takes over five minutes]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = "Guards", hide_short_help = true))]
    #[serde(alias = "gate_retries")]
    pub gate_retries: Option<u32>,
    /// JUnit XML reports that the gate writes, to be counted in place of its output
    #[cfg_attr(feature = "clap", arg(long, value_name = "GLOB", help_heading = "Guards", hide_short_help = true))]
    #[serde(deserialize_with = "one_or_many")]
    pub junit: Vec<String>,
    /// Let changes lower the number of tests: in the whole run, or with =ID in one item
    #[cfg_attr(feature = "clap", arg(long, value_name = "ID", num_args = 0..=1, require_equals = true, default_missing_value = EVERY_ITEM, help_heading = "Guards", hide_short_help = true))]
    #[serde(alias = "allow_test_removal", deserialize_with = "all_or_some")]
    pub allow_test_removal: Vec<String>,
    /// More paths that no change may touch
    #[cfg_attr(feature = "clap", arg(long, value_name = "GLOB", help_heading = "Guards", hide_short_help = true))]
    #[serde(deserialize_with = "one_or_many")]
    pub protect: Vec<String>,
    /// Paths that may change although they would be protected
    #[cfg_attr(feature = "clap", arg(long, value_name = "GLOB", help_heading = "Guards", hide_short_help = true))]
    #[serde(deserialize_with = "one_or_many")]
    pub unprotect: Vec<String>,
    /// Files that may land although they are large, a .env, or hold what looks like a credential
    #[cfg_attr(feature = "clap", arg(long, value_name = "GLOB", help_heading = "Guards", hide_short_help = true))]
    #[serde(alias = "allow_file", deserialize_with = "one_or_many")]
    pub allow_file: Vec<String>,
    /// Look for a test that holds each change, even if the gate takes over five minutes
    #[cfg_attr(
        feature = "clap",
        arg(long, conflicts_with = "no_proof", help_heading = "Guards", hide_short_help = true)
    )]
    pub proof: bool,
    /// Never make a change wrong to see a test fail, so that no item is proven
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Guards", hide_short_help = true))]
    #[serde(alias = "no_proof")]
    pub no_proof: bool,
    /// Review every change, with any runner, and fail an attempt on the reviewer's word too
    #[cfg_attr(
        feature = "clap",
        arg(long, conflicts_with = "no_review", help_heading = "Guards", hide_short_help = true)
    )]
    pub review: bool,
    /// Have no second agent look for bugs in the changes
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Guards", hide_short_help = true))]
    #[serde(alias = "no_review")]
    pub no_review: bool,
    /// The reviewer's runner; implies --review
    #[cfg_attr(feature = "clap", arg(long, value_name = "RUNNER", help_heading = "Guards", hide_short_help = true))]
    #[serde(alias = "review_runner")]
    pub review_runner: Option<Runner>,
    /// The reviewer's model; implies --review
    #[cfg_attr(feature = "clap", arg(long, value_name = "MODEL", help_heading = "Guards", hide_short_help = true))]
    #[serde(alias = "review_model")]
    pub review_model: Option<String>,
    /// Do not run the gate in a fresh clone at the end
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Guards", hide_short_help = true))]
    #[serde(alias = "no_fresh_clone")]
    pub no_fresh_clone: bool,
    /// open, or restricted to the agent's provider, package registries and --allow-host [default: restricted where it can be]
    #[cfg_attr(feature = "clap", arg(long, value_name = "MODE", help_heading = "Sandbox", hide_short_help = true))]
    pub network: Option<Network>,
    /// One more host that a restricted network lets through
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "HOST[:PORT]", help_heading = "Sandbox", hide_short_help = true)
    )]
    #[serde(alias = "allow_host", deserialize_with = "one_or_many")]
    pub allow_host: Vec<String>,
    /// One more path that agent and gate may write
    #[cfg_attr(feature = "clap", arg(long, value_name = "PATH", help_heading = "Sandbox", hide_short_help = true))]
    #[serde(alias = "allow_write", deserialize_with = "one_or_many")]
    pub allow_write: Vec<String>,
    /// A hidden path, such as ~/.aws, that they may read
    #[cfg_attr(feature = "clap", arg(long, value_name = "PATH", help_heading = "Sandbox", hide_short_help = true))]
    #[serde(alias = "allow_read", deserialize_with = "one_or_many")]
    pub allow_read: Vec<String>,
    /// One more variable that they get
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", help_heading = "Sandbox", hide_short_help = true))]
    #[serde(deserialize_with = "one_or_many")]
    pub env: Vec<String>,
    /// Run the first set-up in the sandbox too, where it has none of your credentials
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Sandbox", hide_short_help = true))]
    #[serde(alias = "fence_setup")]
    pub fence_setup: bool,
    /// Let the repository's own agent hooks and MCP servers run
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Sandbox", hide_short_help = true))]
    #[serde(alias = "trust_project")]
    pub trust_project: bool,
    /// Start no iteration after this: 7am, 07:00, 8h or an RFC 3339 time
    #[cfg_attr(feature = "clap", arg(long, value_name = "WHEN", help_heading = "Stopping"))]
    pub until: Option<String>,
    /// The most iterations [default: 20, or none with --until]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Stopping", hide_short_help = true))]
    pub max: Option<u32>,
    /// Stop at this cost, in US dollars
    #[cfg_attr(feature = "clap", arg(long, value_name = "USD", help_heading = "Stopping"))]
    #[serde(alias = "budget_usd")]
    pub budget_usd: Option<f64>,
    /// Stop at this many tokens of all kinds
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = "Stopping", hide_short_help = true))]
    #[serde(alias = "budget_tokens")]
    pub budget_tokens: Option<u64>,
    /// Leave this much of each usage limit that will not have reset by the deadline, such as 40%
    #[cfg_attr(feature = "clap", arg(long, value_name = "PERCENT", help_heading = "Stopping", hide_short_help = true))]
    pub reserve: Option<Share>,
    /// Go on into paid usage beyond the plan's limit
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Stopping", hide_short_help = true))]
    #[serde(alias = "allow_overage")]
    pub allow_overage: bool,
    /// Failed attempts in a row that block an item [default: 2]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Stopping", hide_short_help = true))]
    pub attempts: Option<u32>,
    /// The longest agent session, such as 90s or 30m [default: 1h]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME", help_heading = "Stopping", hide_short_help = true))]
    pub timeout: Option<Period>,
    /// The longest silence of the agent [default: 15m]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME", help_heading = "Stopping", hide_short_help = true))]
    #[serde(alias = "idle_timeout")]
    pub idle_timeout: Option<Period>,
    /// The longest gate, check or set-up [default: --timeout, or five times its first run if longer]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TIME", help_heading = "Stopping", hide_short_help = true))]
    #[serde(alias = "gate_timeout")]
    pub gate_timeout: Option<Period>,

    /// A command that gets each notification as JSON on standard input
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "SHELL", help_heading = "Notifications", hide_short_help = true)
    )]
    #[serde(deserialize_with = "one_or_many")]
    pub notify: Vec<String>,
    /// An address to post notifications to; AUTOLOOP_WEBHOOK gives one too
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "URL", help_heading = "Notifications", hide_short_help = true)
    )]
    #[serde(deserialize_with = "one_or_many")]
    pub webhook: Vec<String>,
    /// json, slack, discord or ntfy [default: from the address]
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "FORMAT", help_heading = "Notifications", hide_short_help = true)
    )]
    #[serde(alias = "webhook_format")]
    pub webhook_format: Option<WebhookFormat>,
    /// Show notifications on the desktop
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Notifications", hide_short_help = true))]
    pub desktop: bool,

    /// The branch, tag or commit to start from [default: the branch that is checked out]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COMMIT", help_heading = "Git", hide_short_help = true))]
    pub from: Option<String>,
    /// The end of the branch's name [default: from the task]
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Git", hide_short_help = true))]
    pub topic: Option<String>,
    /// Start although tracked files are changed; the run does not see those changes
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Git", hide_short_help = true))]
    #[serde(alias = "allow_dirty")]
    pub allow_dirty: bool,
    /// Do not push the run branch
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Git", hide_short_help = true))]
    #[serde(alias = "no_push")]
    pub no_push: bool,
    /// Do not sign commits, although commit.gpgSign is set
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Git", hide_short_help = true))]
    #[serde(alias = "no_sign")]
    pub no_sign: bool,
    /// Answer yes to the questions at the start, including that of full access. It neither widens the sandbox nor publishes a commit of yours
    #[cfg_attr(feature = "clap", arg(long, short))]
    pub yes: bool,
}
