//! Series of times in microseconds, and their statistics.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Default, Deserialize)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// Returns NaN if there are no samples.
    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get(sorted.len().saturating_sub(1) * percent / 100).copied().unwrap_or(f64::NAN)
    }

    /// The 99th percentile divided by the mean.
    pub fn spikiness(&self) -> f64 {
        self.percentile(99) / self.mean()
    }
}

impl fmt::Display for Samples {
    /// The mean, the median and the 99th percentile, in milliseconds.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [mean, median, worst] = [self.mean(), self.percentile(50), self.percentile(99)].map(|time| time / 1000.0);
        let digits = (2.0 - mean.log10().floor()).clamp(0.0, 3.0) as usize;
        write!(formatter, "{mean:.digits$} / {median:.digits$} / {worst:.digits$}")
    }
}
