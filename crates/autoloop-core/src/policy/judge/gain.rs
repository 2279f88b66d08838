//! Telling a gain in a number from noise.
//!
//! The number is taken in pairs, on the old tree and on the new, so that a machine which drifts affects both alike.
//! Student's t-test of the differences decides. Looking after every pair would find a gain in any noise at last, so there
//! are only a few looks, and they share a small chance of error.

use std::time::Duration;

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use crate::data::state::number::{Comparison, FirstReading};
use crate::data::state::{Direction, State};

/// The chance that any change of a whole run lands although it does nothing for its number.
const FALSE_GAINS: f64 = 0.03;
/// After this many pairs, a gain may be called. The search is given up below this many standard errors.
const LOOKS: [(usize, f64); 4] = [(8, 0.5), (16, 1.0), (32, 2.0), (MOST_PAIRS, f64::INFINITY)];
const MOST_PAIRS: usize = 64;
/// A change that is behind after this many pairs is given up.
const FIRST_GLANCE: usize = 4;
/// So many pairs are taken however slow they are.
const FEWEST_PAIRS: usize = 5;
const STEADY_PAIRS: usize = 2;
const FINAL_PAIRS: usize = 32;
const TIME: Duration = Duration::from_mins(10);

/// Before the night: how many runs show that a number does not vary, how many show its noise, and the most.
const STEADY_RUNS: usize = 5;
const USUAL_RUNS: usize = 10;
const MOST_RUNS: usize = 30;
const EVENING_TIME: Duration = Duration::from_mins(1);
const FEWEST_RUNS: usize = 4;
/// A number in which not even this share could be told from noise is of no use.
const SMALLEST_GAIN: f64 = 0.2;

/// What a comparison is for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Question {
    /// Whether a change may land, after so many others of the run have not.
    IsItAGain { undone: usize },
    /// How far the number has come. Stopping when the answer looks good would flatter it.
    HowMuch,
}

/// A comparison that is over.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Compared {
    pub(crate) figures: Comparison,
    pub(crate) is_gain: bool,
}

/// The pairs that have been taken so far.
pub(crate) struct Pairs {
    direction: Direction,
    question: Question,
    /// The number has never been seen to vary.
    is_steady: bool,
    taken: Vec<[f64; 2]>,
    time: Duration,
}

impl Question {
    pub(crate) fn for_next_change(state: &State) -> Self {
        let attempts = state.queue.iter().flat_map(|item| &item.record.number.attempts);
        Self::IsItAGain { undone: attempts.filter(|it| it.undone.is_some() && it.measured.is_some()).count() }
    }
}

/// The chance of error for one look. The shares of all changes add up to [`FALSE_GAINS`], however many there are.
fn allowed_error(undone: usize) -> f64 {
    let nth = undone as f64 + 10.0;
    // The bound on time makes one more look.
    FALSE_GAINS * 10.0 / (nth * (nth + 1.0)) / (LOOKS.len() + 1) as f64
}

/// How many standard errors the mean of so many pairs exceeds by chance only this often.
fn errors_at(chance: f64, pairs: usize) -> f64 {
    StudentsT::new(0.0, 1.0, pairs as f64 - 1.0).map_or(f64::INFINITY, |it| it.inverse_cdf(1.0 - chance))
}

fn is_constant(mut values: impl Iterator<Item = f64>) -> bool {
    values.next().is_none_or(|first| values.all(|value| value == first))
}

/// The mean and the standard deviation. Rounding must not make a number vary that does not.
fn mean_and_spread(values: &[f64]) -> (f64, f64) {
    match values {
        [first, ..] if is_constant(values.iter().copied()) => (*first, 0.0),
        _ => (values.mean(), values.std_dev()),
    }
}

impl Pairs {
    pub(crate) fn new(direction: Direction, question: Question, is_steady: bool) -> Self {
        Self { direction, question, is_steady, taken: Vec::new(), time: Duration::ZERO }
    }

    /// Each tree comes first as often as the other, and the files change only once for each pair.
    pub(crate) fn is_new_tree_first(&self) -> bool {
        self.taken.len().is_multiple_of(2)
    }

