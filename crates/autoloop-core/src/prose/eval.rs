//! The result of an eval, beside the one before.

use jiff::SignedDuration;
use serde::Serialize;

use crate::data::eval::{Play, Round};
use crate::data::state::{Evidence, ItemId, Spend};
use crate::data::text::{self, count, one_line};
use crate::data::time::{Moment, rough};
use crate::policy::eval::chance::{Tally, chance};

/// A difference that chance gives less often than this is taken for a real one.
const RARE: f64 = 0.05;

/// One round. It serializes to the JSON of `autoloop eval run`.
#[derive(Clone, Debug, Serialize)]
pub struct Scoreboard {
    headline: String,
    agent: String,
    started_at: Moment,
    cases: Vec<Row>,
    comparison: Option<Comparison>,
    spend: Spend,
}

#[derive(Clone, Debug, Serialize)]
struct Row {
    id: ItemId,
    #[serde(flatten)]
    now: Score,
    /// From the latest earlier round that played it.
    previous: Option<Score>,
}

/// The plays of one case in one round. Attempts and seconds are their average, and the spend is their sum.
#[derive(Clone, Debug, Serialize)]
struct Score {
    status: Status,
    passed: u32,
    played: u32,
    /// The weakest among those that passed.
    evidence: Option<Evidence>,
    attempts: f64,
    seconds: f64,
    spend: Spend,
    failures: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Passed,
    Failed,
    Mixed,
    Unplayed,
}

#[derive(Clone, Debug, Serialize)]
struct Comparison {
    /// How often chance alone gives a difference as large.
    chance: f64,
    is_within_chance: bool,
    sentence: String,
}

impl Scoreboard {
    /// `earlier` are the rounds before it, oldest first.
    pub fn new(round: &Round, earlier: &[Round]) -> Self {
        let row = |id: &ItemId| {
            let previous = earlier.iter().rev().map(|it| Score::of(it, id)).find(|it| it.played > 0);
            Row { id: id.clone(), now: Score::of(round, id), previous }
        };
        let cases: Vec<_> = round.cases.iter().map(row).collect();
        let passed = round.plays.iter().filter(|play| play.failure.is_none()).count();
        let mut headline = match round.repeats {
            1 => format!("{passed} of {} passed", count(round.plays.len(), "case")),
            _ => format!("{passed} of {} of {} passed", count(round.plays.len(), "play"), count(cases.len(), "case")),
        };
        headline += &match round.left().len() {
            0 => format!(", with {}.", round.agent),
            left => format!(", with {}; {left} more did not come to an end.", round.agent),
        };
        let (agent, started_at, spend) = (round.agent.clone(), round.started_at, total(round.plays.iter()));
        Self { headline, agent, started_at, comparison: compare(&cases), cases, spend }
    }

    /// For a terminal. What the previous round gave stands in brackets.
    pub fn to_text(&self) -> String {
        let heading = ["case", "result", "evidence", "attempts", "time", "cost"].map(str::to_owned);
        let rows: Vec<_> = [heading].into_iter().chain(self.cases.iter().map(Row::cells)).collect();
        let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0);
        let line = |row: &[String; 6]| {
            let cells: Vec<_> = row.iter().enumerate().map(|(at, cell)| format!("{cell:0$}", width(at))).collect();
            cells.join("  ").trim_end().to_owned()
        };
        let failures = self
            .cases
            .iter()
            .flat_map(|row| row.now.failures.iter().map(move |why| format!("{} failed: {why}", row.id)));
        let legend = self
            .cases
            .iter()
            .any(|row| row.previous.is_some())
            .then(|| "The previous result is in brackets.".to_owned());
        let closing = legend.into_iter().chain(self.comparison.iter().map(|it| it.sentence.clone()));
        let parts =
            [vec![self.headline.clone()], rows.iter().map(line).collect(), failures.collect(), closing.collect()];
        let parts = parts.into_iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n"));
        text::plain(&parts.collect::<Vec<_>>().join("\n\n"))
    }

    /// What became of one case, in a few words.
    pub fn result_of(&self, id: &ItemId) -> Option<String> {
        self.cases.iter().find(|row| row.id == *id && row.now.played > 0).map(|row| row.now.cells()[0].clone())
    }
}

