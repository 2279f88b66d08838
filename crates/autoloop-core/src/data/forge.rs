//! Repositories and pull requests on a forge, which is a service such as GitHub or GitLab.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use super::text;

/// Where a repository is on a forge.
#[derive(Clone, Debug, PartialEq)]
pub struct Hosted {
    /// The host's name, in lower case.
    pub host: String,
    /// Its owner or groups, and its name.
    pub path: String,
}

impl Hosted {
    /// Reads a remote's address in any of git's forms. A local path gives `None`.
    pub fn at(address: &str) -> Option<Self> {
        static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
            let url = r"(?:https?|ssh|git)://(?:[^/]*@)?([\w.-]+)(?::\d+)?/";
            text::pattern(&format!(r"^(?:{url}|(?:[\w.-]+@)?(\w[\w.-]+):/?)([\w~][\w.~-]*(?:/[\w.-]+?)+)(?:\.git)?/?$"))
        });
        let found = ADDRESS.captures(address.trim())?;
        let host = found.get(1).or(found.get(2))?.as_str().to_lowercase();
        // The big services take SSH on port 443 under a name of its own, where they have no pages and no API.
        let host = if host == "ssh.github.com" { "github.com" } else { host.trim_start_matches("altssh.") };
        Some(Self { host: host.to_owned(), path: found[3].to_owned() })
    }

    /// The repository and the number in the address of an issue or a pull request.
    pub fn of_page(address: &str, kinds: &str) -> Option<(Self, u64)> {
        let (rest, number) = address.trim().trim_end_matches('/').rsplit_once('/')?;
        let (repository, _) = rest.rsplit_once('/').filter(|(_, kind)| kinds.split(' ').any(|it| it == *kind))?;
        Some((Self::at(repository.trim_end_matches("/-"))?, number.parse().ok()?))
    }

    /// Whether both name the same repository.
    pub fn is(&self, other: &Self) -> bool {
        self.host == other.host && self.path.eq_ignore_ascii_case(&other.path)
    }

    /// The user or top group that it belongs to.
    pub fn owner(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }

    /// The page on which a person opens a pull request, from `head` in the repository `source` into `base` here.
    pub fn page_to_open(&self, base: &str, source: &Self, head: &str) -> String {
        let (Self { host, path }, [base, head]) = (self, [base, head].map(in_address));
        if host.contains("gitlab") {
            format!(
                "https://{host}/{}/-/merge_requests/new?merge_request%5Bsource_branch%5D={head}&merge_request%5Btarget_branch%5D={base}",
                source.path
            )
        } else if host == "bitbucket.org" {
            format!("https://{host}/{}/pull-requests/new?source={head}&dest={base}", source.path)
        } else if source.is(self) {
            format!("https://{host}/{path}/compare/{base}...{head}?expand=1")
        } else {
            format!("https://{host}/{path}/compare/{base}...{}:{head}?expand=1", source.owner())
        }
    }
}

/// What is known of a remote's repository.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Located {
    /// Where its pages are.
    pub home: Hosted,
    /// Its path, without the folder under which a server may be installed.
    pub name: String,
    /// Whether the forge has said all this. Otherwise it was read from the remote's address.
    pub is_confirmed: bool,
    /// The `name` of the repository of which it is a fork.
    pub forked_from: Option<String>,
    /// The remote's address by which the forge's program found it.
    pub address: Option<String>,
}

impl Located {
    /// A repository of which no more is known than its address says.
    pub fn new(home: Hosted) -> Self {
        Self { name: home.path.clone(), home, is_confirmed: false, forked_from: None, address: None }
    }
}

/// A name as it stands in an address. Its slashes stay.
pub fn in_address(name: &str) -> String {
    const SPECIAL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');
    utf8_percent_encode(name, SPECIAL).to_string()
}

/// A pull request, or on GitLab a merge request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PullRequest {
    /// Its number in its repository.
    pub number: u64,
    /// Its page.
    pub address: String,
    /// Its title, without a mark that says that it is a draft.
    pub title: String,
    /// Its description.
    pub body: String,
    /// The branch that it proposes.
    pub head: String,
    /// The branch that it would change.
    pub base: String,
    /// The path of the repository that has its branch, if that is another.
    pub fork: Option<String>,
    /// Whether it is neither merged nor closed.
    pub is_open: bool,
    /// Whether it is a draft.
    pub is_draft: bool,
}

/// What a pull request still has against it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Feedback {
    /// Unresolved conversations, the summaries of reviews, and plain comments.
    pub threads: Vec<Thread>,
    /// The checks that fail on its last commit.
    pub checks: Vec<FailedCheck>,
}

/// One conversation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thread {
    /// The file, with the line if there is one.
    pub place: Option<String>,
    /// The lines of the diff that lead up to that place.
    pub excerpt: String,
    /// Oldest first.
    pub comments: Vec<Comment>,
}

/// What one person wrote.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comment {
    /// Their user name.
    pub author: String,
    /// Whether the forge says that they may write to the repository, or that they are the user.
    pub may_write: bool,
    /// Their words.
    pub text: String,
    /// Its page.
    pub address: String,
}

/// A check of the forge's that failed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FailedCheck {
    /// Its name.
    pub name: String,
    /// Its page.
    pub address: Option<String>,
    /// What it said, and the end of its log.
    pub output: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_remote_names_its_repository() {
        let read = |address| Hosted::at(address).map(|it| format!("{} {}", it.host, it.path));
        for address in [
            "https://GitHub.com/shop/till.js.git",
            "https://me:secret@github.com/shop/till.js/",
            "ssh://git@ssh.github.com:443/shop/till.js",
            "git@github.com:shop/till.js.git",
            "ssh://git@github.com:22/shop/till.js",
        ] {
            assert_eq!(read(address).as_deref(), Some("github.com shop/till.js"), "{address}");
        }
        assert_eq!(read("git@gitlab.com:a/b/c.git").as_deref(), Some("gitlab.com a/b/c"));
        assert_eq!(read("ssh://git@altssh.gitlab.com:443/a/b.git").as_deref(), Some("gitlab.com a/b"));
        for address in ["/srv/shop/till.git", "../till", "file:///srv/shop/till", "C:/shop/till", "https://host/one"] {
            assert_eq!(read(address), None, "{address}");
        }
    }
}
