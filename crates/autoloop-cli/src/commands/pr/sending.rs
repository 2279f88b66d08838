//! Showing pull requests to the user, and then sending them.

use autoloop_core::morning::{Description, Proposal, PullRequest, Way};
use autoloop_core::text;
use autoloop_git::{Checkout, Outgoing, Run};
use autoloop_runner::forge::{self, Branches, Forge, ForgeError};

use crate::error::{Error, Result};
use crate::{handover, terminal};

const FILES_SHOWN: usize = 40;

/// A branch with its words.
struct Request<'a> {
    outgoing: &'a Outgoing,
    /// The pull request as it is on the forge, if it is open already.
    open: Option<PullRequest>,
    /// As it should be.
    wanted: PullRequest,
    /// The title that autoloop gives it, whether or not the user has given it another.
    own_title: String,
}

pub(super) struct Sending<'a> {
    checkout: &'a Checkout,
    requests: Vec<Request<'a>>,
    /// Without a forge, why there is none. A dry run asks for none.
    forge: std::result::Result<Box<dyn Forge>, Option<ForgeError>>,
}

impl<'a> Sending<'a> {
    pub(super) fn new(
        checkout: &'a Checkout,
        run: &Run,
        all: impl Iterator<Item = &'a Outgoing>,
        gates: &[String],
        is_dry: bool,
    ) -> Result<Self> {
        let (all, report, mut requests): (Vec<_>, _, _) = (all.collect(), checkout.report(run)?, Vec::new());
        let secrets = checkout.secrets(&run.state)?;
        let repository = all.first().and_then(|first| first.target.as_ref());
        let mut forge = if is_dry { Err(None) } else { forge::of(checkout.root().as_ref(), repository).map_err(Some) };
        for outgoing in all {
            let open = match forge.as_ref().map(|forge| forge.find(branches(outgoing))) {
                Ok(Err(absence)) if absence.is_absence() => {
                    forge = Err(Some(absence));
                    None
                }
                found => found.unwrap_or(Ok(None))?,
            };
            let elsewhere =
                |open: &&PullRequest| open.is_aimed_elsewhere(outgoing.last.base.as_deref(), &outgoing.base);
            if let Some(PullRequest { address, base, .. }) =
                open.as_ref().filter(elsewhere).filter(|_| outgoing.replaces)
            {
                let base = text::one_line(base, 200);
                return Err(Error::Refused(format!(
                    "{address} is now aimed at {base}, and this would rebuild it on {}; pass --base {base}",
                    outgoing.base
                )));
            }
            let words = Description::of(Proposal {
                state: &run.state,
                report: &report,
                items: &outgoing.items,
                partial: &outgoing.partial,
                gates,
                repository,
                secrets: &secrets,
            });
            let wanted = words.applied(open.as_ref(), outgoing.template.as_deref(), &outgoing.last, &outgoing.base);
            requests.push(Request { outgoing, open, wanted, own_title: words.title });
        }
        Ok(Self { checkout, requests, forge })
    }

    pub(super) fn show(&self) {
        if self.requests.is_empty() {
            terminal::print("Nothing to send: the base lacks none of that work.");
        }
        self.requests
            .iter()
            .flat_map(|it| &it.outgoing.acceptance.warnings)
            .for_each(|warning| terminal::warn(warning));
        for (nth, Request { outgoing, wanted, .. }) in
            self.requests.iter().filter(|request| request.is_news()).enumerate()
        {
            if nth > 0 {
                terminal::print("");
            }

            let (files, items) = (&outgoing.change.files, handover::listed(&outgoing.items));
            let mut lines = vec![format!(
                "{}, to {} for {}, with item {items}:",
                outgoing.branch(),
                outgoing.remote,
                outgoing.base
            )];
            let shown = files.iter().take(FILES_SHOWN);
            lines.extend(
                shown.map(|file| format!("  {} +{} -{}", text::one_line(&file.path, 200), file.added, file.removed)),
            );
            let (added, removed) = files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
            lines.push(format!("  {}, +{added} -{removed}", text::count(files.len(), "file")));
            lines.extend(
                outgoing.replaces.then(|| "It replaces the commits that autoloop pushed there before.".to_owned()),
            );
            terminal::print(&text::plain(&format!(
                "{}\n\nTitle: {}\n\n{}",
                lines.join("\n"),
                wanted.title,
                wanted.body
            )));
        }
    }

    pub(super) fn has_news(&self) -> bool {
        self.requests.iter().any(Request::is_news)
    }

    pub(super) fn question(&self) -> String {
        let new = self.requests.iter().filter(|request| request.open.is_none()).count();
        let then = match (&self.forge, new) {
            (Err(_), _) => String::new(),
            (_, 0) => format!(", and update {}", text::count(self.requests.len(), "pull request")),
            (_, new) => format!(", and open {}", text::count(new, "draft pull request")),
        };
        format!("Push this if the gate passes on it{then}?")
    }

    pub(super) fn send(&self, way: &Way, gates: &[String]) -> Result<()> {
        for request @ Request { outgoing, open, wanted, own_title } in &self.requests {
            self.checkout.send(outgoing, way, gates)?;
            if !outgoing.is_pushed() {
                terminal::print(&format!("Pushed {} to {}.", outgoing.branch(), outgoing.remote));
            }
            let (did, address) = match (&self.forge, open) {
                (Err(why), _) => {
                    terminal::print(&by_hand(outgoing, why.as_ref()));
                    continue;
                }
                (Ok(forge), None) => ("Opened", forge.open(branches(outgoing), &wanted.title, &wanted.body)?),
                (Ok(forge), Some(open)) => {
                    (open != wanted).then(|| forge.update(wanted)).transpose()?;
                    (if request.is_news() { "Updated" } else { "Nothing is new for" }, open.address.clone())
                }
            };
            self.checkout.note_sent(outgoing, Some((&address, own_title)))?;
            terminal::print(&text::one_line(&format!("{did} {address}"), 1000));
        }
        Ok(())
    }
}

impl Request<'_> {
    fn is_news(&self) -> bool {
        !self.outgoing.is_pushed() || self.open.as_ref() != Some(&self.wanted)
    }
}

fn branches(outgoing: &Outgoing) -> Branches<'_> {
    let fork =
        outgoing.source.as_ref().filter(|source| outgoing.target.as_ref().is_some_and(|target| !target.is(source)));
    Branches { head: outgoing.branch(), fork, base: &outgoing.base }
}

fn by_hand(outgoing: &Outgoing, why: Option<&ForgeError>) -> String {
    let page = outgoing.target.as_ref().zip(outgoing.source.as_ref());
    let place = match page.map(|(target, source)| target.page_to_open(&outgoing.base, source, outgoing.branch())) {
        Some(page) => format!("at {page}"),
        None => format!("from {} into {}", outgoing.branch(), outgoing.base),
    };
    let why = why.map(|why| format!(": {why}")).unwrap_or_default();
    format!("No pull request was opened{why}. Open it with the text above, {place}")
}
