//! What the user adds to the message of a commit that they take: their sign-off, and what their hook writes.

use std::fs;

use autoloop_core::state::ItemId;
use autoloop_core::{morning, text};
use gix::ObjectId;

use crate::checkout::Checkout;
use crate::error::{Context, Refusal, Result};
use crate::store::commits;
use crate::system::git::Git;

const HOOK_LINES: usize = 30;
/// `git hook run` came with git 2.36. An alias starts the hook as an older git would, through its own shell.
const OLD_HOOK_RUN: &str = r#"alias.autoloop-hook=!run() { hook=$(git rev-parse --git-path hooks/commit-msg); [ ! -x "$hook" ] || "$hook" "$1"; }; run"#;

impl Checkout {
    /// The line that `git commit --signoff` would add.
    pub(super) fn sign_off(&self) -> Result<String> {
        let user = self.db.repo.committer().and_then(|who| who.ok());
        let user = user.filter(|who| !who.name.is_empty() && !who.email.is_empty()).ok_or(Refusal::NoIdentity)?;
        Ok(format!("Signed-off-by: {} <{}>", user.name, user.email))
    }

    /// Whether one of the run's commits above `base` lacks the user's sign-off.
    pub(super) fn lacks_sign_off(&self, base: ObjectId, tip: ObjectId) -> Result<bool> {
        let (line, range) = (self.sign_off()?, format!("{base}..{tip}"));
        let args = ["log", "-z", "--no-show-signature", "--format=%B", &range, "--"];
        let log = Git::new(self.root(), "read the branch's history").args(args).run()?;
        let mut ours = log.split_terminator('\0').filter(|message| message.contains(morning::ACCEPTED_TRAILER));
        Ok(ours.any(|message| message.lines().all(|it| it != line)))
    }

    /// `message`, as the user's `commit-msg` hook leaves it. The hook runs in their checkout, where its tools are.
    pub(super) fn through_hook(&self, item: &ItemId, message: &str) -> Result<String> {
        let action = "run the commit-msg hook";
        // Not the checkout's own file of this name, which may hold a message that the user is writing.
        let folder = tempfile::tempdir().context(action)?;
        let file = folder.path().join("COMMIT_EDITMSG");
        fs::write(&file, message).on("write", &file)?;
        let git = commits::as_user(&self.db, Git::attended(self.root(), action)).env("GIT_EDITOR", ":");
        let builtins = Git::new(self.root(), action).args(["--list-cmds=builtins"]).run()?;
        let git = if builtins.lines().any(|name| name == "hook") {
            git.args(["hook", "run", "--ignore-missing", "commit-msg", "--"])
        } else {
            git.settings([OLD_HOOK_RUN]).args(["autoloop-hook"])
        };
        let output = git.args([&*file.to_string_lossy()]).output()?;
        let said = if output.succeeded() {
            let edited = String::from_utf8_lossy(&fs::read(&file).on("read", &file)?).into_owned();
            if !edited.trim().is_empty() {
                return Ok(morning::edited_message(message, &edited));
            }
            "It left the message empty.".to_owned()
        } else {
            match text::plain(&format!("{}\n{}", output.stdout, output.stderr)).trim() {
                "" => "It gave no reason.".to_owned(),
                said => format!("It said:\n{}", text::last_lines(said, HOOK_LINES)),
            }
        };
        let subject = text::one_line(message.lines().next().unwrap_or_default(), 100);
        Err(Refusal::Hook { item: item.clone(), subject, said }.into())
    }
}
