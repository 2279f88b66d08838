//! Showing pull requests to the user, before and while they are sent.

use autoloop_core::text;
use autoloop_git::{Delivery, Draft, Sending};

use crate::{handover, terminal};

const FILES_SHOWN: usize = 40;

pub(super) fn show(sending: &Sending) {
    let drafts = sending.drafts();
    if drafts.is_empty() {
        terminal::print("Nothing to send: the base lacks none of that work.");
    }
    drafts.iter().flat_map(|draft| &draft.outgoing.acceptance.warnings).for_each(|warning| terminal::warn(warning));
    for (nth, Draft { outgoing, wanted, pictures, .. }) in drafts.iter().filter(|draft| draft.is_news()).enumerate() {
        if nth > 0 {
            terminal::print("");
        }
        let (files, items) = (&outgoing.change.files, handover::listed(&outgoing.items));
        let base = match &outgoing.target {
            Some(target) => format!("{} of {}", outgoing.base, target.path),
            None => outgoing.base.clone(),
        };
        let mut lines = vec![format!("{}, to {} for {base}, with item {items}:", outgoing.branch(), outgoing.remote)];
        for file in files.iter().take(FILES_SHOWN) {
            lines.push(format!("  {} +{} -{}", text::one_line(&file.path, 200), file.added, file.removed));
        }
        let (added, removed) = files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
        lines.push(format!("  {}, +{added} -{removed}", text::count(files.len(), "file")));
        if outgoing.replaces {
            lines.push("It replaces the commits that autoloop pushed there before.".to_owned());
        }
        if !pictures.is_empty() {
            lines.push(
                "These pictures go in a comment. Nothing can be taken out of a picture, so look at them first:"
                    .to_owned(),
            );
            lines.extend(pictures.iter().map(|(caption, file)| format!("  {caption}: {}", file.display())));
        }
        terminal::print(&text::plain(&format!("{}\n\nTitle: {}\n\n{}", lines.join("\n"), wanted.title, wanted.body)));
    }
}

pub(super) fn question(sending: &Sending) -> String {
    let new = sending.drafts().iter().filter(|draft| draft.open.is_none()).count();
    let then = if !sending.has_forge() {
        String::new()
    } else if new == 0 {
        format!(", and update {}", text::count(sending.drafts().len(), "pull request"))
    } else {
        format!(", and open {}", text::count(new, "draft pull request"))
    };
    format!("Push this if the gate passes on it{then}?")
}

pub(super) fn tell(Draft { outgoing, pictures, .. }: &Draft, delivery: Delivery<'_>) {
    let line = match delivery {
        Delivery::Pushed => format!("Pushed {} to {}.", outgoing.branch(), outgoing.remote),
        Delivery::Opened(address) => format!("Opened {address}"),
        Delivery::Updated(address) => format!("Updated {address}"),
        Delivery::Unchanged(address) => format!("Nothing is new for {address}"),
        Delivery::NotOpened(why) => {
            let place = match outgoing.page_to_open() {
                Some(page) => format!("at {page}"),
                None => format!("from {} into {}", outgoing.branch(), outgoing.base),
            };
            format!("No pull request was opened: {why}. Open it with the text above, {place}")
        }
        Delivery::NoDraft => "The repository takes no drafts, so it is ready for review.".to_owned(),
        Delivery::Pictured => format!("Added {} in a comment.", text::count(pictures.len(), "picture")),
        Delivery::NotPictured(why) => {
            format!("The pictures were not added: {why}. You can add the files above yourself.")
        }
        _ => return,
    };
    terminal::print(&text::one_line(&line, 2000));
}