impl Row {
    fn cells(&self) -> [String; 6] {
        let (now, before) = (self.now.cells(), self.previous.as_ref().map(Score::cells));
        std::array::from_fn(|at| match (at.checked_sub(1), &before) {
            (None, _) => one_line(self.id.as_str(), 40),
            (Some(at), Some(before)) if [&now[at], &before[at]] != ["-", "-"] => {
                format!("{} [{}]", now[at], before[at])
            }
            (Some(at), _) => now[at].clone(),
        })
    }
}

impl Score {
    fn of(round: &Round, case: &ItemId) -> Self {
        let plays = || round.plays_of(case);
        let passes = || plays().filter(|play| play.failure.is_none());
        let (passed, played) = (passes().count() as u32, plays().count() as u32);
        let mean = |of: fn(&Play) -> f64| plays().map(of).fold(0.0, |sum, it| sum + it) / f64::from(played.max(1));
        let mut failures: Vec<_> = plays().filter_map(|play| play.failure.clone()).collect();
        failures.sort();
        failures.dedup();
        Self {
            status: if played == 0 {
                Status::Unplayed
            } else if passed == played {
                Status::Passed
            } else if passed == 0 {
                Status::Failed
            } else {
                Status::Mixed
            },
            passed,
            played,
            evidence: passes().map(|play| play.evidence).min().flatten(),
            attempts: mean(|play| play.attempts.into()),
            seconds: mean(|play| play.seconds),
            spend: total(plays()),
            failures,
        }
    }

    fn cells(&self) -> [String; 5] {
        let none = || "-".to_owned();
        let result = match (self.status, self.played) {
            (Status::Unplayed, _) => return ["not played".to_owned(), none(), none(), none(), none()],
            (Status::Passed, 1) => "passed".to_owned(),
            (_, 1) => "failed".to_owned(),
            (_, played) => format!("{} of {played}", self.passed),
        };
        let cost = match (self.spend.usd, self.spend.tokens.total()) {
            (usd, _) if usd > 0.0 => format!("${:.2}", usd / f64::from(self.played)),
            (_, 0) => none(),
            (_, tokens) => format!("{} tokens", tokens / u64::from(self.played)),
        };
        let time = rough(SignedDuration::try_from_secs_f64(self.seconds).unwrap_or_default());
        let attempts = ((self.attempts * 10.0).round() / 10.0).to_string();
        [result, self.evidence.map_or_else(none, |it| it.to_string()), attempts, time, cost]
    }

    fn tally(&self) -> Tally {
        Tally { passed: self.passed, played: self.played }
    }
}

fn total<'a>(plays: impl Iterator<Item = &'a Play>) -> Spend {
    let mut total = Spend::default();
    plays.for_each(|play| total += &play.spend);
    total
}

fn compare(cases: &[Row]) -> Option<Comparison> {
    let pair = |row: &Row| Some([row.previous.as_ref()?.tally(), row.now.tally()]).filter(|[_, now]| now.played > 0);
    let pairs: Vec<_> = cases.iter().filter_map(pair).collect();
    let rate = |at: usize| {
        let rates = pairs.iter().map(|pair| f64::from(pair[at].passed) / f64::from(pair[at].played));
        100.0 * rates.sum::<f64>() / pairs.len() as f64
    };
    let (before, now, chance) = (rate(0), rate(1), chance(&pairs));
    let odds =
        if chance < 0.01 { "less than once".to_owned() } else { count((chance * 100.0).round() as usize, "time") };
    let verdict = if (before - now).abs() < 1e-9 {
        "That is no difference.".to_owned()
    } else if chance > RARE {
        "That is within chance; a higher --repeats tells more.".to_owned()
    } else {
        format!(
            "That looks like {}, since chance alone gives such a difference {odds} in 100.",
            if now > before { "a real gain" } else { "a real loss" }
        )
    };
    let sentence = format!(
        "On {} played both times, {now:.0}% passed, against {before:.0}% before. {verdict}",
        count(pairs.len(), "case")
    );
    (!pairs.is_empty()).then_some(Comparison { chance, is_within_chance: chance > RARE, sentence })
}
