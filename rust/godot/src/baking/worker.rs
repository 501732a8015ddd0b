//! Bakes on a thread of its own, which touches nothing of Godot's.

use std::sync::Arc;
use std::thread::JoinHandle;

use propagation_bake::{Job, Level, MOST_CELLS, MOST_TRIANGLES, Plan, Progress, Refusal};

use super::geometry::{Geometry, faces_of};
use super::omissions::IGNORED_GROUP;

/// A moving object with more triangles than this is not looked at as a door.
const DOOR_TRIANGLES: usize = 20_000;

/// The baker's properties that the worker needs.
#[derive(Clone, Copy)]
pub(super) struct BakeSettings {
    pub cell: f32,
    pub open_topped_rooms: bool,
}

/// What to tell the user about a level whose ceilings are usually at this height.
pub(super) fn not_in_meters(headroom: f32) -> String {
    let digits = if headroom < 1.0 { 2 } else { 0 };
    format!(
        "The level's ceilings are about {headroom:.digits$} units high. If it is not in metres, scale it so that \
        one unit is one metre, such as with Root Scale in its import settings."
    )
}

/// Why a bake produced no plan.
pub(super) enum Failure {
    Refused(Refusal),
    Broken,
}

/// What to tell the user about a failed bake.
pub(super) struct FailureMessage {
    /// Each topic is logged only once for a baker.
    pub topic: &'static str,
    pub text: String,
}

impl Failure {
    pub fn describe(&self) -> FailureMessage {
        let (cells, triangles) = (MOST_CELLS / 1_000_000, MOST_TRIANGLES / 1_000_000);
        let remedy = format!("bake the level in parts, or put scenery in the group {IGNORED_GROUP}.");
        let (topic, text) = match self {
            Self::Refused(Refusal::Empty) => (
                "bake empty",
                "It found nothing to bake. Put it beside the level's static bodies, CSG, GridMaps or meshes, under the \
                same parent, and check Collision Mask and Geometry Source."
                    .to_owned(),
            ),
            Self::Refused(Refusal::TooDetailed) => ("bake size", format!("The level has over {triangles} million triangles, so {remedy}")),
            Self::Refused(Refusal::TooLarge { cell: Some(cell), .. }) => {
                ("bake size", format!("The level needs over {cells} million cells. A cell_size of {cell} would do; or {remedy}"))
            }
            Self::Refused(Refusal::TooLarge { cell: None, .. }) => ("bake size", format!("The level is too large at any cell_size, so {remedy}")),
            Self::Refused(Refusal::UnusableCell) | Self::Broken => {
                ("bake fault", "The bake failed, which is a fault in the addon. Try another cell_size, and please report it.".to_owned())
            }
        };
        match self {
            &Self::Refused(Refusal::TooLarge { odd_headroom: Some(headroom), .. }) => {
                FailureMessage { topic, text: format!("{text} {}", not_in_meters(headroom)) }
            }
            _ => FailureMessage { topic, text },
        }
    }
}

/// Dropping it stops the bake.
pub(super) struct Worker {
    progress: Arc<Progress>,
    thread: Option<JoinHandle<Result<Plan, Failure>>>,
}

impl Worker {
    /// Starts a bake. The plan refers to the geometry's solids and loose objects by index.
    pub fn start(geometry: &Geometry, settings: BakeSettings, spare_threads: usize) -> Self {
        let (progress, cores) =
            (Arc::new(Progress::default()), std::thread::available_parallelism().map_or(1, usize::from));
        let (shared, parts, objects) = (progress.clone(), geometry.solids.clone(), geometry.loose_objects.clone());
        let moving: Vec<_> = geometry.left_out.iter().map(|leaf| leaf.parts.clone()).collect();
        let bake = move || {
            let triangles_of = |part: usize| faces_of(&parts[part]).take_while(|_| !shared.is_cancelled());
            let mut level = Level::read(parts.len(), triangles_of).map_err(Failure::Refused)?;
            let triangles =
                moving.iter().map(|parts| Vec::from_iter(parts.iter().flat_map(faces_of).take(DOOR_TRIANGLES + 1)));
            level.moving_objects = triangles.filter(|triangles| triangles.len() <= DOOR_TRIANGLES).collect();
            level.loose_objects = objects;
            if settings.open_topped_rooms {
                level.add_lids(&shared).ok_or(Failure::Broken)?;
            }
            let job = Job::new(level, settings.cell).map_err(Failure::Refused)?;
            job.run(cores.saturating_sub(spare_threads), &shared).ok_or(Failure::Broken)
        };
        Self { progress, thread: std::thread::Builder::new().name("audio zone bake".into()).spawn(bake).ok() }
    }

    pub fn done(&self) -> f32 {
        self.progress.done()
    }

    pub fn is_finished(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub fn wait(mut self) -> Result<Plan, Failure> {
        self.thread.take().and_then(|thread| thread.join().ok()).unwrap_or(Err(Failure::Broken))
    }
}

impl Drop for Worker {
    /// Waits for the thread to end, since the library may be about to unload.
    fn drop(&mut self) {
        self.progress.cancel();
        drop(self.thread.take().map(JoinHandle::join));
    }
}
