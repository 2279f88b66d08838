//! The few programs that the tests for Windows need, since it has no `sh`. Each leaves its evidence in `OUT`.

mod git;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io, thread};

use serde_json::json;

fn main() -> io::Result<()> {
    let (args, out): (Vec<_>, PathBuf) = (env::args().skip(1).collect(), env::var_os("OUT").unwrap_or_default().into());
    match Vec::from_iter(args.iter().map(String::as_str))[..] {
        _ if env::current_exe()?.ends_with("git.exe") => git::run(&args),
        ["write", path, text] => {
            Path::new(path).parent().map(fs::create_dir_all);
            fs::write(path, text.replace("\\r", "\r").replace("\\n", "\n"))
        }
        ["done"] => fs::write(env::var_os("AUTOLOOP_REPORT").unwrap_or_default(), r#"{"outcome": "done"}"#),
        // The lock is free again only when this process has been ended.
        ["hang", name] => {
            let alive = File::create(out.join(format!("{name}.lock")))?;
            alive.lock()?;
            fs::write(out.join(name), env::current_dir()?.display().to_string())?;
            loop {
                thread::park();
            }
        }
        ["await", name] => {
            while !out.join(name).exists() {
                thread::sleep(std::time::Duration::from_millis(20));
            }
            Ok(())
        }
        _ => {
            println!("{}", json!({"type": "result", "subtype": "success", "structured_output": {"outcome": "done"}}));
            fs::write(out.join("arguments"), json!(args).to_string())
        }
    }
}
