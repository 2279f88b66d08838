//! Whether a difference between two rounds could be chance.
//!
//! It is Fisher's exact test, taken over all cases at once: if the change made no difference, each case's passes could
//! have fallen on any of its plays in the two rounds.

/// How often a case passed, of how many plays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tally {
    pub(crate) passed: u32,
    pub(crate) played: u32,
}

/// How often chance alone gives a difference as large as this, either way. Each pair is one case, before and now.
pub(crate) fn chance(cases: &[[Tally; 2]]) -> f64 {
    // The odds of each number of passes in the new round.
    let mut odds = vec![1.0];
    for [before, now] in cases {
        let (plays, passes) = (before.played + now.played, before.passed + now.passed);
        let mut sums = vec![0.0; odds.len() + now.played as usize];
        for own in 0..=now.played.min(passes) {
            let odd = ways(passes, own) * ways(plays - passes, now.played - own) / ways(plays, now.played);
            (own as usize..).zip(&odds).for_each(|(total, so_far)| sums[total] += so_far * odd);
        }
        odds = sums;
    }
    let totals = || (0u32..).map(f64::from).zip(&odds);
    let usual: f64 = totals().map(|(total, odd)| total * odd).sum();
    let seen = (f64::from(cases.iter().map(|[_, now]| now.passed).sum::<u32>()) - usual).abs();
    totals().filter(|(total, _)| (total - usual).abs() >= seen - 1e-9).map(|(_, odd)| odd).sum::<f64>().min(1.0)
}

/// In how many ways `some` can be chosen from `all`.
fn ways(all: u32, some: u32) -> f64 {
    (0..some).map(|taken| f64::from(all.saturating_sub(taken)) / f64::from(taken + 1)).product()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_gives_the_odds_that_counting_gives() {
        let case = |before, now, played| [Tally { passed: before, played }, Tally { passed: now, played }];
        for (cases, expected) in [
            (vec![case(0, 1, 1)], 1.0),
            (vec![case(0, 3, 3)], 2.0 / 20.0),
            (vec![case(0, 5, 5)], 2.0 / 252.0),
            (vec![case(1, 3, 4)], 34.0 / 70.0),
            (vec![case(0, 1, 1); 6], 2.0 / 64.0),
            (vec![case(0, 3, 3), case(3, 3, 3), case(0, 0, 3)], 2.0 / 20.0),
            (vec![case(0, 3, 3), case(3, 0, 3)], 1.0),
        ] {
            assert!((chance(&cases) - expected).abs() < 1e-9, "{cases:?}: {}", chance(&cases));
        }
    }
}
