//! The steady cost of the addon in Godot, in scenes where nothing sudden happens.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::curves::{self, Curves, Line};
use super::print_heading;
use super::project::{Cost, Project};
use super::samples::Samples;

const ROUNDS: usize = 2;
/// The main thread's ratios for a few sounds divide by a difference of well under 0.1 ms.
const SOUND_ROUNDS: usize = 3;
/// The hearing benchmark measures a small difference, so it needs more rounds.
const HEARING_ROUNDS: usize = 8;
/// The adoption benchmark divides one difference by another.
const ADOPTION_ROUNDS: usize = 4;

impl Project {
    pub fn sounds(&self, picture: &Path) -> Result<()> {
        print_heading(&[
            "Level",
            "Sounds",
            "Frame, ms (mean / median / 99%)",
            "With Godot's players",
            "With no sounds",
            "Main thread less a frame with no sounds, over Godot's",
            "Audio thread, ms for each frame",
            "With Godot's players",
            "Audio thread, over Godot's",
            "With the workers, over Godot's",
        ]);
        let (mut sizes, mut lines) = (Vec::new(), [const { Vec::new() }; 4]);
        let levels = [
            ("16 rooms", 4, true, false, &[16, 64, 512][..]),
            ("196 rooms", 14, true, false, &[16, 64, 512]),
            ("16 rooms on headphones", 4, true, true, &[64]),
            ("16 rooms with no zones", 4, false, false, &[64, 512]),
        ];
        let (rounds, count) = if self.is_short { (1, 2) } else { (SOUND_ROUNDS, levels.len()) };
        for (level, side, zones, headphones, counts) in levels.into_iter().take(count) {
            for &sounds in counts {
                // So few of Godot's players are compared with one of its reverbs, since ours always have some.
                let case = |sounds: u32, plain: bool| json!({"scene": "building", "side": side, "walls": true, "zones": zones && !plain, "sounds": sounds, "plain": plain, "headphones": headphones && !plain, "reverb": plain && sounds == 16});
                let [ours, plain, silent] =
                    self.time(rounds, [case(sounds, false), case(sounds, true), case(0, true)])?;
                let added = [&ours, &plain].map(|cost| cost.frames.mean() - silent.frames.mean());
                let [audio, theirs] = [&ours, &plain].map(|cost| cost.audio.mean());
                println!(
                    "| {level} | {sounds} | {} | {} | {} | {:.2} | {:.2} | {:.2} | {:.2} | {:.2} |",
                    ours.frames,
                    plain.frames,
                    silent.frames,
                    added[0] / added[1],
                    audio / 1000.0,
                    theirs / 1000.0,
                    audio / theirs,
                    (audio + ours.workers.mean()) / theirs,
                );
                if side == 4 && zones && !headphones {
                    sizes.push(f64::from(sounds));
                    let times = [added[1], added[0], theirs, audio];
                    lines.iter_mut().zip(times).for_each(|(line, time)| line.push(time / 1000.0));
                }
            }
        }
        let chart = |title, plain: &Vec<f64>, ours: &Vec<f64>| Curves {
            title,
            unit: "Playing sounds",
            sizes: sizes.clone(),
            lines: vec![
                Line { name: "AudioStreamPlayer3D", times: plain.clone() },
                Line { name: "PropagatedSound3D", times: ours.clone() },
            ],
        };
        let main = chart("The main thread, for each frame", &lines[0], &lines[1]);
        curves::draw(&[main, chart("The audio thread, for each frame", &lines[2], &lines[3])], picture)
    }

