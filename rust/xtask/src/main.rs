//! `cargo xtask`: builds, plays and tests the addon.

mod accuracy;
mod bench;
mod compare;
mod demo;
mod head;
#[cfg(test)]
mod layers;
mod levels;
mod package;
mod pictures;
mod platforms;
mod plot;
mod release_notes;
mod replay;
mod sounds;
mod test;
mod typecheck;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use propagation_harness::{addon, has_display, repository};

use package::Libraries;

/// Builds, plays and tests Audio Propagation. GODOT names the engine to use; without it, one is
/// found on the PATH or installed into your cache folder.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Plays the demo. With no display, records each tour as a WAV and a plot in target/demo/.
    Demo {
        /// Records the tours even if there is a display.
        #[arg(long)]
        record: bool,
        /// Opens the demo in the Godot editor.
        #[arg(long, conflicts_with = "record")]
        editor: bool,
        /// Records the tours, and fails if they sound different from the WAVs of an earlier --record in this folder.
        #[arg(long, value_name = "FOLDER", conflicts_with = "editor")]
        compare: Option<PathBuf>,
    },
    /// Runs every test, including those in real Godot.
    Test {
        /// Instead, builds every platform's library, and runs what it can of them under qemu and Wine.
        #[arg(long, conflicts_with_all = ["arguments", "zip"])]
        platforms: bool,
        /// Instead, installs this zip in a new project, and checks what a headless Godot plays with it.
        #[arg(long, value_name = "FILE", conflicts_with = "arguments")]
        zip: Option<PathBuf>,
        /// Passed to the test programs: a name to filter by, or --nocapture to print the figures.
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Puts the library in the addon's bin/ folder.
    Build {
        /// Builds with optimisation, for a game.
        #[arg(long)]
        release: bool,
    },
    /// Writes the Asset Library zip to target/package/, with a release build for this machine.
    Package {
        /// Builds for Windows, macOS and Linux, and for Android if ANDROID_NDK_HOME is set. This needs Linux.
        #[arg(long, conflicts_with = "libraries")]
        all: bool,
        /// Packs the libraries in this folder instead. It is laid out as the addon's bin/.
        #[arg(long)]
        libraries: Option<PathBuf>,
    },
    /// Prints the changelog's section for a release, after checking the tag against the version.
    ReleaseNotes {
        /// The release's tag, such as v1.2.0.
        tag: String,
    },
    /// Bakes levels whose rooms are known, prints how well it did, and draws floor plans in target/score/.
    Score {
        /// A folder with shell.obj, truth.json and perhaps clutter.obj, or a folder of such folders.
        levels: PathBuf,
    },
    /// Prints the errors in level and clarity against the ray tracer, and against measured rooms.
    Accuracy {
        /// A folder with elmia_hall.json and ptb_studio.json.
        #[arg(long, value_name = "FOLDER")]
        measured: Option<PathBuf>,
    },
    /// Times the addon against its baselines, and draws the curves in target/bench/. A full run takes an hour.
    Bench {
        /// Runs only these benchmarks.
        parts: Vec<bench::Part>,
        /// Runs the main cases of `sounds` and `events` once each, in five minutes.
        #[arg(long)]
        short: bool,
        #[command(flatten)]
        levels: bench::Levels,
    },
    /// Takes the manual's screenshots again, into docs/.
    Pictures {
        /// Takes only the screenshots whose name contains this.
        filter: Option<String>,
    },
    /// Makes the built-in head's table again, from MIT's KEMAR measurements.
    Head,
    /// Type-checks the scripts of the addon and the demo in Godot.
    Typecheck,
    /// Prints what the listener hears in a file from PropagationManager.save_snapshot().
    Replay {
        /// The JSON file.
        snapshot: PathBuf,
    },
}

fn main() -> ExitCode {
    // Only the message is printed, because a backtrace would push it off the screen.
    run(Task::parse())
        .inspect_err(|error| eprintln!("Error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Demo { compare: Some(folder), .. } => demo::compare_with(&folder),
        Task::Demo { editor: true, .. } => demo::Demo::prepare()?.play(&["--editor"]),
        Task::Demo { record: false, .. } if has_display() => demo::Demo::prepare()?.play(&[]),
        Task::Demo { .. } => demo::Demo::prepare()?.record(),
        Task::Test { platforms: true, .. } => platforms::run(),
        Task::Test { zip: Some(zip), .. } => platforms::try_zip(&zip),
        Task::Test { arguments, .. } => test::run(&arguments),
        Task::Build { release } => addon::build(release).map(|library| println!("Built {}", library.display())),
        Task::Package { all, libraries } => {
            let built = if all { Libraries::All } else { Libraries::ThisMachine };
            package::write(libraries.as_deref().map_or(built, Libraries::In), &repository().join("target/package"))
                .map(|zip| println!("Wrote {}", zip.display()))
        }
        Task::ReleaseNotes { tag } => release_notes::for_tag(&tag).map(|notes| println!("{notes}")),
        Task::Score { levels } => levels::score::run(&levels),
        Task::Accuracy { measured } => accuracy::run(measured.as_deref()),
        Task::Bench { parts, short, levels } => bench::run(&parts, &levels, short),
        Task::Pictures { filter } => pictures::take(&demo::Demo::prepare()?, &filter.unwrap_or_default()),
        Task::Head => head::write_table(),
        Task::Typecheck => typecheck::run(&demo::Demo::prepare()?),
        Task::Replay { snapshot } => replay::describe(&snapshot).map(|report| print!("{report}")),
    }
}
