//! Runs every test, and repeats the failures' messages at the end, where they are not buried in the output.

use std::io::{BufRead, BufReader, IsTerminal};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use propagation_harness::engine::Godot;
use propagation_harness::{Display, addon, cargo};

/// Messages are cut to this length, because one may contain the whole of Godot's log.
const LINES_PER_FAILURE: usize = 8;

pub fn run(arguments: &[String]) -> Result<()> {
    // Godot and Xvfb are installed before the tests start, because the test runner would hide their progress.
    let godot = Godot::find_or_install()?;
    Display::get()?;
    addon::build(false)?;
    let mut command = cargo();
    command.args(["test", "--workspace", "--exclude", "audio-propagation", "--no-fail-fast", "--"]).args(arguments);
    if std::io::stdout().is_terminal() && !arguments.iter().any(|argument| argument.starts_with("--color")) {
        command.arg("--color=always");
    }
    let mut child = command.env("GODOT", godot.path()).stdout(Stdio::piped()).spawn().context("cannot run Cargo")?;
    let output = BufReader::new(child.stdout.take().context("Cargo has no output")?).split(b'\n');
    let lines = output.map_while(Result::ok).map(|line| String::from_utf8_lossy(&line).into_owned());
    let reasons = reasons(lines.inspect(|line| println!("{line}")));
    let status = child.wait()?;
    ensure!(status.success(), "the tests failed ({status})\n{}", reasons.join("\n"));
    Ok(())
}

/// The start of each failed test's message.
fn reasons(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines_left = 0;
    let is_reason = |line: &String| {
        if line.starts_with("thread '") && line.contains("panicked at") {
            lines_left = LINES_PER_FAILURE;
        } else if ["stack backtrace:", "note: run with", "---- ", "failures:"].iter().any(|end| line.starts_with(end)) {
            lines_left = 0;
        } else {
            lines_left = lines_left.saturating_sub(1);
        }
        lines_left > 0 && !line.is_empty()
    };
    lines.filter(is_reason).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_s_message_is_kept_without_its_figures_its_backtrace_or_all_of_a_long_log() {
        let [short, long] = ["thread 'a' (7) panicked at a.rs:1:1:", "thread 'b' (8) panicked at b.rs:2:2:"];
        let output = format!(
            "test a ... FAILED\n---- a stdout ----\nlevel: 3\n\n{short}\nlevel is 3\nstack backtrace:\n0: main\n{long}\n{}",
            "log\n".repeat(100)
        );
        let expected = [&[short, "level is 3", long][..], &["log"; LINES_PER_FAILURE - 1]].concat();
        assert_eq!(reasons(output.lines().map(str::to_owned)), expected);
    }
}