    pub fn adoption(&self) -> Result<()> {
        let case = |sounds: u32, options: &[&str]| {
            let mut case = json!({"scene": "building", "side": 4, "walls": true, "sounds": sounds});
            options.iter().for_each(|&option| case[option] = true.into());
            case
        };
        let [empty, own, plain, adopted, stopped, stopped_adopted] = self.time(
            ADOPTION_ROUNDS,
            [
                case(0, &[]),
                case(64, &["zones"]),
                case(64, &["plain"]),
                case(64, &["plain", "adopt", "zones"]),
                case(1000, &["plain", "idle", "zones"]),
                case(1000, &["plain", "idle", "adopt", "zones"]),
            ],
        )?;
        print_heading(&[
            "16 rooms",
            "Frame without, ms (mean / median / 99%)",
            "Frame with",
            "Time added, over the first row's",
            "Audio buffer without, ms",
            "Audio buffer with",
        ]);
        let baseline = own.frames.mean() - empty.frames.mean();
        for (name, without, with) in [
            ("64 `PropagatedSound3D` nodes", &empty, &own),
            ("Adopting 64 playing players", &plain, &adopted),
            ("Adopting 1,000 stopped players", &stopped, &stopped_adopted),
        ] {
            let ratio = (with.frames.mean() - without.frames.mean()) / baseline;
            println!(
                "| {name} | {} | {} | {ratio:.2} | {} | {} |",
                without.frames, with.frames, without.mixes, with.mixes
            );
        }
        Ok(())
    }

    pub fn variants(&self) -> Result<()> {
        print_heading(&[
            "Level",
            "100 sounds",
            "Frame, ms (mean / median / 99%)",
            "Over the first",
            "The manager's tick, ms",
            "Over the first",
            "Audio buffer, over the first",
        ]);
        for (level, is_built) in [("In the open", false), ("16 rooms", true)] {
            let case = |rivers: bool, listeners: u32| json!({"scene": "building", "side": 4, "walls": is_built, "zones": is_built, "sounds": 100, "rivers": rivers, "listeners": listeners});
            let costs = self.time(ROUNDS, [case(false, 1), case(true, 1), case(false, 4)])?;
            for (name, cost) in ["Points", "Rivers of 200 points", "Points, with four listeners"].iter().zip(&costs) {
                let over = |part: fn(&Cost) -> &Samples| part(cost).mean() / part(&costs[0]).mean();
                let [frame, tick, audio] = [over(|it| &it.frames), over(|it| &it.ticks), over(|it| &it.mixes)];
                println!(
                    "| {level} | {name} | {} | {frame:.2} | {} | {tick:.2} | {audio:.2} |",
                    cost.frames, cost.ticks
                );
            }
        }
        Ok(())
    }

    pub fn hearing(&self) -> Result<()> {
        let [with, without] =
            self.time(HEARING_ROUNDS, [true, false].map(|sensors| json!({"scene": "arena", "sensors": sensors})))?;
        print_heading(&[
            "The arena with 100 bots",
            "Frame, ms (mean / median / 99%)",
            "Over the first",
            "Least and most of a round",
            "99% tick over mean",
        ]);
        for (name, cost) in [("No sensors", &without), ("100 sensors, and 100 noises a second", &with)] {
            let ratio = cost.frames.mean() / without.frames.mean();
            let mut rounds: Vec<_> = cost.rounds.iter().zip(&without.rounds).map(|(own, first)| own / first).collect();
            rounds.sort_by(f64::total_cmp);
            let (least, most, spikiness) = (rounds[0], rounds[rounds.len() - 1], cost.ticks.spikiness());
            println!("| {name} | {} | {ratio:.2} | {least:.2} to {most:.2} | {spikiness:.1} |", cost.frames);
        }
        Ok(())
    }

    pub fn levels(&self) -> Result<()> {
        let case = |zones: bool, sounds: u32, idle: bool, streaming: bool| json!({"scene": "building", "side": 45, "zones": zones, "sounds": sounds, "idle": idle, "streaming": streaming});
        let [bare, idle, busy, streamed] = self.time(
            ROUNDS,
            [
                case(false, 0, true, false),
                case(true, 512, true, false),
                case(true, 512, false, false),
                case(true, 512, false, true),
            ],
        )?;
        print_heading(&[
            "2,025 rooms and 3,960 portals",
            "Frame, ms (mean / median / 99%)",
            "The manager's tick",
            "Loading, ms",
        ]);
        for (name, cost) in [
            ("With none of the addon's nodes", bare),
            ("Idle, with 512 stopped sounds", idle),
            ("With 512 playing", busy),
            ("The same, with a room leaving or coming in every fifth frame", streamed),
        ] {
            println!("| {name} | {} | {} | {:.0} |", cost.frames, cost.ticks, cost.loading.mean() / 1000.0);
        }
        Ok(())
    }
}
