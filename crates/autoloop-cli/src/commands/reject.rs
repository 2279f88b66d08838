//! `reject`: the other items go on without this one.

use autoloop_core::report::Fate;
use autoloop_core::state::ItemId;
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::{handover, select, terminal};

#[derive(Args)]
pub(crate) struct RejectArgs {
    /// The item
    id: String,
    /// Why; later runs are told
    reason: Vec<String>,
}

pub(crate) fn reject(branch: Option<&str>, args: RejectArgs) -> Result {
    let checkout = select::checkout()?;
    let (run, item) = (select::to_read(&checkout, branch)?, args.id.into());
    if !args.reason.is_empty() && args.reason.iter().all(|word| run.state.item(&word.into()).is_some()) {
        return Err(Error::Usage("reject takes one item, and then a reason; reject each item by itself".into()));
    }
    let before = checkout.fates(&run)?.remove(&item);
    checkout.reject(&run, &item, Some(&args.reason.join(" ")))?;
    terminal::print(&format!(
        "Rejected item {item}. The others go on without it; naming it in `accept` or `pr` takes it after all."
    ));
    match before {
        Some(ref fate @ Fate::Sent { ref branch, .. }) => terminal::say(&match checkout.resending(&run, branch)? {
            _ if !checkout.has_only_work_of(&run, branch)? => format!(
                "warning: it was {fate}, and stays there, since {branch} has other commits too; take it out with `git revert` there"
            ),
            Some(args) => {
                let command = shell_words::join(["autoloop", "pr"].into_iter().chain(args.iter().map(String::as_str)));
                format!("It was {fate}; `{command}` takes it out there.")
            }
            None => format!("It was {fate}, with no other item, so close that pull request."),
        }),
        Some(Fate::Accepted { branch }) => {
            terminal::say(&format!(
                "{branch} has it; if --onto made that, `autoloop accept --all --onto {branch}` takes it out."
            ));
        }
        _ => {}
    }
    let is_left_out =
        |(id, fate): (ItemId, Fate)| matches!(fate, Fate::LeftOut { needs } if needs == item).then_some(id);
    let dependents: Vec<_> = checkout.fates(&run)?.into_iter().filter_map(is_left_out).collect();
    if !dependents.is_empty() {
        terminal::say(&format!(
            "What depends on it is left out too, unless you name it: {}.",
            handover::listed(&dependents)
        ));
    }
    Ok(Exit::Done)
}
