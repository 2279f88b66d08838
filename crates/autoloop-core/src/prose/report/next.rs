//! The commands that a report names. Each works as it is printed.

use serde::Serialize;

use super::context::{Context, Surroundings};
use crate::data::phase::Phase;
use crate::data::state::{Consent, Item, ItemId, State, Status};
use crate::data::text::{self, one_line};
use crate::policy::launch::flags_to_carry_on;
use crate::policy::morning::offer::Offer;
use crate::policy::settle::{autopilot, waiting};

/// A question for the user.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Question {
    /// The number by which it is answered.
    pub number: usize,
    /// The item that raised it.
    pub item: Option<ItemId>,
    /// Its words.
    pub text: String,
    /// The command that answers it.
    pub command: String,
    /// Its words, without those on commands.
    #[serde(skip)]
    pub words: String,
    /// Whether it takes a yes or a no.
    #[serde(skip)]
    pub is_yes_or_no: bool,
    /// The ref of the change that waits for that yes.
    #[serde(skip)]
    pub held: Option<String>,
}

/// Something that the user can do next.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NextStep {
    /// The command.
    pub command: String,
    /// What it does.
    pub purpose: String,
}

/// `autoloop` with these words, for this run.
pub(super) fn command(state: &State, surroundings: &Surroundings, words: &str) -> String {
    let name = text::plain(state.branch.strip_prefix("autonomous/").unwrap_or(&state.branch));
    let run = surroundings.has_other_runs.then(|| format!(" --run {}", shell_words::quote(&name)));
    format!("autoloop {words}{}", run.unwrap_or_default())
}

/// The command that gets more done on a run that is at rest. `None` if none would.
pub fn carry_on(state: &State, surroundings: &Surroundings) -> Option<String> {
    let now = surroundings.now.or(state.last_heartbeat.map(|moment| moment.timestamp()))?;
    let verb = if surroundings.is_driven { "resume" } else { "run" };
    Some(command(state, surroundings, &format!("{verb}{}", flags_to_carry_on(state, now)?)))
}

/// The questions that have no answer yet.
pub fn questions(state: &State, surroundings: &Surroundings) -> Vec<Question> {
    let question = |(number, words): (usize, &str)| {
        let asker = state.queue.iter().find(|item| item.record.questions.iter().any(|asked| asked == words));
        let is_held = |item: &&Item| {
            item.consent() == Some(Consent::Asked) && item.record.questions.last().is_some_and(|last| last == words)
        };
        let held = asker.filter(is_held);
        let is_yes_or_no = autopilot::is_proposal(state, number) || held.is_some();
        let answer = if is_yes_or_no { "yes or no" } else { "your answer" };
        Question {
            number,
            item: asker.map(|item| item.id.clone()),
            text: one_line(words, 4000),
            command: command(state, surroundings, &format!("answer d{number} \"{answer}\"")),
            words: one_line(held.and_then(|it| words.strip_suffix(&waiting::how_to_answer(it))).unwrap_or(words), 4000),
            is_yes_or_no,
            held: held.and_then(|item| item.record.kept.clone()),
        }
    };
    state.open_decisions().map(|(number, decision)| question((number, decision.question()))).collect()
}

pub(super) fn steps(state: &State, context: &Context) -> Vec<NextStep> {
    let surroundings = &context.surroundings;
    let step = |words: &str, purpose: String| NextStep { command: command(state, surroundings, words), purpose };
    if surroundings.is_driven && matches!(context.phase, Some(Phase::Running | Phase::Waiting)) {
        return vec![step("watch", "follows the run".to_owned())];
    }
    let mut steps = Vec::new();
    let waiting = Offer::of(state, &context.fates).items.iter().filter(|id| !context.fates.contains_key(id)).count();
    if waiting > 0 {
        let items = text::count(waiting, "finished item");
        let is_rework = state.follow_up.as_ref().is_some_and(|it| it.pull_request_into.is_some());
        if is_rework {
            steps.push(step("pr", format!("adds {items} to the pull request")));
        } else {
            steps.push(step("accept", format!("shows {items}, and puts what you accept on your branch")));
            steps.extend(surroundings.has_remote.then(|| step("pr", format!("makes a pull request of {items}"))));
        }
    }
    for item in state.queue.iter().filter(|it| it.has_standing_finding() && !context.fates.contains_key(&it.id)).take(3)
    {
        let id = shell_words::quote(&item.id.to_string()).into_owned();
        if item.status == Status::Done {
            steps.push(step(
                &format!("answer {id} \"Mend it\""),
                format!("gives item {} back to its agent, with its bug", item.id),
            ));
            steps.push(step(&format!("accept {id}"), format!("takes item {} as it is", item.id)));
        }
    }
    let stuck = state.retriable().len();
    steps.extend((stuck > 0).then(|| step("retry --all", format!("reopens {}", text::count(stuck, "blocked item")))));
    steps.extend(
        carry_on(state, surroundings).map(|command| NextStep { command, purpose: "carries the run on".into() }),
    );
    if steps.is_empty() && state.ending().is_some() && state.open_decisions().next().is_none() {
        steps.push(step("clean", "removes the run's worktree and transcripts".to_owned()));
    }
    steps
}