    /// Takes in one more pair, which `took` this long. `None` means that another is wanted.
    pub(crate) fn add(&mut self, before: f64, after: f64, took: Duration, unit: &str) -> Option<Compared> {
        self.taken.push([before, after]);
        self.time += took;
        let pairs = self.taken.len();
        let of = |value: &dyn Fn(&[f64; 2]) -> f64| mean_and_spread(&Vec::from_iter(self.taken.iter().map(value)));
        let ((before, old_spread), (after, new_spread)) = (of(&|pair| pair[0]), of(&|pair| pair[1]));
        let (gain, spread) = of(&|pair| self.direction.gain(pair[0], pair[1]));
        let error = spread / (pairs as f64).sqrt();
        let is_constant = old_spread == 0.0 && new_spread == 0.0;
        // With a coarse timer, a few pairs may all differ by the same tick, and would seem to have no noise.
        let is_over = self.time >= TIME && pairs >= if spread == 0.0 { LOOKS[0].0 } else { FEWEST_PAIRS };
        let is_gain = match self.question {
            _ if is_constant && pairs >= if self.is_steady { STEADY_PAIRS } else { LOOKS[0].0 } => gain > 0.0,
            Question::HowMuch if is_over || pairs >= FINAL_PAIRS => gain > error * errors_at(0.025, pairs),
            Question::HowMuch => return None,
            Question::IsItAGain { .. } if pairs == FIRST_GLANCE && gain < 0.0 => false,
            Question::IsItAGain { undone } => {
                let look = LOOKS.iter().find(|(at, _)| *at == pairs).map(|(_, hopeless)| *hopeless);
                let hopeless = if is_over { f64::INFINITY } else { look? };
                let is_gain = gain > error * errors_at(allowed_error(undone), pairs);
                if !is_gain && gain / error >= hopeless {
                    return None;
                }
                is_gain
            }
        };
        let (margin, runs) = (error * errors_at(0.025, pairs), pairs as u32);
        Some(Compared { figures: Comparison { before, after, margin, runs, unit: unit.to_owned() }, is_gain })
    }
}

/// A number in which no gain could be told from noise. It follows the command's name.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("is too noisy to judge: in {runs} runs on the same files it went from {lowest} to {highest}")]
pub(crate) struct TooNoisy {
    runs: usize,
    lowest: f64,
    highest: f64,
}

/// What these runs on the same files come to, which `took` this long. `None` means that another is wanted.
pub(crate) fn first_reading(all: &[f64], took: Duration, unit: &str) -> Option<Result<FirstReading, TooNoisy>> {
    let is_late = took >= EVENING_TIME && all.len() >= FEWEST_RUNS;
    // The first run may have had to fill a cache.
    let (mean, spread) = mean_and_spread(all.get(1..).filter(|rest| rest.len() > 1)?);
    let enough = if spread == 0.0 { STEADY_RUNS } else { USUAL_RUNS };
    if all.len() < enough && !is_late {
        return None;
    }
    let pair = 2.0 * took.as_secs_f64() / all.len() as f64;
    let pairs = ((TIME.as_secs_f64() / pair) as usize).clamp(FEWEST_PAIRS, MOST_PAIRS);
    let smallest = errors_at(allowed_error(0), pairs) * spread * (2.0 / pairs as f64).sqrt();
    let is_too_noisy = smallest > SMALLEST_GAIN * mean.abs();
    match all.len() {
        // One bad moment of the machine's should not refuse a night.
        runs if runs < MOST_RUNS && !is_late && (is_too_noisy || runs > USUAL_RUNS) => None,
        runs if is_too_noisy => Some(Err(TooNoisy { runs, lowest: all.min(), highest: all.max() })),
        _ => Some(Ok(FirstReading { mean, spread, unit: unit.to_owned() })),
    }
}

