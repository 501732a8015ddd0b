//! Bakes on a thread of its own, which touches nothing of Godot's.

use std::sync::Arc;
use std::thread::JoinHandle;

use propagation_bake::{Job, Level, MOST_CELLS, MOST_TRIANGLES, Plan, Progress, Refusal};

use super::geometry::{Geometry, IGNORED_GROUP, faces_of};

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
            Self::Refused(Refusal::TooLarge { cell: Some(cell) }) => {
                ("bake size", format!("The level needs over {cells} million cells. A cell_size of {cell} would do; or {remedy}"))
            }
            Self::Refused(Refusal::TooLarge { cell: None }) => ("bake size", format!("The level is too large at any cell_size, so {remedy}")),
            Self::Refused(Refusal::UnusableCell) | Self::Broken => {
                ("bake fault", "The bake failed, which is a fault in the addon. Try another cell_size, and please report it.".to_owned())
            }
        };
        FailureMessage { topic, text }
    }
}

/// Dropping it stops the bake.
pub(super) struct Worker {
    progress: Arc<Progress>,
    thread: Option<JoinHandle<Result<Plan, Failure>>>,
}

impl Worker {
    /// Starts a bake. The plan refers to the geometry's solids and loose objects by index.
    pub fn start(geometry: &Geometry, cell: f32, spare_threads: usize) -> Self {
        let (progress, cores) =
            (Arc::new(Progress::default()), std::thread::available_parallelism().map_or(1, usize::from));
        let (shared, parts, objects) = (progress.clone(), geometry.solids.clone(), geometry.loose_objects.clone());
        let bake = move || {
            let mut level = Level::default();
            for part in &parts {
                level.add_part(faces_of(part));
            }
            level.set_loose_objects(objects);
            let job = Job::new(level, cell).map_err(Failure::Refused)?;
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
