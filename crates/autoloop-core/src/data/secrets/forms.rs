//! Credentials that are known by their form. Only forms that are almost never anything else are here.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::shapes::is_random;

/// What a credential is called, how it starts, and the fewest characters that follow.
const TOKENS: [(&str, &str, usize); 13] = [
    ("an AWS access key", "AKIA ASIA", 16),
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 30),
    ("a GitLab token", "glpat-", 20),
    ("an Anthropic key", "sk-ant-", 20),
    ("an OpenAI key", "sk-", 32),
    ("a Slack token", "xoxb- xoxp- xoxa- xoxs- xapp-", 20),
    ("a Stripe key", "sk_live_ rk_live_", 20),
    ("a Google API key", "AIza", 35),
    ("an npm token", "npm_", 36),
    ("a PyPI token", "pypi-AgE", 40),
    ("a Hugging Face token", "hf_", 34),
    ("a SendGrid key", "SG.", 22),
    ("a webhook address", "hooks.slack.com/services/ discord.com/api/webhooks/", 30),
];

#[derive(Clone, Copy, Debug)]
enum Form {
    Token(&'static str, usize),
    PrivateKey,
    AwsSecret,
    UrlPassword,
}

/// Where each credential in `text` is, and what it is called.
pub(super) fn find(text: &str) -> Vec<(Range<usize>, &'static str)> {
    static FORMS: LazyLock<(AhoCorasick, Vec<Form>)> = LazyLock::new(|| {
        let tokens = TOKENS
            .iter()
            .flat_map(|(what, starts, least)| starts.split(' ').map(|start| (start, Form::Token(what, *least))));
        let others = [
            ("-----BEGIN ", Form::PrivateKey),
            ("secret_access_key", Form::AwsSecret),
            ("SECRET_ACCESS_KEY", Form::AwsSecret),
            ("://", Form::UrlPassword),
        ];
        let (openings, forms): (Vec<_>, _) = tokens.chain(others).unzip();
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::ContiguousNFA));
        (builder.build(openings).expect("a few short patterns are within its limits"), forms)
    });
    let (openings, forms) = &*FORMS;
    let mut all: Vec<(Range<usize>, _)> = Vec::new();
    for opening in openings.find_iter(text) {
        if all.last().is_some_and(|(last, _)| opening.start() < last.end) {
            continue;
        }
        all.extend(match forms[opening.pattern()] {
            Form::Token(what, least) => token(text, opening.range(), least).map(|span| (span, what)),
            Form::PrivateKey => private_key(text, opening.end()).map(|span| (span, "a private key")),
            Form::AwsSecret => aws_secret(text, opening.end()).map(|span| (span, "an AWS secret key")),
            Form::UrlPassword => url_password(text, opening.end()).map(|span| (span, "a password in an address")),
        });
    }
    all
}

/// The run of letters, digits and `more` at `start`. It is bounded, so that no text takes quadratic time.
fn run(text: &str, start: usize, more: &str, limit: usize) -> Range<usize> {
    let belongs = |byte: &u8| byte.is_ascii_alphanumeric() || more.as_bytes().contains(byte);
    start..start + text[start..].bytes().take(limit).take_while(belongs).count()
}

fn token(text: &str, opening: Range<usize>, least: usize) -> Option<Range<usize>> {
    let (before, start) = (&text[..opening.start], &text[opening.clone()]);
    let after_escape = before.ends_with("\\n") || before.ends_with("\\t");
    if before.ends_with(|c: char| c.is_ascii_alphanumeric() || "+-_".contains(c)) && !after_escape {
        return None;
    }
    let more = match start {
        "AKIA" | "ASIA" | "npm_" | "hf_" => "",
        _ if start.ends_with('/') => "-_/",
        "SG." => "-_.",
        _ => "-_",
    };
    let body = &text[run(text, opening.end, more, 400)];
    let longest_word = body.split(['-', '_']).map(str::len).max().unwrap_or(0);
    let fits = match start {
        "AKIA" | "ASIA" => body.len() == least && !body.contains(char::is_lowercase) && is_random(&format!("{body}0")),
        "SG." => body.split('.').map(str::len).eq([22, 43]) && is_random(body),
        "AIza" => body.len() == least && is_random(body),
        "sk-" => body.len() >= least && longest_word >= 20 && is_random(body),
        _ => body.len() >= least && is_random(body),
    };
    fits.then_some(opening.start..opening.end + body.len())
}

/// The body of a PEM block, whose line breaks may be escaped as in JSON.
fn private_key(text: &str, after_opening: usize) -> Option<Range<usize>> {
    let label = run(text, after_opening, " ", 40);
    if !text[label.clone()].contains("PRIVATE KEY") || !text[label.end..].starts_with("-----") {
        return None;
    }
    let start = label.end + "-----".len();
    let body = text[run(text, start, "+/=:,- \t\r\n\\", 8000)].split("-----").next()?.trim_end_matches('\\');
    let has_key_line = body.split(['\n', ' ', '\\']).any(|line| line.len() >= 32 && is_random(line));
    has_key_line.then_some(start..start + body.len())
}

fn aws_secret(text: &str, after_name: usize) -> Option<Range<usize>> {
    let gap = text[after_name..].bytes().take(8).take_while(|byte| b" =:\"'\\".contains(byte)).count();
    Some(run(text, after_name + gap, "+/", 41)).filter(|key| key.len() == 40 && is_random(&text[key.clone()]))
}

fn url_password(text: &str, after_scheme: usize) -> Option<Range<usize>> {
    let user = run(text, after_scheme, "-_.%", 100);
    let password = text[user.end..].starts_with(':').then(|| run(text, user.end + 1, "-_.%+!*~=", 200))?;
    let host = &text[text[password.end..].starts_with('@').then(|| run(text, password.end + 1, "-.", 200))?];
    let is_real =
        host.contains('.') && !host.contains("example") && !host.starts_with("127.") && !host.ends_with(".test");
    (is_real && password.len() >= 10 && is_random(&text[password.clone()])).then_some(password)
}
