//! Finding the two repositories of a pull request among the remotes, with the help of the forge's program.

use std::path::Path;

use autoloop_core::morning::{self, End, Hosted, Located, ORIGIN, Remote, UPSTREAM, Way};
use autoloop_core::ports::{Forge, ForgeError};
use autoloop_core::report::Fate;

use crate::checkout::Checkout;
use crate::error::{Refusal, Result};
use crate::launch::base::Upstream;
use crate::read::runs::Run;
use crate::store::refs;
use crate::system::git::Git;

/// The forge, or why there is none.
pub(super) type Found = std::result::Result<Box<dyn Forge>, ForgeError>;

/// Where a run's work goes for review.
pub(super) struct Route {
    /// The remote that gets its branches, and that one's repository.
    pub(super) push: String,
    pub(super) source: Option<Hosted>,
    /// The branch that they would change, and that one's repository.
    pub(super) base: Upstream,
    pub(super) target: Option<Hosted>,
    pub(super) warning: Option<String>,
}

impl Checkout {
    /// The route of a run's work, and the forge of the repository at its end.
    pub(super) fn route(
        &self,
        run: &Run,
        way: &Way,
        forge: impl FnOnce(&Path, Option<&Hosted>) -> Found,
    ) -> Result<(Route, Found)> {
        if let Some(follow_up) = &run.state.follow_up
            && let Some(into) = &follow_up.pull_request_into
        {
            if way.each || way.onto.is_some() || way.base.is_some() {
                return Err(Refusal::HasPullRequest.into());
            }
            let own = self.upstream(&follow_up.from).ok_or(Refusal::PullRequestGone(follow_up.from.clone()))?;
            return self.route_to(into, true, End { remote: own.remote, is_fixed: true }, forge);
        }
        let base = way.base.as_deref().or(run.state.parent_branch.as_deref()).ok_or(Refusal::NoBase)?;
        let mut push = self.push_end(base)?;
        let handover = self.files(&run.state.branch).handover()?;
        for branch in handover.sent.keys().cloned() {
            let sent = Upstream { remote: push.remote.clone(), branch };
            push.is_fixed |= refs::read(&self.db.repo, &sent.tracking_ref())?.is_some();
        }
        // A pull request that is open within a fork stays there, whatever the default repository is now.
        let onto = way.onto.as_deref().unwrap_or_default();
        let is_there = |item| match handover.fate(item) {
            Some(Fate::Sent { address: Some(address), branch }) if branch.starts_with(onto) => {
                Hosted::of_page(address, "pull merge_requests")
                    .is_some_and(|(home, _)| self.as_written(&push.remote).is_some_and(|own| own.is(&home)))
            }
            _ => false,
        };
        if way.base.is_none() && run.state.queue.iter().any(is_there) {
            let branch = self.upstream(base).map_or(base.to_owned(), |tracked| tracked.branch);
            return self.route_to(&format!("{}/{branch}", push.remote), true, push, forge);
        }
        self.route_to(base, way.base.is_some(), push, forge)
    }

    /// The forge of the pull request at the address `page`. With none, it is where `pr` sends the latest of `runs`.
    ///
    /// `forge` finds the forge of a repository, as `autoloop_runner::forge::of` does.
    pub fn forge(
        &self,
        runs: &[Run],
        page: Option<&Hosted>,
        forge: impl FnOnce(&Path, Option<&Hosted>) -> std::result::Result<Box<dyn Forge>, ForgeError>,
    ) -> Result<Box<dyn Forge>> {
        if let Some(page) = page {
            let remote = self.remote_with(&page.path, Some(&page.host)).ok_or_else(|| no_remote_for(page.clone()))?;
            let mut forge = forge(self.root().as_ref(), self.as_written(&remote).as_ref())?;
            let located = self.locate_remote(&remote, Some(forge.as_ref()))?;
            if located.as_ref().is_none_or(|it| it.home.host != page.host) {
                return Err(no_remote_for(page.clone()).into());
            }
            forge.aim(located.as_ref());
            return Ok(forge);
        }
        let (mut base, mut is_named) = (None, false);
        if let Some(Run { state, .. }) = runs.first() {
            let named = self.files(&state.branch).handover()?.way(Way::default()).base;
            let named = state.follow_up.as_ref().and_then(|it| it.pull_request_into.clone()).or(named);
            is_named = named.is_some();
            base = named.or(state.parent_branch.clone());
        }
        let base = base.or_else(|| Some(self.head().ok()?.branch)).unwrap_or_default();
        Ok(self.route_to(&base, is_named, self.push_end(&base)?, forge)?.1?)
    }

