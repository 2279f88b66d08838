//! Which remote a pull request's branch is pushed to, and which one it is proposed to.

use crate::data::forge::{Hosted, Located};

/// The name that a fork's clone usually has for the original.
pub const UPSTREAM: &str = "upstream";
/// The remote to which git pushes a new branch.
pub const ORIGIN: &str = "origin";

/// One remote of the checkout.
#[derive(Clone, Debug)]
pub struct Remote {
    /// Its name.
    pub name: String,
    /// Its repository, if it is on a forge.
    pub at: Option<Located>,
    /// What `gh` or `glab` has noted on it about the default repository: `base`, or a repository's path.
    pub mark: Option<String>,
}

/// The remote at one end of a pull request, as git's settings have it.
#[derive(Clone, Debug)]
pub struct End {
    /// Its name.
    pub remote: String,
    /// The user named it, or work was sent there before, so no other will do.
    pub is_fixed: bool,
}

/// The two remotes of a pull request.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// The one that gets the branch.
    pub push: String,
    /// The one that has the base.
    pub base: String,
    /// What the user might not expect of it.
    pub warning: Option<String>,
}

/// `default` is the repository that the forge's program would use. The error is that one, if no remote has it.
pub fn route(remotes: &[Remote], default: Option<Hosted>, push: &End, base: &End) -> Result<Route, Hosted> {
    let at = |name: &str| remotes.iter().find(|remote| remote.name == name)?.at.as_ref();
    let mut route = Route { push: push.remote.clone(), base: base.remote.clone(), warning: None };
    // A base that follows the original does not mean that the user may push there.
    if let (Some(origin), Some(other)) = (at(ORIGIN), at(&push.remote))
        && !push.is_fixed
        && is_fork_of(origin, other, &push.remote)
    {
        route.push = ORIGIN.to_owned();
    }
    let Some(source) = at(&route.push).filter(|_| !base.is_fixed) else { return Ok(route) };
    if let Some(default) = default.or_else(|| usual_default(remotes)).filter(|it| it.host == source.home.host) {
        if source.is_confirmed && source.forked_from.is_none() && !source.home.is(&default) {
            route.warning = Some(format!(
                "{} is no fork, so its pull request cannot go to the default repository, {}",
                source.home.path, default.path
            ));
            return Ok(route);
        }
        let mut names = [&base.remote, &route.push].into_iter().chain(remotes.iter().map(|remote| &remote.name));
        route.base = names.find(|name| at(name).is_some_and(|it| it.home.is(&default))).cloned().ok_or(default)?;
    }
    if let Some(Located { name, forked_from: Some(parent), .. }) = at(&route.base)
        && remotes.iter().all(|remote| remote.mark.is_none())
    {
        route.warning = Some(format!(
            "the pull request is for {name}, which is a fork; to propose it to {parent}, add that as the remote `{UPSTREAM}`"
        ));
    }
    Ok(route)
}

fn is_fork_of(fork: &Located, other: &Located, others_remote: &str) -> bool {
    if fork.home.host != other.home.host {
        return false;
    }
    if fork.is_confirmed {
        return fork.forked_from.as_ref().is_some_and(|parent| parent.eq_ignore_ascii_case(&other.name));
    }
    others_remote == UPSTREAM && fork.name.rsplit('/').next() == other.name.rsplit('/').next()
}

/// What both programs would answer, for when neither can be asked.
fn usual_default(remotes: &[Remote]) -> Option<Hosted> {
    let marked = remotes.iter().find(|remote| remote.mark.is_some());
    let remote = marked.or_else(|| remotes.iter().find(|remote| remote.name == UPSTREAM))?;
    let home = remote.at.as_ref()?.home.clone();
    match remote.mark.as_deref().map(|mark| mark.strip_prefix("base:").unwrap_or(mark)) {
        None | Some("base") => Some(home),
        Some(path) => {
            let path = path.strip_prefix(&format!("{}/", home.host)).unwrap_or(path).to_owned();
            Some(Hosted { path, ..home })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn remote(name: &str, address: &str) -> Remote {
        Remote { name: name.to_owned(), at: Hosted::at(address).map(Located::new), mark: None }
    }

    fn ends(remotes: &[Remote], tracked: &str) -> Result<String, String> {
        let end = End { remote: tracked.to_owned(), is_fixed: false };
        route(remotes, None, &end, &end).map(|it| format!("{} for {}", it.push, it.base)).map_err(|it| it.path)
    }

    #[test]
    fn with_no_program_to_ask_the_settings_decide() {
        let mut remotes = [remote(ORIGIN, "git@github.com:me/till"), remote(UPSTREAM, "git@github.com:shop/till")];
        assert_eq!(ends(&remotes, ORIGIN).unwrap(), "origin for upstream");
        assert_eq!(ends(&remotes, UPSTREAM).unwrap(), "origin for upstream");
        remotes[0].mark = Some("base".into());
        assert_eq!(ends(&remotes, ORIGIN).unwrap(), "origin for origin");
        remotes[0].mark = Some("other/till".into());
        assert_eq!(ends(&remotes, ORIGIN).unwrap_err(), "other/till");
    }

    #[test]
    fn work_is_never_proposed_to_another_host() {
        let remotes = [remote(ORIGIN, "git@example.com:us/till"), remote(UPSTREAM, "git@github.com:shop/till")];
        assert_eq!(ends(&remotes, ORIGIN).unwrap(), "origin for origin");
    }
}
