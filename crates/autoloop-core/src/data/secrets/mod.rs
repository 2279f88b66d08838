//! Finding credentials in text. This one redaction serves the state, the log, commits and pull requests.

mod forms;
mod known;
mod shapes;
mod sources;
mod typed;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::{cmp, fmt};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use known::{Known, SHORTEST};
pub use sources::{in_env_file, in_variables, is_env_file, is_unmistakable};

use super::state::State;

/// One credential in a text.
#[derive(Debug)]
pub(crate) struct Found {
    pub(crate) span: Range<usize>,
    pub(crate) what: &'static str,
    /// It is one of the user's own, so it is no fixture.
    pub(crate) is_known: bool,
}

/// What must not be written down: whatever has the form of a credential, and the values that it has been told of.
///
/// ```
/// let mut secrets = autoloop_core::guard::secrets::Secrets::default();
/// secrets.learn_command("PGPASSWORD=hunter2 npm test");
/// assert_eq!(secrets.redact("login with hunter2 failed"), "login with [redacted] failed");
/// ```
#[derive(Clone, Default)]
pub struct Secrets {
    /// In order, and each once.
    known: Vec<Known>,
    /// One for each of those.
    openings: Option<AhoCorasick>,
}

impl Secrets {
    /// Also finds these values, except any of under six characters.
    pub fn new(values: &[String]) -> Self {
        let mut secrets = Self::default();
        secrets.learn_values(values.iter().map(String::as_str));
        secrets
    }

    /// Also finds the credentials that were typed into a shell command: in a header, an address, a variable or a flag.
    pub fn learn_command(&mut self, command: &str) {
        self.add(typed::find(command).into_iter().map(known_of).collect());
    }

    /// Also finds those in a run's commands, and in commands that its tasks and answers quote.
    pub fn learn_run(&mut self, state: &State) {
        let args = state.settings.agent_args.iter().flatten().cloned().collect::<Vec<_>>().join(" ");
        let commands = state.given_commands().into_iter().map(|(_, command)| command);
        let commands = commands.chain([args.as_str()]).chain(state.list_context.printed_by.as_deref());
        let mut found: Vec<_> = commands.flat_map(typed::find).collect();

        let of_items = state
            .queue
            .iter()
            .flat_map(|item| [&item.title].into_iter().chain(&item.details).chain(&item.record.answers));
        let words = of_items.chain(&state.goal).chain(&state.limits).map(String::as_str);
        let words = words.chain(state.decisions_for_user.iter().filter_map(|decision| decision.answer()));
        // "Add a --token flag" holds none, so here the value has to look like one too.
        let looks_like_one = |value: &str| {
            value.contains(|c: char| c.is_ascii_digit()) && !value.contains(' ') && shapes::is_random(value)
        };
        let quoted = words.filter(|text| text.contains(['=', ':', '-'])).flat_map(typed::find);
        found.extend(quoted.filter(|it| looks_like_one(it.value) && !shapes::is_plain(it.value)));
        self.add(found.into_iter().map(known_of).collect());
    }