    /// The remote of the repository with this path. One address may have a server's folder before it, or lack that.
    pub(super) fn remote_with(&self, path: &str, host: Option<&str>) -> Option<String> {
        let path = path.to_lowercase();
        let with_path = |remote: String| Some((self.as_written(&remote)?.path.to_lowercase(), remote));
        let mut remotes: Vec<_> = self.db.remotes().into_iter().filter_map(with_path).collect();
        // A mirror on another host may have the same path. The host decides no more than that, since it may be an alias.
        remotes.sort_by_key(|(_, remote)| self.as_written(remote).is_none_or(|it| Some(it.host.as_str()) != host));
        let is_alike = |other: &str| other.ends_with(&format!("/{path}")) || path.ends_with(&format!("/{other}"));
        let same = remotes.iter().find(|(other, _)| *other == path);
        same.or_else(|| remotes.iter().find(|(other, _)| is_alike(other))).map(|(_, remote)| remote.clone())
    }

    /// A base that `is_named` by the user as `REMOTE/BRANCH` stays on that remote.
    fn route_to(
        &self,
        base: &str,
        is_named: bool,
        push: End,
        forge: impl FnOnce(&Path, Option<&Hosted>) -> Found,
    ) -> Result<(Route, Found)> {
        let tracked =
            self.upstream(base).unwrap_or_else(|| Upstream { remote: push.remote.clone(), branch: base.to_owned() });
        let base = End { is_fixed: is_named && tracked.name() == base, remote: tracked.remote };
        let mut forge = forge(self.root().as_ref(), self.as_written(&base.remote).as_ref());
        let (asked, mut remotes) = (forge.as_deref().ok(), Vec::new());
        for name in self.db.remotes() {
            let mark = self.default_mark(&name);
            // Each question is a request, and some people have a remote for every colleague.
            let at = if name == base.remote || name == push.remote {
                self.locate_remote(&name, asked)?
            } else {
                let matters = mark.is_some() || name == ORIGIN || name == UPSTREAM;
                self.locate_remote(&name, asked.filter(|_| matters)).or_else(|_| self.locate_remote(&name, None))?
            };
            remotes.push(Remote { name, at, mark });
        }
        let default = match asked {
            Some(forge) if !base.is_fixed => forge.locate(None)?.map(|it| it.home),
            _ => None,
        };
        let route = morning::route(&remotes, default, &push, &base).map_err(no_remote_for)?;
        let (source, target) =
            (self.locate_once(&remotes, &route.push, asked)?, self.locate_once(&remotes, &route.base, asked)?);
        if let Ok(forge) = &mut forge {
            forge.aim(target.as_ref());
        }
        let (source, target) = (source.map(|it| it.home), target.map(|it| it.home));
        let base = Upstream { remote: route.base, branch: tracked.branch };
        Ok((Route { push: route.push, source, base, target, warning: route.warning }, forge))
    }

    fn locate_once(&self, known: &[Remote], remote: &str, forge: Option<&dyn Forge>) -> Result<Option<Located>> {
        match known.iter().find(|it| it.name == remote).and_then(|it| it.at.as_ref()) {
            Some(located) if located.is_confirmed => Ok(Some(located.clone())),
            _ => self.locate_remote(remote, forge),
        }
    }

    /// As the forge's program knows the remote, or else as its address reads.
    fn locate_remote(&self, remote: &str, forge: Option<&dyn Forge>) -> Result<Option<Located>> {
        if let Some((forge, address)) = forge.zip(self.address(remote)) {
            // This only applies `url.*.insteadOf`, and asks no server.
            let git = Git::new(self.root(), "read a remote's address").args(["ls-remote", "--get-url", "--", &address]);
            let expanded = git.run()?.trim().to_owned();
            let address = if Hosted::at(&expanded).is_some() { expanded } else { address };
            if let Some(located) = forge.locate(Some(&address))? {
                return Ok(Some(located));
            }
        }
        Ok(self.as_written(remote).map(Located::new))
    }

    fn as_written(&self, remote: &str) -> Option<Hosted> {
        Hosted::at(&self.address(remote)?)
    }

    /// People guard a remote against pushes by giving it a `pushurl` that is no address.
    fn address(&self, remote: &str) -> Option<String> {
        let pushed_to = self.remote_address(remote).filter(|address| Hosted::at(address).is_some());
        pushed_to.or_else(|| self.setting(&format!("remote.{remote}.url")))
    }

    fn push_end(&self, base: &str) -> Result<End> {
        let chosen = self.setting(&format!("branch.{base}.pushRemote")).or_else(|| self.setting("remote.pushDefault"));
        Ok(End { remote: self.push_remote(base).ok_or(Refusal::NoRemote)?, is_fixed: chosen.is_some() })
    }

    fn default_mark(&self, remote: &str) -> Option<String> {
        let keys = ["gh-resolved", "glab-resolved-base", "glab-resolved"];
        let mut marks = keys.into_iter().filter_map(|key| self.setting(&format!("remote.{remote}.{key}")));
        marks.find(|mark| mark != "head" && !mark.starts_with("head:"))
    }

    fn setting(&self, key: &str) -> Option<String> {
        Some(self.db.repo.config_snapshot().string(key)?.to_string())
    }
}

fn no_remote_for(repository: Hosted) -> Refusal {
    Refusal::NoRemoteFor(format!("{}/{}", repository.host, repository.path))
}
