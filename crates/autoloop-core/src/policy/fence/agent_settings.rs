//! An agent's settings, less the parts that hold the logins of other services.

use serde_json::Value;

use crate::reading::files::fits;
use crate::reading::syntax;

/// The keys under which the CLIs list other services. Any of a server's arguments, variables or headers can be a token.
const SERVERS: &str = "mcpServers mcp_servers mcp otel";
/// The tables of variables that they set, as JSON pointers.
const VARIABLES: [&str; 2] = ["/env", "/shell_environment_policy/set"];
/// The CLI fails on this as it would on the file, and may quote it.
const UNREADABLE: &str = "This file has a syntax error, so autoloop's sandbox hides it.\n";

/// What the sandbox shows of the settings file `name`. `is_passed` says which variables the agent gets anyway.
///
/// `None` means that it is shown as it is. Comments are left out too, since one may hold an old token.
pub fn shown_agent_settings(name: &str, text: &str, is_passed: &dyn Fn(&str, &str) -> bool) -> Option<String> {
    let is_kept = |name: &str, value: &str| is_passed(name, value) || is_switch_or_count(value);
    let whole = match name.rsplit('.').next()? {
        "env" => return kept_assignments(text, &is_kept),
        "toml" => syntax::toml(text).ok(),
        "json" | "jsonc" => jsonc_parser::parse_to_serde_value(text, &Default::default()).ok(),
        _ => return None,
    };
    let Some(whole) = whole else { return Some(UNREADABLE.to_owned()) };
    let has_comments = if name.ends_with(".toml") { text.contains('#') } else { syntax::json(text).is_err() };
    let mut kept: Value = whole.clone();
    for (_, servers) in kept.as_object_mut()?.iter_mut().filter(|(key, _)| fits(SERVERS, key)) {
        *servers = Value::Object(Default::default());
    }
    for pointer in VARIABLES {
        if let Some(variables) = kept.pointer_mut(pointer).and_then(Value::as_object_mut) {
            variables.retain(|name, value| syntax::scalar(value).is_some_and(|value| is_kept(name, &value)));
        }
    }
    if kept == whole && !has_comments {
        None
    } else if name.ends_with(".toml") {
        Some(toml::to_string(&kept).unwrap_or_default())
    } else {
        Some(kept.to_string())
    }
}

fn kept_assignments(text: &str, is_kept: &dyn Fn(&str, &str) -> bool) -> Option<String> {
    let mut kept = String::new();
    for line in text.split_inclusive('\n') {
        let Some((name, value)) = line.trim().trim_start_matches("export ").split_once('=') else { continue };
        if !name.starts_with('#') && is_kept(name.trim(), value.trim().trim_matches(['"', '\''])) {
            kept.push_str(line);
        }
    }
    (kept != text).then_some(kept)
}

/// Most such variables tune the CLI, and values this plain are no secret.
fn is_switch_or_count(value: &str) -> bool {
    ["true", "false"].contains(&value) || (value.len() <= 7 && value.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::shown_agent_settings;

    fn shown(name: &str, text: &str) -> Option<String> {
        shown_agent_settings(name, text, &|name, _| name.starts_with("OWN_"))
    }

    #[test]
    fn servers_and_the_variables_of_other_services_are_left_out() {
        let json = r#"{/* mine */ "env": {"OWN_KEY": "k", "SHOP": "pw", "WAIT_MS": 9000}, "mcp": {"a": ["pw"]},}"#;
        assert_eq!(shown("a.jsonc", json).unwrap(), r#"{"env":{"OWN_KEY":"k","WAIT_MS":9000},"mcp":{}}"#);
        let toml = "model = 'm'\n[mcp_servers.a]\nargs = ['pw']\n[shell_environment_policy]\nset = { A = 'pw' }\n";
        let kept = shown("config.toml", toml).unwrap();
        assert!(kept.starts_with("model = \"m\"\n") && !kept.contains("pw"), "{kept}");
        assert_eq!(
            shown(".env", "SHOP=pw\r\n# OWN_OLD=pw\r\nexport OWN_KEY='k'\r\n").unwrap(),
            "export OWN_KEY='k'\r\n"
        );
        assert_eq!(shown("config.toml", "model = 'm'"), None);
        assert_eq!(shown("config.toml", "# key = 'pw'\nmodel = 'm'").unwrap(), "model = \"m\"\n");
        assert!(shown("config.toml", "key 'pw'").unwrap().contains("syntax error"));
    }
}