    /// Also finds these values. One that is known to count only after certain words stays so.
    pub(crate) fn learn_values<'a>(&mut self, values: impl Iterator<Item = &'a str>) {
        let old: BTreeSet<_> = self.known.iter().map(|known| known.value.as_str()).collect();
        let new = values.filter(|value| value.len() >= SHORTEST && !old.contains(value));
        self.add(new.map(|value| Known { lead: String::new(), value: value.to_owned() }).collect());
    }

    fn add(&mut self, mut more: Vec<Known>) {
        more.retain(|known| !known.value.trim_matches('\\').is_empty() && self.known.binary_search(known).is_err());
        if more.is_empty() {
            return;
        }
        self.known.extend(more);
        self.known.sort();
        self.known.dedup();
        let mut builder = AhoCorasick::builder();
        let openings = builder.kind(Some(AhoCorasickKind::ContiguousNFA)).build(self.known.iter().map(Known::opening));
        self.openings = Some(openings.expect("patterns of a few characters are within its limits"));
    }

    /// The credentials in `text`, in order. Those that overlap count as one.
    pub(crate) fn find(&self, text: &str) -> Vec<Found> {
        let openings = self.openings.iter().flat_map(|openings| openings.find_overlapping_iter(text));
        let known = openings.filter_map(|opening| self.known[opening.pattern().as_usize()].at(text, opening.start()));
        let mut each: Vec<_> =
            known.map(|span| Found { span, what: "a credential of this machine", is_known: true }).collect();
        each.extend(forms::find(text).into_iter().map(|(span, what)| Found { span, what, is_known: false }));
        each.sort_by_key(|found| found.span.start);
        let mut all: Vec<Found> = Vec::new();
        for found in each {
            match all.last_mut().filter(|last| found.span.start < last.span.end) {
                Some(last) => {
                    last.span.end = cmp::max(last.span.end, found.span.end);
                    last.is_known |= found.is_known;
                }
                None => all.push(found),
            }
        }
        all
    }

    /// `text` with `[redacted]` in place of each credential.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.replace(text, |_| "[redacted]".to_owned())
    }

    pub(crate) fn replace<'a>(&self, text: &'a str, mut with: impl FnMut(&str) -> String) -> Cow<'a, str> {
        let (mut out, mut copied) = (String::new(), 0);
        for Found { span, .. } in self.find(text) {
            out.extend([&text[copied..span.start], &with(&text[span.clone()])]);
            copied = span.end;
        }
        if copied == 0 { text.into() } else { (out + &text[copied..]).into() }
    }
}

/// It shows no value.
impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

fn known_of(typed::Typed { lead, value }: typed::Typed<'_>) -> Known {
    // In `-pSECRET` the value is inside a longer word, where only its lead finds it.
    let stands_alone = shapes::is_distinct(value) && !lead.ends_with(char::is_alphanumeric);
    Known { lead: if stands_alone { String::new() } else { lead.to_owned() }, value: value.to_owned() }
}

/// A command that is only kept as a record. Nothing runs it, so it also loses each word that might be a key.
pub(crate) fn record_of(command: &str) -> String {
    let mut secrets = Secrets::default();
    secrets.learn_command(command);
    let words = command.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
    secrets.learn_values(words.filter(|word| word.len() >= 12 && shapes::is_random(word) && !shapes::is_plain(word)));
    secrets.redact(command).into_owned()
}

