//! The table that itemises a sound's loss of level and of treble.

use godot::classes::Tree;
use godot::global::HorizontalAlignment;
use godot::prelude::*;
use propagation_core::inspect::{Silence, Source};
use propagation_core::paths::{Cause, Loss};
use propagation_core::scene::{HighShelf, PortalId, ZoneId};
use propagation_core::solver::Explanation;
use propagation_core::{Decibels, Hertz, Scene};

use super::node_list;
use crate::convert::from_core_id;
use crate::nodes::editor_state::door_override;
use crate::relay::Connection;

pub(super) struct Table {
    pub tree: Gd<Tree>,
    /// Setting a cell makes the editor redraw, so the rows are set only when they differ from these.
    shown: Vec<Row>,
    _clicks: Connection,
}

#[derive(PartialEq)]
struct Row {
    words: String,
    gain: Decibels,
    cutoff: Hertz,
    /// The core's id of the node that a click on the row selects.
    node: Option<u64>,
    /// The name of one of the editor's colours.
    color: Option<&'static str>,
}

impl Table {
    pub fn new() -> Self {
        let columns = [("Along the loudest path", 200.0), ("Level", 80.0), ("Treble ends", 96.0)];
        let (mut tree, clicks) = node_list("Breakdown", &columns, 0);
        tree.add_theme_constant_override("v_separation", 0);
        for margin in ["inner_item_margin_top", "inner_item_margin_bottom"] {
            tree.add_theme_constant_override(margin, 1);
        }
        Self { tree, shown: Vec::new(), _clicks: clicks }
    }

    pub fn show(&mut self, source: &Source, explanation: Option<&Explanation>, scene: &Scene) {
        self.set_rows(explanation.map_or_else(Vec::new, |explanation| rows_of(source, explanation, scene)));
    }

    pub fn clear(&mut self) {
        self.set_rows(Vec::new());
    }

    fn set_rows(&mut self, rows: Vec<Row>) {
        if rows == self.shown {
            return;
        }
        // The items are reused when possible, which keeps the scroll position and the selection.
        if rows.len() != self.shown.len() {
            self.tree.clear();
            (0..=rows.len()).for_each(|_| drop(self.tree.create_item()));
        }
        let items: Vec<_> =
            self.tree.get_root().map(|root| root.get_children().iter_shared().collect()).unwrap_or_default();
        for (row, mut item) in rows.iter().zip(items) {
            let cutoff = match row.cutoff.0 {
                20_000.0.. => String::new(),
                hertz @ 1000.0.. => format!("{:.1} kHz", hertz / 1000.0),
                hertz => format!("{hertz:.0} Hz"),
            };
            let gain = if row.gain.0.abs() < 0.05 { "0.0 dB".to_owned() } else { format!("{:+.1} dB", row.gain.0) };
            let color = self.tree.get_theme_color_ex(row.color.unwrap_or("font_color")).theme_type("Editor").done();
            for (column, text) in (0..).zip([&row.words, &gain, &cutoff]) {
                item.set_text(column, text);
                item.set_custom_color(column, color);
                item.set_text_alignment(
                    column,
                    if column == 0 { HorizontalAlignment::LEFT } else { HorizontalAlignment::RIGHT },
                );
            }
            item.set_metadata(0, &row.node.map_or(0, u64::cast_signed).to_variant());
        }
        self.shown = rows;
    }
}

fn rows_of(source: &Source, explanation: &Explanation, scene: &Scene) -> Vec<Row> {
    let matters = |item: &&Loss| !matches!(item.cause, Cause::SourceZone(_)) || item.gain != Decibels::UNITY;
    let worst = explanation.losses.iter().map(|item| item.gain).fold(Decibels(-3.0), Decibels::min);
    let items = explanation.losses.iter().filter(matters).map(|&Loss { cause, gain, cutoff }| {
        let (words, node) = describe(cause, scene);
        Row { words, gain, cutoff, node, color: (gain == worst).then_some("warning_color") }
    });
    let sums = match source {
        Source::Sound(_) => ["Total, as query() gives it", "Heard, with its volume and falloff"],
        Source::Bed(_) => ["Total, against its own zone", "Heard, with its volume"],
    };
    let figures = [(explanation.total, explanation.cutoff), (explanation.heard, explanation.heard_cutoff)];
    let sums = sums.into_iter().zip(figures).map(|(words, (gain, cutoff))| Row {
        words: words.to_owned(),
        gain,
        cutoff,
        node: None,
        color: Some("accent_color"),
    });
    items.chain(sums).collect()
}

