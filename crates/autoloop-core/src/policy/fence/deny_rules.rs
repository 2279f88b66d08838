//! Claude Code's deny rules, which fail silently when they are misspelt.

/// Why a deny rule of Claude Code's would never match, and how to write it.
pub fn deny_rule_flaw(rule: &str) -> Option<&'static str> {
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