/// Whether `recorded` is what is left of `given` when its credentials are taken out.
pub(crate) fn is_redaction_of(recorded: &str, given: &str) -> bool {
    let mut pieces = recorded.split("[redacted");
    let Some(mut rest) = pieces.next().and_then(|first| given.strip_prefix(first)) else { return false };
    let mut pieces = pieces.map(|piece| piece.split_once(']').map_or(piece, |(_, after)| after)).peekable();
    while let Some(piece) = pieces.next() {
        let end = if pieces.peek().is_some() { rest.find(piece) } else { rest.strip_suffix(piece).map(str::len) };
        let Some(end) = end else { return false };
        // Ordinary words in that place make it another text.
        let before = &given[..given.len() - rest.len()];
        let is_typed = || typed::find(given).iter().any(|it| it.value == &rest[..end] && before.ends_with(it.lead));
        if (shapes::is_plain(&rest[..end]) || rest[..end].contains(' ')) && !is_typed() {
            return false;
        }
        rest = &rest[end + piece.len()..];
    }
    rest.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(command: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.learn_command(command);
        secrets.redact(command).into_owned()
    }

    #[test]
    fn what_is_typed_into_a_command_is_found_and_nothing_around_it() {
        for command in [
            "PGPASSWORD=§ npm test",
            "env DB_PWD='§' make && echo done",
            r#"sh -c "SSHPASS=\"§\" sshpass -e ssh host""#,
            "docker run --env=API_KEY=§ image",
            "check --token § --all",
            r#"check --client-secret="§""#,
            "mvn -Ddb.password=§ verify",
            r#"tracker -H "Authorization: Bearer §" list"#,
            "curl --header 'PRIVATE-TOKEN: §' https://host/",
            "http host X-Api-Key:§",
            "curl -ume:§ https://host/",
            "curl 'https://host/list?access_token=§&page=1'",
            r#"curl -d '{"password": "§"}' host"#,
            "psql postgres://app:§@localhost:5432/app",
            "mysql -u app -p§ shop",
            "redis-cli -h db -a § ping",
            "echo § | docker login -u me --password-stdin",
            "printf '%s' '§' | gh auth login --with-token",
        ] {
            for value in ["pw", "swordfish", "hunter2", "Zk3vQ9wLp27Xn5Rb", "p*ss_w0rd!"] {
                let given = command.replace('§', value);
                assert_eq!(shown(&given), command.replace('§', "[redacted]"));
                assert!(is_redaction_of(&shown(&given), &given), "{given}");
            }
        }
        assert_eq!(shown("curl -u me:hunter2 host"), "curl -u me:[redacted] host");
        assert_eq!(shown("curl -u Zk3vQ9wLp27Xn5Rb: host"), "curl -u [redacted] host");
    }

    #[test]
    fn ordinary_commands_stay_whole() {
        for command in [
            r#"RUSTFLAGS="-D warnings" CI=true NODE_OPTIONS=--max-old-space-size=4096 cargo test -p my-crate2"#,
            r#"PGPASSWORD="$PW" check --token $TOKEN -H "Authorization: Bearer $(cat t)" --password-file ./pw"#,
            "PGPASSWORD=postgres SECRET_KEY=test-secret-key psql postgres://postgres:postgres@localhost/app",
            "docker run -u 1000:1000 -p 80:80 image && sort --key 2 && rake secret:generate && jest --no-token x",
            r#"curl -H "Accept: application/vnd.github+json" -H 'X-GitHub-Api-Version: 2022-11-28' http://host:80/a@b"#,
            "echo hunter2 | wc -c && echo checking && ./login",
            "npm run refresh-token:unit && npm run db:api-key:reset && rotate-secret now && ./check-password all",
            r#"grep -r "password=" src "lib" && BASE=3f786850e387550fdab836ed7e6dc881de23001b make"#,
        ] {
            assert_eq!(shown(command), command);
        }
    }

    #[test]
    fn a_value_is_found_when_it_is_escaped_or_cut_short() {
        let secrets = Secrets::new(&[r#"wild*card<"9\x"#.to_owned(), "hunter2".to_owned()]);
        for text in [r#"wild\*card&lt;"9\\x"#, r#"wild*card<\"9\\x"#, "wild*ca…", "hunter2"] {
            assert_eq!(secrets.redact(&format!("a {text} b")), "a [redacted] b");
        }
        assert_eq!(secrets.redact("hunter22 and wild*cat"), "hunter22 and wild*cat");
    }

    #[test]
    fn a_value_in_an_env_file_is_a_credential_unless_it_is_plainly_a_setting() {
        let settings = "NODE_ENV=development\nPORT=3000\nAPP_NAME=\"My Shop\"\nZONE=us-east-1\nDB_PASSWORD=postgres\n\
            API=https://api.shop.example/v1\nFROM=orders@mail.shop.example\nAPI_KEY=your-api-key-here\nCERT=/etc/a.pem\n\
            DATABASE_URL=postgres://postgres:postgres@localhost/app\nEMPTY_TOKEN=\n";
        assert_eq!(in_env_file(settings), Vec::<String>::new());
        let private = "export DB_PWD=swordfish # mine\nODD='correct horse battery staple'\n# OLD=\"Tr0ub4dor&3\"\r\n\
            URL=redis://:hunter2@localhost\nPEM=\"-----BEGIN X-----\nMIIEvQIBADANBgkq\n-----END X-----\"\n";
        assert_eq!(
            in_env_file(private),
            ["swordfish", "correct horse battery staple", "Tr0ub4dor&3", "hunter2", "MIIEvQIBADANBgkq"]
        );
    }
}
