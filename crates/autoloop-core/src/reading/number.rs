//! The number in a command's last line, and the words by which an item asks for one.

use std::sync::LazyLock;

use regex::Regex;

use crate::data::state::{Item, Measurement};
use crate::data::text;

/// No real figure is larger, and sums of squares stay finite below it.
const LARGEST: f64 = 1e100;

/// One run's number.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reading {
    pub(crate) value: f64,
    /// The word that follows it, if any does.
    pub(crate) unit: String,
}

/// Why a command gave no number. Each follows the command's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unread {
    #[error("{how}{}", if .said.is_empty() { String::new() } else { format!(" ({})", .said) })]
    Failed { how: String, said: String },
    #[error("printed nothing")]
    Silent,
    #[error("has no finite number in its last line, `{0}`")]
    NoNumber(String),
    #[error("has more than one number in its last line, `{0}`")]
    Several(String),
    #[error("has a comma in its number, `{0}`, which could be read in two ways")]
    Comma(String),
    #[error("gave its number in `{0}` and then in `{1}`")]
    OtherUnit(String, String),
}

impl Reading {
    pub(crate) fn of(run: &Measurement) -> Result<Self, Unread> {
        let line = run.output.lines().map(str::trim).rfind(|line| !line.is_empty());
        // Grep fails when it counts nothing, and nothing is the best count of warnings.
        let has_counted_none = run.exit_code == Some(1) && line == Some("0") && run.command.contains("grep ");
        if run.exit_code != Some(0) && !has_counted_none {
            return Err(Unread::Failed { how: run.result(), said: text::one_line(&run.excerpt(3), 300) });
        }
        Self::in_line(line.ok_or(Unread::Silent)?)
    }

    fn in_line(line: &str) -> Result<Self, Unread> {
        static NUMBER: LazyLock<Regex> =
            LazyLock::new(|| text::pattern(r"^([-+]?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?)(%|[A-Za-zµμ/]*)$"));
        let shown = || text::one_line(line, 200);
        let words = line.split(|c: char| c.is_whitespace() || ":=\"'(){}[]".contains(c));
        let words =
            Vec::from_iter(words.map(|word| word.trim_end_matches([',', '.', ';'])).filter(|it| !it.is_empty()));
        if words.iter().any(|word| word.parse::<f64>().is_ok_and(|value| !value.is_finite())) {
            return Err(Unread::NoNumber(shown()));
        }
        let mut numbers = words.iter().enumerate().filter_map(|(at, word)| Some((at, NUMBER.captures(word)?)));
        let (at, number) = numbers.next().ok_or_else(|| Unread::NoNumber(shown()))?;
        if numbers.next().is_some() {
            return Err(Unread::Several(shown()));
        }
        if number[1].contains(',') {
            return Err(Unread::Comma(shown()));
        }
        let value =
            number[1].parse().ok().filter(|it: &f64| it.abs() < LARGEST).ok_or_else(|| Unread::NoNumber(shown()))?;
        let is_unit = |word: &&str| {
            word.len() <= 12 && *word != "total" && word.chars().all(|c| c.is_alphabetic() || "/%".contains(c))
        };
        let unit = Some(&number[2]).filter(|it| !it.is_empty()).or(words.get(at + 1).copied().filter(is_unit));
        Ok(Self { value, unit: unit.unwrap_or_default().to_owned() })
    }

    /// Its value, unless it cannot be compared with a reading in `unit`, as 900 ms cannot with 1.1 s.
    pub(crate) fn in_unit(&self, unit: &str) -> Result<f64, Unread> {
        let singular = |unit: &str| if unit.len() > 3 { unit.trim_end_matches('s') } else { unit }.to_owned();
        if singular(unit) == singular(&self.unit) {
            return Ok(self.value);
        }
        Err(Unread::OtherUnit(unit.to_owned(), self.unit.clone()))
    }
}

impl Item {
    /// Whether its title asks for speed or size, and it has no number by which to tell.
    pub fn lacks_number(&self) -> bool {
        static GAIN: LazyLock<Regex> = LazyLock::new(|| {
            text::pattern(
                r"(?ix)\b(?:faster|quicker|speeds?\ (?:\S+\ ){0,3}up|speed-?up|performance|latency|throughput|too\ slow
                  |less\ memory|memory\ (?:use|usage|footprint)|(?:bundle|binary|image|package|download)\ (?:size|smaller))\b
                  |\d\ ?%\ (?:less|smaller)",
            )
        });
        !self.has_number() && GAIN.is_match(&self.title)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(code: i32, output: &str) -> Result<(f64, String), String> {
        let run = Measurement::new("lint | grep -c warning", Some(code), Default::default(), output);
        Reading::of(&run).map(|it| (it.value, it.unit)).map_err(|why| why.to_string())
    }

    #[test]
    fn the_last_line_is_read_as_tools_print_it() {
        let cases = [
            ("built 3 files\n0.53\r\n\n", 0.53, ""),
            ("  1234 dist/app2.js", 1234.0, ""),
            ("9000 total", 9000.0, ""),
            ("p95 latency: 12.5ms", 12.5, "ms"),
            ("val_loss=-1.5e-3", -0.0015, ""),
            ("Found 7 errors.", 7.0, "errors"),
            (r#"{"score": .75}"#, 0.75, ""),
            ("coverage 87.5%", 87.5, "%"),
        ];
        for (output, value, unit) in cases {
            assert_eq!(read(0, output), Ok((value, unit.to_owned())), "{output}");
        }
        assert_eq!(read(1, "0"), Ok((0.0, String::new())));
    }

    #[test]
    fn what_is_not_one_plain_number_is_refused_by_its_cause() {
        let cases = [
            (0, "", "printed nothing"),
            (0, "12\ndone", "no finite number in its last line, `done`"),
            (0, "NaN", "no finite number"),
            (0, "epoch 3 loss -inf", "no finite number"),
            (0, "1e999", "no finite number"),
            (0, "real 0m1.234s", "no finite number"),
            (0, "1.2.3", "no finite number"),
            (0, "3 passed in 0.2s", "more than one number"),
            (0, "1:02.5", "more than one number"),
            (0, "1,234", "a comma"),
            (2, "5", "failed with exit code 2 (5)"),
        ];
        for (code, output, cause) in cases {
            assert!(read(code, output).unwrap_err().contains(cause), "{output}");
        }
    }

    #[test]
    fn readings_in_two_units_are_not_compared() {
        let in_unit = |line, unit| Reading::in_line(line).unwrap().in_unit(unit).ok();
        assert_eq!(
            [in_unit("1.1 s", "ms"), in_unit("4K", "M"), in_unit("1 warning", "warnings")],
            [None, None, Some(1.0)]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn any_figure_that_is_printed_comes_back(value in -1e99..1e99f64, name in "[a-h]{1,8}") {
            prop_assert_eq!(read(0, &format!("{name}: {value}")).unwrap().0, value);
            prop_assert_eq!(read(0, &format!("{value:e}")).unwrap().0, value);
        }
    }
}
