//! The few files that autoloop writes in the user's checkout, on request.

use camino::{Utf8Path, Utf8PathBuf};

use crate::checkout::Checkout;
use crate::error::{GitError, Result};
use crate::store::database::absolute;
use crate::system::git::Git;

impl Checkout {
    /// The place of a file that is about to be written or removed, given its path from the top of the checkout.
    ///
    /// Whoever wrote the repository chose where its links lead. So a link on the way is followed only to one of the
    /// project's own files, unless the user made that link and git does not track it.
    pub fn writable(&self, path: &str) -> Result<Utf8PathBuf> {
        let (place, mut step) = (self.root().join(path), Utf8PathBuf::new());
        for name in path.split('/') {
            step.push(name);
            let link = self.root().join(&step);
            if link.is_symlink() && !self.leads_to_project(&link) && self.is_tracked(&step)? {
                let why = format!(
                    "{step} is a link from the repository that leads to none of the project's files; remove the link and try again"
                );
                return Err(GitError::failed(format!("write {path}"), why));
            }
        }
        Ok(place)
    }

    fn leads_to_project(&self, link: &Utf8Path) -> bool {
        let Ok(end) = absolute(link.as_ref()) else { return false };
        let is_of_git = |inside: &Utf8Path| inside.iter().any(|name| name.eq_ignore_ascii_case(".git"));
        end.strip_prefix(self.root()).is_ok_and(|inside| !is_of_git(inside)) && !end.starts_with(&self.db.common_dir)
    }

    /// The link may lie behind another, or in a submodule, so git is asked in the folder that really holds it.
    fn is_tracked(&self, link: &Utf8Path) -> Result<bool> {
        let folder = absolute(self.root().join(link.parent().unwrap_or(link)).as_ref())?;
        if !folder.starts_with(self.root()) {
            return Ok(false);
        }
        let name = format!(":(literal,icase){}", link.file_name().unwrap_or_default());
        Ok(!Git::new(&folder, "look for a link").args(["ls-files", "--", &name]).run()?.is_empty())
    }
}
