//! A number and its changes, in words.

use crate::data::state::number::{Attempt, Comparison, FirstReading};

/// A figure that varies has three or four digits worth reading. One that does not has all of them.
fn figure(value: f64, is_exact: bool, unit: &str) -> String {
    let digits = if is_exact || value == 0.0 {
        value.to_string()
    } else {
        let decimals = (3.0 - value.abs().log10().floor()).clamp(0.0, 15.0) as usize;
        format!("{value:.decimals$}")
    };
    if matches!(unit, "" | "%") { digits + unit } else { format!("{digits} {unit}") }
}

fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent < 0.1 => format!("{percent:.3}%"),
        percent => format!("{percent:.1}%"),
    }
}

/// As in "1.500 s, and does not vary".
pub(super) fn first(FirstReading { mean, spread, unit }: &FirstReading) -> String {
    let value = figure(*mean, *spread == 0.0, unit);
    match *spread {
        0.0 => format!("{value}, and does not vary"),
        _ => format!("{value}, and varies by about {} from run to run", percent(spread / mean.abs())),
    }
}

/// The number on the new tree.
pub(super) fn after(it: &Comparison) -> String {
    figure(it.after, it.margin == 0.0, &it.unit)
}

/// As in "from 2.000 s to 1.500 s (25.0% ± 1.2% lower)".
pub(super) fn change(it: &Comparison) -> String {
    let (difference, is_exact) = ((it.after - it.before).abs(), it.margin == 0.0);
    let way = if it.after < it.before { "lower" } else { "higher" };
    let size = |amount: f64| {
        if it.before == 0.0 { figure(amount, false, &it.unit) } else { percent(amount / it.before.abs()) }
    };
    let by = match (difference, is_exact) {
        (0.0, true) => "no change".to_owned(),
        (_, true) => format!("{} {way}, with no noise", size(difference)),
        (_, false) => format!("{} ± {} {way}", size(difference), size(it.margin)),
    };
    format!("from {} to {} ({by})", figure(it.before, is_exact, &it.unit), after(it))
}

/// What an attempt tried, and what came of it.
pub(super) fn attempt(it: &Attempt) -> String {
    let idea = it.idea.as_deref().unwrap_or("The agent did not say what it tried").trim_end_matches('.');
    let went = it.measured.as_ref().map(|measured| format!(" It went {}.", change(measured))).unwrap_or_default();
    match &it.undone {
        Some(why) => {
            format!("Iteration {}: {idea}.{went} It was undone, because {}.", it.iteration, why.trim_end_matches('.'))
        }
        None => format!("Iteration {}: {idea}.{went} It landed.", it.iteration),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_told_with_the_digits_that_it_has() {
        let told = |before, after, margin, unit: &str| {
            change(&Comparison { before, after, margin, runs: 8, unit: unit.into() })
        };
        assert_eq!(told(2.00012, 1.50049, 0.024, "s"), "from 2.000 s to 1.500 s (25.0% ± 1.2% lower)");
        assert_eq!(told(1234567.0, 1234560.0, 0.0, ""), "from 1234567 to 1234560 (0.001% lower, with no noise)");
        assert_eq!(told(0.0, 12.5, 0.5, "%"), "from 0% to 12.50% (12.50% ± 0.5000% higher)");
        assert_eq!(told(3.0, 3.0, 0.0, ""), "from 3 to 3 (no change)");
    }
}
