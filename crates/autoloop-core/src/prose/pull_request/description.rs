//! What a pull request says: what changed and why, the evidence, and the issues that it closes.

use super::layout::{self, Part};
use super::title::title;
use crate::data::fates::Sent;
use crate::data::forge::{Hosted, PullRequest};
use crate::data::secrets::Secrets;
use crate::data::state::{Item, ItemId, State};
use crate::data::text::{self, one_line};
use crate::policy::morning::offer::is_finished;
use crate::prose::inert::inert;
use crate::prose::markdown;
use crate::prose::report::{FindingStatus, ItemReport, LEGEND, Picture, Report, gate_caveats};

/// GitHub takes 65,536 characters, and the template and people's own words need room too.
const PART_BYTES: usize = 22_000;
const SHOWN_BYTES: usize = 10_000;
const ITEMS_LISTED: usize = 80;

/// What is to be described.
#[derive(Clone, Copy, Debug)]
pub struct Proposal<'a> {
    /// The run.
    pub state: &'a State,
    /// The report on it.
    pub report: &'a Report,
    /// The items that the branch has.
    pub items: &'a [ItemId],
    /// Those of them of which it has only some commits.
    pub partial: &'a [ItemId],
    /// The commands that have to pass on the branch before it is pushed.
    pub gates: &'a [String],
    /// The repository that would be changed, if it is known.
    pub repository: Option<&'a Hosted>,
    /// What must not be in the text, beside the credentials in `gates`.
    pub secrets: &'a Secrets,
}

/// The words of one pull request.
#[derive(Clone, Debug)]
pub struct Description {
    /// Its title.
    pub title: String,
    /// The pictures that go with it, each after a caption that is plain text.
    pub pictures: Vec<(String, Picture)>,
    run: String,
    parts: [Part; 4],
}

impl Description {
    /// Only the lines that close issues can act on a forge, and no agent's words are among them.
    pub fn of(proposal: Proposal<'_>) -> Self {
        let mut secrets = proposal.secrets.clone();
        proposal.gates.iter().for_each(|gate| secrets.learn_command(gate));
        let proposal = Proposal { secrets: &secrets, ..proposal };
        let Proposal { state, report, items, .. } = proposal;
        let said: Vec<_> = report.items.iter().filter(|item| items.contains(&item.id)).collect();
        let part = |key, heading, signs, text| Part { key, heading, signs, text };
        let parts = [
            part(
                "changes",
                "What changed",
                "descri summar what overview motivation why changes",
                inert(&changes(proposal, &said)),
            ),
            part("evidence", "Evidence", "test verif evidence validat qa", inert(&evidence(proposal, &said))),
            part("shown", "Before and after", "screenshot before demo", inert(&shown(proposal, &said))),
            part("issues", "Issues", "issue ticket fixes closes related", issues(proposal)),
        ];
        let run =
            state.branch.rsplit('/').next().unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        Self { title: inert(&secrets.redact(&title(state, &said))), pictures: pictures(proposal, &said), run, parts }
    }

    /// Says that the branch also has the commits of another pull request, which is that of `branch`.
    pub fn stack_on(&mut self, branch: &str) {
        let note =
            format!("This builds on the pull request of {branch}, and has its commits too until that is merged.");
        self.parts[0].text = format!("{}\n\n{}", inert(&markdown::inline(&note)), self.parts[0].text);
    }

    /// The pull request with these words. Of one that is `open`, what people have written stays, and so does a title
    /// or a base other than the `last` that autoloop gave it.
    pub fn applied(&self, open: Option<&PullRequest>, template: Option<&str>, last: &Sent, base: &str) -> PullRequest {
        let before = open
            .cloned()
            .unwrap_or_else(|| PullRequest { body: template.unwrap_or_default().to_owned(), ..PullRequest::default() });
        let title =
            if open.is_none() || last.title.as_ref() == Some(&before.title) { &self.title } else { &before.title };
        let body = layout::fill(&before.body, &self.run, &self.parts);
        // A forge may change the line endings, and trims the end.
        let body = if body.trim_end().lines().eq(before.body.trim_end().lines()) { before.body.clone() } else { body };
        let base =
            if open.is_some_and(|it| it.is_aimed_elsewhere(last.base.as_deref(), base)) { &before.base } else { base };
        PullRequest { title: title.clone(), body, base: base.to_owned(), ..before }
    }
}

