//! Finds a number in a snapshot that no game could have saved.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::geometry::WORLD_LIMIT_METERS;
use crate::settings::Settings;

const METERS: f64 = WORLD_LIMIT_METERS as f64;

fn range_of(field: &str) -> Option<RangeInclusive<f64>> {
    Some(match field {
        "openness" | "open_transmission" | "closed_transmission" | "wall_transmission" | "transmission" => 0.0..=1.0,
        "absorption" | "scattering" | "diffusion" | "density" => 0.0..=1.0,
        "cutoff" | "open_cutoff" | "closed_cutoff" | "wall_cutoff" => 20.0..=96_000.0,
        "base_volume" | "max_level" | "level" | "treble" | "reverb_send" => -200.0..=120.0,
        "volume" => -200.0..=200.0,
        "activation_radius" | "Curve" => 0.0..=f32::MAX as f64,
        "listener" | "position" => -METERS..=METERS,
        "unit_size" | "max_distance" | "pitch" | "decay" | "high_ratio" | "to" => f64::MIN_POSITIVE..=METERS,
        "entry_fade_meters" | "pre_delay" | "from" => 0.0..=METERS,
        "falloff" => 0.0..=10.0,
        "muffling_db_per_meter" => -100.0..=100.0,
        _ => return Settings::range_of(field),
    })
}

/// Describes the first out-of-range number under `value`, with its JSON path. `field` is the name that `value` is
/// stored under.
pub(super) fn fault_in(value: &Value, field: &str) -> Option<String> {
    match value {
        Value::Object(fields) => {
            fields.iter().find_map(|(field, value)| Some(format!(".{field}{}", fault_in(value, field)?)))
        }
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(index, item)| Some(format!("[{index}]{}", fault_in(item, field)?)))
        }
        Value::Number(number) => {
            // Compare as `f32`, because a limit such as 0.1 is saved as a slightly different number.
            let (number, range) = (number.as_f64()? as f32, range_of(field).unwrap_or(-1e30..=1e30));
            let [low, high] = [range.start(), range.end()].map(|&end| end as f32);
            let is_usable = (low..=high).contains(&number) && (number != 0.0 || range.contains(&0.0));
            (!is_usable).then(|| format!(" is {value}, which is not between {low} and {high}"))
        }
        _ => None,
    }
}
