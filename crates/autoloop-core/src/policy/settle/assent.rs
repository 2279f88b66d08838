//! Whether the user's answer to a proposal is a yes. Risky work must not start on a misread no.

const YES: &str = "yes y yeah yep ok okay sure approve approved agreed";
const NO: &str = "no n nope never reject rejected decline declined skip";
const NEGATIONS: &str = "no not don't dont never";
const HESITATIONS: &str = "later wait hold leave keep maybe unsure instead stop cancel won't shouldn't can't rather";
/// A first clause of more words than this may negate something other than the proposal.
const SHORT: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Assent {
    Yes,
    No,
    Unclear,
}

pub(super) fn read(answer: &str) -> Assent {
    let answer = answer.trim().to_lowercase().replace('’', "'");
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric() && c != '\'')
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect()
    };
    let is_in = |list: &str, word: &String| list.split(' ').any(|listed| listed == word);
    let clauses: Vec<_> = answer.split([',', '.', ';', ':', '!']).map(words).collect();
    let opening = clauses.first().map_or(&[][..], Vec::as_slice);
    let opens_with = |list| opening.first().is_some_and(|word| is_in(list, word));
    let urges = |clause: &Vec<String>| clause.starts_with(&["go".into(), "ahead".into()]) || *clause == ["do", "it"];
    let has = |list, words: &[String]| words.iter().any(|word| is_in(list, word));
    match () {
        () if opens_with(YES) || clauses.iter().any(urges) || opening == ["no", "problem"] => Assent::Yes,
        () if answer.ends_with('?') => Assent::Unclear,
        () if opens_with(NO) || opening == ["drop", "it"] || (opening.len() <= SHORT && has(NEGATIONS, opening)) => {
            Assent::No
        }
        () if has(NEGATIONS, opening) || has(HESITATIONS, opening) => Assent::Unclear,
        () => Assent::Yes,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_answer_without_doubt_is_a_yes() {
        for (answers, expected) in [
            (
                "Yes|ok, but don't touch v2|No need to ask, go ahead|Use Postgres|Do it, and keep the old name",
                Assent::Yes,
            ),
            ("No.|please don’t|absolutely not|I'd rather not|not now|don't do it|drop it", Assent::No),
            ("leave it alone|keep the API|later|what would break?|I do not think that we should", Assent::Unclear),
        ] {
            answers.split('|').for_each(|answer| assert_eq!(read(answer), expected, "{answer}"));
        }
    }
}
