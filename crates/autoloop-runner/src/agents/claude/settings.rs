//! What Claude Code's settings mean for a run: deny rules, and the choice of provider.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::profile::{Home, Provider, is_address};
use crate::host::files::read_text;

pub(super) const HOME: Home = Home { variable: Some("CLAUDE_CONFIG_DIR"), default: "~/.claude" };

const KEYS: [&str; 3] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];
const KEYCHAIN: &str = "~/Library/Keychains";

/// The variables that it sees: its settings' `env`, over those of this process.
fn variables() -> BTreeMap<String, String> {
    let text = user_settings().and_then(|path| read_text(&path)).unwrap_or_default();
    let settings: Value = serde_json::from_str(&text).unwrap_or_default();
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let own = settings["env"].as_object().into_iter().flatten().map(|(name, value)| (name.clone(), as_text(value)));
    crate::host::variables().into_iter().chain(own).collect()
}

/// It can log in through a cloud, whose credentials are then its own.
pub(super) fn provider() -> Provider {
    let variables = variables();
    let value = |name: &str| variables.get(name).map(String::as_str).filter(|it| !["", "0", "false"].contains(it));
    let region = value("AWS_REGION").or(value("AWS_DEFAULT_REGION")).unwrap_or("us-east-1");
    let amazon =
        ["bedrock", "bedrock-runtime", "sts", "oidc", "portal.sso"].map(|it| format!("{it}.{region}.amazonaws.com"));
    let amazon = format!("{} aws-external-anthropic.{region}.api.aws", amazon.join(" "));
    let google = "aiplatform.googleapis.com *-aiplatform.googleapis.com oauth2.googleapis.com sts.googleapis.com";
    let resource = value("ANTHROPIC_FOUNDRY_RESOURCE").map(|name| format!("{name}.services.ai.azure.com"));
    let azure = format!("login.microsoftonline.com {}", resource.unwrap_or_default());
    let clouds: [(&[_], &[_], &[_], &str); 3] = [
        (&["BEDROCK", "ANTHROPIC_AWS"], &["AWS_"], &["~/.aws", "$AWS_SHARED_CREDENTIALS_FILE"], &amazon),
        (
            &["VERTEX"],
            &["GOOGLE_", "CLOUD_ML_"],
            &["$XDG_CONFIG_HOME/gcloud", "$GOOGLE_APPLICATION_CREDENTIALS"],
            google,
        ),
        (&["FOUNDRY"], &["AZURE_"], &["~/.azure"], &azure),
    ];
    let addresses = variables.iter().filter(|(name, _)| name.starts_with("ANTHROPIC_") && is_address(name));
    let mut provider = Provider {
        hosts: "api.anthropic.com platform.claude.com claude.ai".to_owned(),
        addresses: addresses.map(|(_, address)| address.clone()).collect(),
        ..Provider::default()
    };
    for (switches, prefixes, files, hosts) in clouds {
        if switches.iter().any(|switch| value(&format!("CLAUDE_CODE_USE_{switch}")).is_some()) {
            provider.variable_prefixes.extend(prefixes);
            provider.files.extend(files);
            provider.hosts += &format!(" {hosts}");
        }
    }
    if cfg!(target_os = "macos") && provider.files.is_empty() && !KEYS.iter().any(|key| variables.contains_key(*key)) {
        provider.files.push(KEYCHAIN);
    }
    provider
}

/// Whether it uses a login that `claude auth login` has stored in macOS's keychain, and no key, token or cloud.
pub(super) fn uses_keychain() -> bool {
    provider().files.contains(&KEYCHAIN)
}

/// Whether it uses the login that `claude auth login` has stored, and no key, token or cloud.
pub(super) fn uses_stored_login() -> bool {
    !variables().keys().any(|name| KEYS.contains(&name.as_str())) && provider().files.iter().all(|it| *it == KEYCHAIN)
}

