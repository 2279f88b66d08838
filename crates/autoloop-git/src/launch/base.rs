//! The commit that a run starts from, and how that stands to its upstream.

use autoloop_core::text;
use gix::ObjectId;

use crate::checkout::{Checkout, Head};
use crate::error::{GitError, Result};
use crate::store::objects::object_id;
use crate::store::remote::{Fetch, RemoteBranch};
use crate::system::git::Git;
use crate::system::wait::Wait;

/// A branch on a remote, and the ref that follows it here.
pub(crate) struct Upstream {
    pub(crate) remote: String,
    pub(crate) branch: String,
}

impl Upstream {
    pub(crate) fn name(&self) -> String {
        format!("{}/{}", self.remote, self.branch)
    }

    pub(crate) fn tracking_ref(&self) -> String {
        format!("refs/remotes/{}", self.name())
    }
}

impl Checkout {
    /// Any name that git knows a commit by. A local branch of that name comes first.
    pub(crate) fn base_named(&self, name: &str) -> Result<Head> {
        if let Some(head) = self.tip_of(name)? {
            return Ok(head);
        }
        self.base_at(name, self.resolve(name)?.ok_or_else(|| GitError::NoBranch(name.to_owned()))?)
    }

    /// Fetches the upstream of `base`, and gives that in its place if it has all of it and more.
    pub(super) fn newest(&self, base: Head, warnings: &mut Vec<String>) -> Result<Head> {
        let Some(upstream) = self.upstream(&base.branch) else { return Ok(base) };
        if let Fetch::Failed(why) = self.fetch(&upstream)? {
            warnings.push(format!(
                "{} could not be fetched, so the run may start from an old commit: {why}",
                upstream.name()
            ));
        }
        match (self.distance(&base, &upstream)?, self.resolve(&upstream.tracking_ref())?) {
            (Some((0, 1..)), Some(theirs)) => self.base_at(&upstream.name(), theirs),
            _ => Ok(base),
        }
    }

    /// Brings the ref that follows a remote's branch up to date.
    pub(crate) fn fetch(&self, upstream: &Upstream) -> Result<Fetch> {
        self.on_remote(upstream, |branch| branch.fetch(&upstream.tracking_ref()))
    }

    pub(crate) fn on_remote<T>(&self, upstream: &Upstream, act: impl FnOnce(RemoteBranch<'_>) -> T) -> T {
        let (files, wait) = (self.files(&upstream.branch), &Wait::default());
        act(RemoteBranch {
            db: &self.db,
            remote: &upstream.remote,
            branch: &upstream.branch,
            marker: files.marker(),
            wait,
        })
    }

    /// A warning, if the upstream of `base` had more when it was last fetched.
    pub(crate) fn lag(&self, base: &Head, flag: &str) -> Result<Option<String>> {
        let Some(upstream) = self.upstream(&base.branch) else { return Ok(None) };
        let behind = self.distance(base, &upstream)?.map(|(_, behind)| behind).filter(|behind| *behind > 0);
        let (name, branch) = (upstream.name(), &base.branch);
        Ok(behind.map(|behind| {
            format!("{branch} is {} behind {name}; pull first, or pass {flag} {name}", text::count(behind, "commit"))
        }))
    }

    pub(crate) fn upstream(&self, name: &str) -> Option<Upstream> {
        let (config, remotes) = (self.db.repo.config_snapshot(), self.db.remotes());
        let setting = |key: &str| Some(config.string(format!("branch.{name}.{key}").as_str())?.to_string());
        let tracked = setting("remote").zip(setting("merge")).filter(|(remote, _)| remotes.contains(remote));
        let tracked = tracked.and_then(|(remote, merge)| Some((remote, merge.strip_prefix("refs/heads/")?.to_owned())));
        let own =
            || remotes.iter().find_map(|it| Some((it.clone(), name.strip_prefix(it)?.strip_prefix('/')?.to_owned())));
        tracked.or_else(own).map(|(remote, branch)| Upstream { remote, branch })
    }

    /// How many commits only `base` has, and how many only its upstream.
    fn distance(&self, base: &Head, upstream: &Upstream) -> Result<Option<(usize, usize)>> {
        let range = format!("{}...{}", base.commit.as_str(), upstream.tracking_ref());
        let counted = Git::new(self.root(), "compare with the upstream")
            .args(["rev-list", "--count", "--left-right", &range, "--"])
            .output()?
            .stdout;
        let mut counts = counted.split_whitespace().filter_map(|count| count.parse().ok());
        Ok(counts.next().zip(counts.next()))
    }

    fn resolve(&self, name: &str) -> Result<Option<ObjectId>> {
        let find = |name: &str| {
            let git = Git::new(self.root(), "look a commit up").args([
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                name,
            ]);
            git.output().map(|output| object_id(output.stdout.trim()).ok())
        };
        // In two steps, since some names, such as `:/words`, take all that follows them.
        find(name)?.map_or(Ok(None), |object| find(&format!("{object}^{{commit}}")))
    }
}