fn changes(Proposal { state, secrets, .. }: Proposal<'_>, items: &[&ItemReport]) -> String {
    let inline = |text: &str| markdown::inline(&secrets.redact(text));
    let lines = |item: &ItemReport| {
        let summary = item.summary.iter().filter(|summary| **summary != item.title);
        let words = summary.chain(&item.why).chain(&item.explanation).flat_map(|words| words.lines().chain([""]));
        let mut quote: Vec<_> = words.map(|line| format!("> {}", inline(line)).trim_end().to_owned()).collect();
        quote.pop();
        let source = state.item(&item.id).and_then(|it| it.tracked_at.as_ref()).filter(|_| state.follow_up.is_some());
        let facts = source.map(|address| format!("It answers {address}")).into_iter().chain(item.files_in_words());
        let facts = facts.map(|fact| format!("- {}", inline(&fact)));
        [format!("**{}**", inline(&one_line(&item.title, 120))), String::new()]
            .into_iter()
            .chain(quote)
            .chain([String::new()])
            .chain(facts)
            .collect()
    };
    let mut added: Vec<_> = items.iter().flat_map(|item| &item.dependencies).collect();
    added.sort();
    added.dedup();
    let added = (!added.is_empty()).then(|| format!("New dependencies: {}.", inline(&text::some_of(&added, 50))));
    let opening = "A coding agent made these changes under autoloop. What is quoted is the agent's own word.";
    [opening.to_owned(), listed(items, "\n\n", lines)].into_iter().chain(added).collect::<Vec<_>>().join("\n\n")
}

fn evidence(Proposal { state, gates, partial, secrets, .. }: Proposal<'_>, items: &[&ItemReport]) -> String {
    let inline = |text: &str| markdown::inline(&secrets.redact(text));
    let whole: Vec<_> = items.iter().filter(|item| !partial.contains(&item.id)).map(|item| points(item)).collect();
    let mut common = if items.len() > 1 && whole.len() == items.len() { whole[0].clone() } else { Vec::new() };
    common.retain(|point| whole.iter().all(|points| points.contains(point)));
    let lines = |item: &ItemReport| {
        if partial.contains(&item.id) {
            return vec![format!("- {}: **only a part of its work is here**", inline(&one_line(&item.title, 120)))];
        }
        let own = points(item).into_iter().filter(|point| !common.contains(point));
        let own = own.map(|point| format!("  - {}", inline(&point)));
        [format!("- {}: **{}**", inline(&one_line(&item.title, 120)), item.label())].into_iter().chain(own).collect()
    };
    let once: String = common.iter().map(|point| format!("\n- {}", inline(point))).collect();
    let once = (!once.is_empty()).then(|| format!("For each of them:\n{once}"));
    let shown = |gate: &String| one_line(&secrets.redact(gate), 300);
    let passed = gates.iter().map(|gate| format!("The command `{}` passed on this branch.", shown(gate)));
    let none = gates.is_empty().then(|| "No command was run on this branch.".to_owned());
    let whole = passed.chain(none).chain(gate_caveats(state)).map(|sentence| inline(&sentence));
    whole.chain([listed(items, "\n", lines)]).chain(once).chain([LEGEND.to_owned()]).collect::<Vec<_>>().join("\n\n")
}

/// What a reviewer should know of one item.
fn points(item: &ItemReport) -> Vec<String> {
    let doubts = item.doubts.iter().map(|doubt| format!("Doubt: {}", doubt.text));
    let mended = item.findings_that(FindingStatus::Mended).map(|it| format!("Found and mended: {}", it.claim));
    let notes = item.notes.iter().map(|note| format!("The agent notes: {note}"));
    doubts.chain(mended).chain(item.facts.iter().cloned()).chain(notes).collect()
}