fn user_settings() -> Option<PathBuf> {
    HOME.locate("settings.json")
}

fn project_settings(checkout: &Path) -> [PathBuf; 2] {
    ["settings.json", "settings.local.json"].map(|name| checkout.join(".claude").join(name))
}

/// The user's own deny rules, and those of the checkout's settings.
pub(super) fn deny_rules(checkout: Option<&Path>) -> Vec<String> {
    let rules = |path: PathBuf| {
        let settings: Value = serde_json::from_str(&read_text(&path).unwrap_or_default()).unwrap_or_default();
        let listed = settings["permissions"]["deny"].as_array().cloned().unwrap_or_default();
        listed.into_iter().filter_map(|rule| rule.as_str().map(str::to_owned))
    };
    // One slash starts at the folder that the settings belong to.
    let is_rooted = |rule: &str| rule.contains("(/") && !rule.contains("(//") && !rule.starts_with("Bash");
    let of_project = checkout.into_iter().flat_map(project_settings).flat_map(rules);
    let of_project = of_project.map(|rule| if is_rooted(&rule) { rule.replacen("(/", "(./", 1) } else { rule });
    // Given again, because one wrong value in the user's file makes Claude Code drop all of it.
    let own = user_settings().into_iter().flat_map(rules);
    own.filter(|rule| !is_rooted(rule)).chain(of_project).collect()
}

/// A misspelt deny rule fails silently.
pub(super) fn rule_problems(checkout: &Path) -> Vec<String> {
    let files = user_settings().into_iter().chain(project_settings(checkout));
    let mut problems = Vec::new();
    for (text, path) in files.filter_map(|path| Some((read_text(&path)?, path))) {
        let place = path.display();
        match serde_json::from_str::<Value>(&text).as_ref().map(|settings| &settings["permissions"]["deny"]) {
            Err(error) => {
                problems.push(format!("{place} is not valid JSON ({error}), so none of its rules apply; mend it"))
            }
            Ok(Value::Null) => {}
            Ok(Value::Array(rules)) => problems.extend(rules.iter().filter_map(|rule| {
                let flaw = deny_rule_flaw(rule.as_str().unwrap_or_default())?;
                Some(format!("{rule} in {place} cannot match: {flaw}"))
            })),
            Ok(_) => {
                problems.push(format!("`permissions.deny` in {place} is not a list, so it denies nothing; make it one"))
            }
        }
    }
    problems
}

/// Why a deny rule would never match, and how to write it.
fn deny_rule_flaw(rule: &str) -> Option<&'static str> {
    let (tool, pattern) =
        rule.split_once('(').map_or((rule, None), |(tool, rest)| (tool, Some(rest.strip_suffix(')'))));
    let is_tool = tool.starts_with(|c: char| c.is_ascii_uppercase() || c == '*') || tool.starts_with("mcp__");
    let is_absolute =
        |path: &str| ["/home/", "/Users/", "/etc/", "/root/", "/var/", "/tmp/"].iter().any(|top| path.starts_with(top));
    Some(match (tool, pattern) {
        _ if !is_tool || tool.contains(' ') => "a rule starts with a tool's name, as in Bash(git push:*)",
        (_, Some(None)) => "its bracket is not closed",
        ("Bash", Some(Some(command))) if command.trim_end_matches(":*").contains(":*") => {
            "`:*` only works at the end; use `*`"
        }
        ("Write" | "Glob" | "NotebookEdit" | "MultiEdit", Some(_)) => {
            "paths are only checked for Edit(…) and Read(…); use one of those"
        }
        ("Read" | "Edit", Some(Some(path))) if is_absolute(path) => {
            "one `/` means the project's top; an absolute path starts with `//`"
        }
        ("WebFetch", Some(Some(target))) if !target.starts_with("domain:") => {
            "write it as WebFetch(domain:example.com)"
        }
        _ => return None,
    })
}
