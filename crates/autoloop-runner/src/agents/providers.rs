//! The model providers of a CLI that can use any.

use super::profile::Provider;

/// How each one's variables start, what a stored login calls it, and its hosts.
const KNOWN: [(&str, &str, &str); 10] = [
    ("ANTHROPIC_", "anthropic", "api.anthropic.com platform.claude.com"),
    ("OPENAI_", "openai", "api.openai.com auth.openai.com chatgpt.com"),
    ("GEMINI_", "google", "generativelanguage.googleapis.com"),
    ("OPENROUTER_", "openrouter", "openrouter.ai"),
    ("DEEPSEEK_", "deepseek", "api.deepseek.com"),
    ("GROQ_", "groq", "api.groq.com"),
    ("MISTRAL_", "mistral", "api.mistral.ai"),
    ("XAI_", "xai", "api.x.ai"),
    ("OLLAMA_", "ollama", ""),
    ("COPILOT_", "github-copilot", "api.githubcopilot.com"),
];

/// It keeps the keys of all, and may reach those that a variable or the text of its logins and settings names.
pub(super) fn any(settings: &str) -> Provider {
    let (variables, settings) = (crate::host::variables(), settings.to_lowercase());
    let is_used = |(prefix, name, _): &&(&str, &str, &str)| {
        variables.keys().any(|variable| variable.starts_with(prefix)) || settings.contains(name)
    };
    Provider {
        variable_prefixes: KNOWN.iter().map(|(prefix, ..)| *prefix).collect(),
        hosts: KNOWN.iter().filter(is_used).map(|(.., hosts)| format!("{hosts} ")).collect(),
        ..Provider::default()
    }
}
