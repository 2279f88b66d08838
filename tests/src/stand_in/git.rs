//! A `git.exe` for Wine, which runs the git of the Linux around it and translates the paths that go in.
//!
//! Wine can start a Linux program, but can neither wait for one nor give it a pipe, so all goes through files.

use std::io::{self, Write};
use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

/// A word for `sh`, with a path of Windows turned into one of Linux.
fn word(text: &str) -> String {
    let translated = match (text.as_bytes(), env::var("WINEPREFIX")) {
        ([drive, b':', b'/' | b'\\', ..], Ok(prefix)) => {
            format!("{prefix}/dosdevices/{}:{}", drive.to_ascii_lowercase() as char, text[2..].replace('\\', "/"))
        }
        _ => text.to_owned(),
    };
    format!("'{}'", translated.replace('\'', r"'\''"))
}

pub(crate) fn run(args: &[String]) -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let [input, output, errors, code, script] = ["in", "out", "err", "code", "script"].map(|it| folder.path().join(it));
    let path = |path: &std::path::Path| word(&path.to_string_lossy());
    io::copy(&mut io::stdin(), &mut fs::File::create(&input)?)?;

    let mut variables: Vec<_> = env::vars().filter(|(name, _)| name.starts_with("GIT_")).collect();
    let link = fs::read_to_string(".git").unwrap_or_default();
    variables.extend(link.strip_prefix("gitdir: ").map(|git_dir| ("GIT_DIR".to_owned(), git_dir.trim().to_owned())));
    let variables: String = variables.iter().map(|(name, value)| format!("{name}={} ", word(value))).collect();
    let (args, here) = (Vec::from_iter(args.iter().map(|arg| word(arg))).join(" "), path(&env::current_dir()?));
    let streams = format!("<{} >{} 2>{}", path(&input), path(&output), path(&errors));
    let git = word(&env::var("LINUX_GIT").map_err(io::Error::other)?);
    let text = format!("cd {here} && /usr/bin/env -i {variables}{git} {args} {streams}; echo $? >{}", path(&code));
    fs::write(&script, text)?;

    let mut shell = Command::new(r"Z:\bin\sh");
    shell.arg("-c").arg(format!(". {}", path(&script)));
    shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let code = loop {
        match fs::read_to_string(&code).ok().and_then(|code| code.trim().parse().ok()) {
            Some(code) => break code,
            None => thread::sleep(Duration::from_millis(5)),
        }
    };
    io::stdout().write_all(&fs::read(output)?).and_then(|()| io::stdout().flush())?;
    io::stderr().write_all(&fs::read(errors)?)?;
    drop(folder);
    process::exit(code)
}