#[cfg(test)]
#[allow(clippy::disallowed_macros, reason = "the manual quotes what they print")]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// The number on a run, given how many runs came before it.
    type Noise = fn(&mut Rng, f64) -> f64;

    fn bell(rng: &mut Rng) -> f64 {
        (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
    }

    const NOISES: [(&str, Noise); 6] = [
        ("bell", |rng, _| 100.0 + 5.0 * bell(rng)),
        ("long tail", |rng, _| 100.0 - 10.0 * (1.0 - rng.f64()).ln()),
        ("rare stalls", |rng, _| 100.0 + bell(rng) + if rng.f64() < 0.05 { 80.0 } else { 0.0 }),
        ("drift", |rng, run| 100.0 + 20.0 * (run / 40.0).sin() + bell(rng)),
        ("coarse timer", |rng, _| if rng.bool() { 100.0 } else { 101.0 }),
        ("nearly steady", |rng, _| if rng.f64() < 0.8 { 100.0 } else { 101.0 }),
    ];

    /// How many of a night's changes land, each of which multiplies the number by `factor`.
    fn night(seed: u64, noise: Noise, changes: usize, factor: f64, took: Duration) -> usize {
        let (mut rng, mut runs, mut evening) = (Rng::with_seed(seed), 0.0, Vec::new());
        let mut take = || {
            runs += 1.0;
            noise(&mut rng, runs)
        };
        let mut is_steady = loop {
            evening.push(take());
            if let Some(first) = first_reading(&evening, Duration::from_secs(1), "") {
                break first.is_ok_and(|first| first.spread == 0.0);
            }
        };
        let mut undone = 0;
        for _ in 0..changes {
            let mut pairs = Pairs::new(Direction::Minimize, Question::IsItAGain { undone }, is_steady);
            let compared = loop {
                let [one, other] = [take(), take()];
                let [before, after] = if pairs.is_new_tree_first() { [other, one] } else { [one, other] };
                if let Some(compared) = pairs.add(before, after * factor, took, "") {
                    break compared;
                }
            };
            is_steady &= compared.figures.margin == 0.0;
            undone += usize::from(!compared.is_gain);
        }
        changes - undone
    }

    #[test]
    fn fewer_than_one_night_in_twenty_lands_a_change_that_does_nothing() {
        for (name, noise) in NOISES {
            for took in [Duration::from_secs(1), Duration::from_mins(2)] {
                let nights = (0..500).filter(|seed| night(*seed, noise, 100, 1.0, took) > 0).count();
                println!("{name}, {took:?} a pair: {nights} of 500 nights");
                assert!(nights < 25, "{name}, {took:?} a pair: {nights} of 500 nights");
            }
        }
    }

    #[test]
    fn a_real_gain_is_found() {
        for (name, noise) in NOISES {
            let found: usize = (0..500).map(|seed| night(seed, noise, 1, 0.8, Duration::from_secs(1))).sum();
            println!("{name}: {found} of 500 gains");
            assert!(found >= 450, "{name}: {found} of 500");
        }
    }

    #[test]
    fn a_number_that_does_not_vary_is_taken_twice() {
        let mut pairs = Pairs::new(Direction::Maximize, Question::IsItAGain { undone: 0 }, true);
        assert_eq!(pairs.add(0.1, 0.3, Duration::ZERO, "%"), None);
        let figures = Comparison { before: 0.1, after: 0.3, margin: 0.0, runs: 2, unit: "%".to_owned() };
        assert_eq!(pairs.add(0.1, 0.3, Duration::ZERO, "%"), Some(Compared { figures, is_gain: true }));
    }

    #[test]
    fn the_margin_holds_the_true_gain_nineteen_times_in_twenty() {
        let holds = |seed: &u64| {
            let (rng, mut pairs) =
                (&mut Rng::with_seed(*seed), Pairs::new(Direction::Minimize, Question::HowMuch, false));
            let next = || pairs.add(100.0 + 5.0 * bell(rng), 90.0 + 5.0 * bell(rng), Duration::ZERO, "");
            let figures = std::iter::repeat_with(next).flatten().next().unwrap().figures;
            (figures.before - figures.after - 10.0).abs() <= figures.margin
        };
        assert!((930..=970).contains(&(0..1000).filter(holds).count()));
    }
}
