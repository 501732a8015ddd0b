//! Maps the host's time, which moves in ticks, to the renderer's, so that sounds fired evenly come out evenly.
//!
//! A tick's commands reach the audio thread anywhere between two of its blocks. The timeline adds just enough latency
//! for the latest of them to be on time, and takes it back when it is no longer needed.

/// The latency that is kept in hand when the rest is taken back.
const MARGIN_SECONDS: f64 = 0.002;
/// A game that outruns real time, as under `--fixed-fps`, does not push its starts further ahead than this.
const LONGEST_LEAD_SECONDS: f64 = 0.15;
/// After a hitch, latency that is plainly not needed is taken back soon, although that shifts a rhythm.
const QUICK: Rule = Rule { seconds: 0.25, least_excess: 0.025 };
/// The rest is taken back only after a spell in which no sound has started.
const QUIET: Rule = Rule { seconds: 1.5, least_excess: 0.001 };

struct Rule {
    /// How long the ticks are watched for.
    seconds: f64,
    least_excess: f64,
}

/// The least time by which any tick has been early since a moment.
struct Watch {
    since: f64,
    least_lead: f64,
}

impl Watch {
    fn starting(since: f64) -> Self {
        Self { since, least_lead: f64::INFINITY }
    }

    /// Notes one tick's lead. Returns the latency that can be taken back, if the rule says to.
    fn excess(&mut self, lead: f64, now: f64, rule: &Rule) -> Option<f64> {
        self.least_lead = self.least_lead.min(lead);
        let ended = (now - self.since >= rule.seconds).then(|| std::mem::replace(self, Self::starting(now)))?;
        Some(ended.least_lead - MARGIN_SECONDS).filter(|&excess| excess > rule.least_excess)
    }
}

pub(crate) struct Timeline {
    /// The renderer's time at the start of the next block, in seconds.
    now: f64,
    /// What to add to the host's time to get the renderer's. `None` before the first tick.
    offset: Option<f64>,
    quick: Watch,
    quiet: Watch,
}

impl Timeline {
    pub fn new() -> Self {
        Self { now: 0.0, offset: None, quick: Watch::starting(0.0), quiet: Watch::starting(0.0) }
    }

    pub fn pass(&mut self, seconds: f64) {
        self.now += seconds;
    }

    /// Notes that the tick at this time of the host's has arrived.
    pub fn receive_tick(&mut self, host_seconds: f64, block_seconds: f64) {
        // The first tick may have only just caught its block, and later ones may just miss theirs.
        let lead = self.offset.map_or(block_seconds, |offset| host_seconds + offset - self.now);
        let mut lead = lead.clamp(0.0, LONGEST_LEAD_SECONDS);
        let (quick, quiet) = (self.quick.excess(lead, self.now, &QUICK), self.quiet.excess(lead, self.now, &QUIET));
        if let Some(excess) = quick.or(quiet) {
            lead -= excess;
            (self.quick, self.quiet) = (Watch::starting(self.now), Watch::starting(self.now));
        }
        self.offset = Some(self.now + lead - host_seconds);
    }

    /// Notes that a sound is starting, so that the latency is left alone for a while.
    pub fn note_start(&mut self) {
        self.quiet = Watch::starting(self.now);
    }

    /// The frames from the start of the next block to a time of the host's. It is 0 if that time has passed.
    pub fn frames_until(&self, host_seconds: f64, rate: f32) -> usize {
        ((host_seconds + self.offset.unwrap_or(0.0) - self.now) * f64::from(rate)).round() as usize
    }
}
