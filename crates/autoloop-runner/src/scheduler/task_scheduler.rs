//! Windows Scheduled Tasks. A task cannot set variables, so the job's program has to restore PATH.

use super::job::Job;
use super::quote::xml;
use super::tools::{Result, failed, tool, write_file};

/// Without a declaration, so that the text is right in whatever encoding it is saved.
pub(super) fn render(job: &Job) -> String {
    let (program, args) = job.command.split_first().map_or(("", &[][..]), |(program, args)| (program, args));
    let args: Vec<_> = args.iter().map(|arg| quote(arg)).collect();
    format!(
        include_str!("templates/task.xml"),
        name = job.name,
        program = xml(program),
        arguments = xml(&args.join(" "))
    )
}

/// As a Windows program splits its command line: backslashes count only before a quote.
fn quote(arg: &str) -> String {
    let double_last_backslashes = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", arg.split('"').map(double_last_backslashes).collect::<Vec<_>>().join("\\\""))
}

pub(super) fn install(name: &str, task: &str) -> Result<()> {
    let folder = tempfile::tempdir().map_err(|error| failed("write the task", error))?;
    let file = folder.path().join("task.xml");
    // schtasks takes only UTF-16.
    let text = format!("\u{feff}<?xml version=\"1.0\" encoding=\"UTF-16\"?>\n{task}");
    write_file(&file, &text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())?;
    tool("schtasks", &["/Create", "/F", "/TN", name, "/XML", &file.to_string_lossy()])?;
    tool("schtasks", &["/Run", "/TN", name]).map(drop)
}

pub(super) fn remove(name: &str) -> Result<()> {
    tool("schtasks", &["/Delete", "/F", "/TN", name]).map(drop)
}

#[cfg(test)]
mod tests {
    #[test]
    fn arguments_survive_the_windows_command_line() {
        assert_eq!(super::quote(r"C:\my repo\"), r#""C:\my repo\\""#);
        assert_eq!(super::quote(r#"a\"b"#), r#""a\\\"b""#);
    }
}
