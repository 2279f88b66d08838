//! Jobs for machines that are thrown away: they clone, carry the run on, and push.

use autoloop_core::state::Runner;

use crate::agents;

/// A run on a remote, for a workflow or a cluster to carry on.
#[derive(Clone, Debug)]
pub struct Fleet {
    branch: String,
    address: String,
    runner: Runner,
}

impl Fleet {
    /// The run on `branch` of the repository at `address`, which must hold no password.
    pub fn new(branch: &str, address: &str, runner: Runner) -> Self {
        Self { branch: branch.to_owned(), address: address.to_owned(), runner }
    }

    /// A GitHub Actions workflow.
    pub fn github_actions(&self) -> String {
        let (install, key) = match agents::native(self.runner) {
            Some(cli) => (cli.install, cli.key_variable),
            None => ("echo 'Install your agent here'", "AGENT_API_KEY"),
        };
        let branch = yaml(&self.branch.replace("${{", "${{ '${{' }}"));
        format!(
            include_str!("templates/workflow.yml"),
            name = self.name(),
            branch = branch,
            install = install,
            key = key,
            rust = env!("CARGO_PKG_RUST_VERSION")
        )
    }

    /// A Kubernetes CronJob.
    pub fn kubernetes(&self) -> String {
        let value = |text: &str| yaml(&text.replace('$', "$$"));
        format!(
            include_str!("templates/cronjob.yml"),
            name = self.name(),
            branch = value(&self.branch),
            address = value(&self.address)
        )
    }

    /// At most 52 characters, as a CronJob's name must be, and different for different branches.
    fn name(&self) -> String {
        let last = self.branch.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        let plain: String = last.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(36).collect();
        let sum = self
            .branch
            .bytes()
            .chain(self.address.bytes())
            .fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
        format!("autoloop-{plain}-{:06x}", sum & 0xff_ffff)
    }
}

/// A JSON string is a YAML string.
fn yaml(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
