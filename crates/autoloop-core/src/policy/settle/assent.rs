//! Whether the user's answer to a proposal is a yes. Only words that are known to mean yes can approve.

const YES: &str = "yes|y|yeah|yep|ok|okay|sure|approve|approved|agreed|lgtm|go ahead|do it|no problem";
const NO: &str = "no|n|nope|nah|never|reject|rejected|decline|declined|skip|drop it";
const NEGATIONS: &str = "no|not|don't|dont|never";
/// What may follow a casual yes in the same breath. Any other word could take it back.
const COURTESIES: &str = "please|thanks|thank you|and|then";
const HESITATIONS: &str = "later|wait|hold|maybe|unsure|stop|cancel|won't|shouldn't|can't|rather";
/// A clause of more words than this may be about something other than the proposal.
const SHORT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Assent {
    Yes,
    No,
    Unclear,
}

pub(super) fn read(answer: &str) -> Assent {
    let answer = answer.trim().to_lowercase().replace('’', "'").replace(" - ", ",").replace(" but ", ",but ");
    let clauses = answer.split([',', '.', ';', ':', '!', '(', '—', '–', '\n']).map(words);
    let clauses: Vec<_> = clauses.filter(|clause| !clause.is_empty()).collect();
    let Some((first, rest)) = clauses.split_first().filter(|_| !answer.ends_with('?')) else { return Assent::Unclear };
    // Only a plain `yes` may go on with instructions. After a casual one, unknown words could take it back.
    let takes_back = |clause: &[&str]| match first[0] {
        "yes" => refuses(clause) || is_brief(clause, HESITATIONS),
        _ => after(COURTESIES, clause).is_none_or(|rest| !rest.is_empty()),
    };
    let has_second_thoughts = rest.iter().any(|clause| !agrees(clause) && takes_back(clause));
    match () {
        () if agrees(first) && !has_second_thoughts => Assent::Yes,
        () if refuses(first) && !clauses.iter().any(|clause| agrees(clause)) => Assent::No,
        () => Assent::Unclear,
    }
}

fn words(clause: &str) -> Vec<&str> {
    clause.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty()).collect()
}

/// The rest of a clause that opens with one of `phrases`.
fn after<'a>(phrases: &'static str, clause: &'a [&'a str]) -> Option<&'a [&'a str]> {
    phrases.split('|').find_map(|phrase| clause.strip_prefix(words(phrase).as_slice()))
}

fn agrees(clause: &[&str]) -> bool {
    let mut rest = after(YES, clause);
    while let Some(more) = rest.and_then(|rest| after(YES, rest).or(after(COURTESIES, rest))) {
        rest = Some(more);
    }
    let is_plain_yes = clause[0] == "yes" && !has(NEGATIONS, clause) && !has(HESITATIONS, clause);
    is_plain_yes || rest.is_some_and(<[_]>::is_empty)
}

fn refuses(clause: &[&str]) -> bool {
    after(NO, clause).is_some() || is_brief(clause, NEGATIONS)
}

fn is_brief(clause: &[&str], list: &str) -> bool {
    clause.len() <= SHORT && has(list, clause)
}

fn has(list: &str, clause: &[&str]) -> bool {
    list.split('|').any(|word| clause.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_yes_approves() {
        for (answers, expected) in [
            (
                "Yes|ok thanks|yes use Postgres|yes but do not touch v2|yes, and keep the old name|ok, thanks|Sure - go ahead|no problem",
                Assent::Yes,
            ),
            (
                "No.|nah|please don’t|absolutely not|I'd rather not|not now|don't do it|drop it|no, too risky",
                Assent::No,
            ),
            (
                "too risky|Use Postgres|leave it alone|later|what would break?|I do not think that we should",
                Assent::Unclear,
            ),
            ("yeah, I don't think so|ok, forget it|OK, let's not do that|yeah, too risky", Assent::Unclear),
            ("yeah, no|yeah right|ok, later|sure?|No, go ahead with the other one, ok|nein|👎", Assent::Unclear),
        ] {
            answers.split('|').for_each(|answer| assert_eq!(read(answer), expected, "{answer}"));
        }
    }
}