fn zone_name(scene: &Scene, id: ZoneId) -> &str {
    scene.zone(id).map_or("", |zone| &zone.name)
}

/// A door's own scene often has a portal that is merely called "Portal", so the parent is named too.
fn portal_name(id: PortalId) -> String {
    let Some(node) = crate::convert::alive::<Node>(from_core_id(id.0)) else { return String::new() };
    match node.get_owner().filter(|owner| Some(owner) != crate::editor::edited_scene().as_ref()) {
        Some(owner) => format!("{}/{}", owner.get_name(), node.get_name()),
        None => node.get_name().to_string(),
    }
}

fn describe(cause: Cause, scene: &Scene) -> (String, Option<u64>) {
    let words = match cause {
        Cause::SourceZone(zone) => return (format!("Base volume of {}", zone_name(scene, zone)), Some(zone.0)),
        Cause::Room(zone, meters) => return (format!("{meters:.1} m across {}", zone_name(scene, zone)), Some(zone.0)),
        Cause::Outside(zone, 0.0) => return (format!("Within {}", zone_name(scene, zone)), Some(zone.0)),
        Cause::Outside(zone, meters) => {
            return (format!("{meters:.1} m from {}", zone_name(scene, zone)), Some(zone.0));
        }
        Cause::Portal(id) => {
            let state = match scene.portal(id).map_or(1.0, |portal| portal.door.openness) {
                1.0 => "open".to_owned(),
                0.0 => "shut".to_owned(),
                share => format!("{:.0}% open", 100.0 * share),
            };
            let trial = if from_core_id(id.0).and_then(door_override).is_some() { ", on trial" } else { "" };
            return (format!("{} ({state}{trial})", portal_name(id)), Some(id.0));
        }
        Cause::Distance(meters) => format!("Distance, {meters:.1} m"),
        Cause::Wall => "Through the wall".to_owned(),
        Cause::WaterSurface => "The water's surface".to_owned(),
        Cause::Bends => "Bends".to_owned(),
        Cause::Muffling => "Muffling".to_owned(),
        Cause::Occlusion(amount) => format!("Occlusion, {:.0}%", 100.0 * amount),
        Cause::Air => "Air".to_owned(),
        Cause::Cone => "Emission angle".to_owned(),
        Cause::DistanceFilter(HighShelf { cutoff, gain }) => {
            format!("Distance filter, heard in place of air: {:+.0} dB at {:.1} kHz", gain.0, cutoff.0 / 1000.0)
        }
        Cause::OtherPaths => "With the other paths".to_owned(),
        Cause::Reverb(0.0) => "No reverb".to_owned(),
        Cause::Reverb(seconds) => format!("Reverb, {seconds:.2} s"),
        Cause::Shelter => "Shelter from the open air".to_owned(),
    };
    (words, None)
}

/// Says why a source is silent, and what to do about it.
pub(super) fn reason_for(silence: Silence, scene: &Scene) -> String {
    match silence {
        Silence::Misplaced => "Its position is not usable, or its Zone is not in this scene.".to_owned(),
        Silence::OutsideZones => {
            "It or the listener is in no zone, and Silence Outside Graph is on. Add a zone with Outdoors on.".to_owned()
        }
        Silence::NoPath(from, to) => format!(
            "No portals lead from \"{}\" to \"{}\". Add an AudioPortal3D.",
            zone_name(scene, from),
            zone_name(scene, to)
        ),
        Silence::Shut(portal) => {
            format!("\"{}\" lets nothing through. Open it, or raise its transmission.", portal_name(portal))
        }
        Silence::OutOfRange(meters) => format!("Its path is longer than its Max Distance of {meters} m. Raise that."),
        Silence::TooFaint => "It arrives below -100 dB. Listen from closer by, to see where its level goes.".to_owned(),
    }
}
