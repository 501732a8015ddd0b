//! The `bus` property of the nodes that make sound.

use godot::classes::AudioServer;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyInfo};

use crate::input::Subject;

/// The default bus of ambient sources, which the manager adds if the project lacks it.
pub const AMBIENCE_BUS: &str = "Ambience";

pub fn warn_if_no_bus(bus: &StringName, subject: &Subject) {
    if *bus != AMBIENCE_BUS && AudioServer::singleton().get_bus_index(bus) < 0 {
        subject.warn_once("bus", || {
            format!("There is no bus \"{bus}\", so it plays on Master. Add the bus or choose another.")
        });
    }
}

/// Turns a `bus` property into a choice of the project's buses, plus `extra`, which may not exist yet.
pub(super) fn list_buses(property: &mut PropertyInfo, extra: Option<&str>) {
    if property.property_name == "bus" {
        let server = AudioServer::singleton();
        let mut names: Vec<_> = (0..server.get_bus_count()).map(|bus| server.get_bus_name(bus).to_string()).collect();
        names.extend(extra.map(str::to_owned).filter(|extra| !names.contains(extra)));
        property.hint_info.hint = PropertyHint::ENUM;
        property.hint_info.hint_string = names.join(",").as_str().into();
    }
}
