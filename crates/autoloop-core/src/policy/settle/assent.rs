//! Whether the user's answer is a yes. Only an answer in which every word is known to mean yes allows anything.

const YES: &str = "yes|y|yeah|yep|ok|okay|sure|approve|approved|agreed|lgtm|go ahead|do it|no problem";
/// What may stand beside a yes and leave it bare.
const COURTESIES: &str = "please|thanks|thank you";
/// The marks that end a clause. Any other, such as `?` or an emoji, may change what a yes means.
const STOPS: [char; 9] = [',', '.', ';', ':', '!', '-', '—', '–', '\n'];
const NO: &str = "no|n|nope|nah|never|reject|rejected|decline|declined|skip|drop it";
const NEGATIONS: &str = "no|not|don't|dont|never";
const HESITATIONS: &str = "later|wait|hold|maybe|unsure|stop|cancel|won't|shouldn't|can't|rather";
/// A clause of more words than this may be about something other than the question.
const SHORT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Assent {
    /// A bare yes, which alone lands a held change or grants anything.
    Yes,
    /// A yes with more words. They may be a condition, so they go to the agent and nothing is granted.
    Qualified,
    No,
    Unclear,
}

pub(super) fn read(answer: &str) -> Assent {
    let answer = answer.trim().to_lowercase().replace('’', "'");
    if is_bare_yes(&answer) {
        return Assent::Yes;
    }
    let clauses: Vec<_> = answer.split(STOPS).map(words).filter(|clause| !clause.is_empty()).collect();
    let Some(first) = clauses.first().filter(|_| !answer.ends_with('?')) else { return Assent::Unclear };
    let takes_back = |clause: &Vec<&str>| refuses(clause) || is_brief(clause, HESITATIONS);
    if first[0] == "yes" && !clauses.iter().any(takes_back) {
        Assent::Qualified
    } else if refuses(first) && !answer.split(STOPS).any(is_bare_yes) {
        Assent::No
    } else {
        Assent::Unclear
    }
}

fn is_bare_yes(answer: &str) -> bool {
    let mut has_yes = false;
    for clause in answer.split(STOPS) {
        let words: Vec<_> = clause.split_whitespace().collect();
        let mut rest = words.as_slice();
        while !rest.is_empty() {
            if let Some(more) = after(YES, rest) {
                has_yes = true;
                rest = more;
            } else if let Some(more) = after(COURTESIES, rest) {
                rest = more;
            } else {
                return false;
            }
        }
    }
    has_yes
}

fn words(clause: &str) -> Vec<&str> {
    clause.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty()).collect()
}

/// The rest of a clause that opens with one of `phrases`.
fn after<'a>(phrases: &'static str, clause: &'a [&'a str]) -> Option<&'a [&'a str]> {
    phrases.split('|').find_map(|phrase| clause.strip_prefix(words(phrase).as_slice()))
}

fn refuses(clause: &[&str]) -> bool {
    after(YES, clause) != Some(&[]) && (after(NO, clause).is_some() || is_brief(clause, NEGATIONS))
}

fn is_brief(clause: &[&str], list: &str) -> bool {
    clause.len() <= SHORT && list.split('|').any(|word| clause.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_yes_approves() {
        for (answers, expected) in [
            ("Yes|y|yes please!|ok thanks|ok, thanks|Sure - go ahead|no problem", Assent::Yes),
            (
                "yes use Postgres|yes but do not touch v2|yes, as long as you leave CI alone|yes (minus the workflow)|\
                 yes, sauf le workflow|yes 👎",
                Assent::Qualified,
            ),
            (
                "No.|nah|please don’t|absolutely not|I'd rather not|not now|don't do it|drop it|no, too risky|no, problem",
                Assent::No,
            ),
            (
                "too risky|Use Postgres|leave it alone|later|what would break?|I do not think that we should",
                Assent::Unclear,
            ),
            ("yeah, I don't think so|ok, forget it|OK, let's not do that|yeah, too risky", Assent::Unclear),
            ("yeah, no|yeah right|ok, later|sure?|No, go ahead with the other one, ok|nein|👎", Assent::Unclear),
            ("yes, no|yes, later|yes?|thanks|ok 👎|...", Assent::Unclear),
        ] {
            answers.split('|').for_each(|answer| assert_eq!(read(answer), expected, "{answer}"));
        }
    }
}