/// Whole entries only, since one that was cut short could leave a block of code open.
fn shown(Proposal { partial, secrets, .. }: Proposal<'_>, items: &[&ItemReport]) -> String {
    let (mut text, mut left_out) = (String::new(), 0);
    for it in items.iter().filter(|item| !partial.contains(&item.id)).flat_map(|item| &item.shown) {
        match secrets.redact(&it.shown.in_markdown("")) {
            entry if text.len() + entry.len() <= SHOWN_BYTES => text += &entry,
            _ => left_out += 1,
        }
    }
    text + &if left_out > 0 {
        format!("\nAnd {left_out} more, for which there is no room here.")
    } else {
        String::new()
    }
}

/// Those that show a difference.
fn pictures(Proposal { partial, secrets, .. }: Proposal<'_>, items: &[&ItemReport]) -> Vec<(String, Picture)> {
    let (whole, mut all) = (items.iter().filter(|item| !partial.contains(&item.id)), Vec::new());
    for shown in
        whole.flat_map(|item| &item.shown).map(|it| &it.shown).filter(|it| it.before.pictures != it.after.pictures)
    {
        // It stands in a command line and in a link, where no other character is sure to stay text.
        let title = one_line(&secrets.redact(&shown.title).replace(|c: char| !c.is_alphanumeric(), " "), 100);
        for (when, view) in shown.views() {
            all.extend(view.pictures.iter().map(|picture| (format!("{title}, {when}"), picture.clone())));
        }
    }
    all
}

/// The first line of each item, and as many more as its share of the room holds.
fn listed(items: &[&ItemReport], gap: &str, lines: impl Fn(&ItemReport) -> Vec<String>) -> String {
    let share = PART_BYTES / items.len().clamp(1, ITEMS_LISTED);
    let entry = |item: &&ItemReport| {
        let (all, mut used) = (lines(item), 0);
        let fitting = all.iter().take_while(|line| {
            used += line.len() + 1;
            used <= share
        });
        let kept = fitting.count().max(1);
        let rest = if kept < all.len() { " (shortened)" } else { "" };
        format!("{}{rest}", all[..kept].join("\n").replace("\n\n\n", "\n\n").trim_end())
    };
    let more = items.len().checked_sub(ITEMS_LISTED + 1).map(|more| format!("\nAnd {} more.", more + 1));
    items.iter().take(ITEMS_LISTED).map(entry).chain(more).collect::<Vec<_>>().join(gap)
}

/// An issue is closed only by a branch that has all of the work on it.
fn issues(Proposal { state, items, partial, repository, .. }: Proposal<'_>) -> String {
    // A bare number would be taken for one of this repository's.
    let names_repository = |word: &str| word.starts_with("-R") || word.starts_with("--repo");
    let is_from_elsewhere = state.list_context.printed_by.iter().flat_map(|it| it.split(' ')).any(names_repository);
    let closes = |item: &Item| {
        let address = item.tracked_at.as_ref()?;
        let family = state.with_steps_of(std::slice::from_ref(&item.id));
        let mut with_work =
            family.iter().filter(|id| state.item(id).is_some_and(|it| !it.commits().is_empty())).peekable();
        let is_whole = with_work.peek().is_some()
            && with_work.all(|id| items.contains(id) && !partial.contains(id))
            && is_finished(state, item);
        let issue = match Hosted::of_page(address, "issues work_items") {
            None if is_from_elsewhere => return None,
            None => format!("#{}", address.strip_prefix('#')?.parse::<u64>().ok()?),
            Some((home, number)) if repository.is_none_or(|ours| ours.path.eq_ignore_ascii_case(&home.path)) => {
                format!("#{number}")
            }
            Some((home, number)) => {
                format!("{}#{number}", repository.filter(|ours| ours.host == home.host).map(|_| home.path)?)
            }
        };
        is_whole.then(|| format!("Fixes {issue}"))
    };
    state.queue.iter().filter_map(closes).collect::<Vec<_>>().join("\n")
}
