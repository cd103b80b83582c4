//! Where an object will be next, and how sure that is.

use glam::DVec2;

/// Peaks lie at whole pixels, so no prediction is better than this.
const LEAST_SPREAD: f64 = 1.0;
const LEAST_REACH: f64 = 8.0;
/// Nothing is known of the speed before the first step.
const FIRST_REACH: f64 = 32.0;
/// How much of each new step enters the velocity, and of each new error the spread.
const VELOCITY_GAIN: f64 = 0.6;
const ERROR_GAIN: f64 = 0.3;

#[derive(Clone, Copy)]
pub struct Motion {
    pub place: DVec2,
    /// The velocity in pixels a frame, once the object has moved.
    velocity: Option<DVec2>,
    /// The mean squared errors of expecting it to keep going, and to stay. A diffusing object is better expected to
    /// stay.
    errors: [f64; 2],
    size: f64,
    /// Among look-alikes, a peak that appears further off than this is likelier one more of them.
    pub room: f64,
}

impl Motion {
    pub fn at(place: DVec2, size: f64) -> Self {
        Self {
            place,
            velocity: None,
            errors: [(size / 4.0).max(4.0).powi(2); 2],
            size,
            room: f64::INFINITY,
        }
    }

    fn trusted_velocity(&self) -> DVec2 {
        if self.errors[0] <= self.errors[1] {
            self.velocity.unwrap_or_default()
        } else {
            DVec2::ZERO
        }
    }

    /// Where the object should be, this many `frames` after it was last seen.
    pub fn expected(&self, frames: u32) -> DVec2 {
        self.place + self.trusted_velocity() * f64::from(frames)
    }

    pub fn spread(&self, frames: u32) -> f64 {
        (self.errors[0].min(self.errors[1]) * f64::from(frames))
            .sqrt()
            .max(LEAST_SPREAD)
    }

    /// How far the object can be from where it is expected.
    pub fn reach(&self, frames: u32) -> f64 {
        let by_size = if self.velocity.is_some() {
            0.75 * self.size
        } else {
            self.size.max(FIRST_REACH)
        };
        let guess = (by_size * f64::from(frames).powf(0.25).min(2.0))
            .min(self.room)
            .max(LEAST_REACH);
        let by_motion = |velocity: DVec2| guess.max(4.0 * self.spread(frames.min(4))) + velocity.length() / 2.0;
        self.velocity.map_or(guess, by_motion)
    }

    /// The distance of `to` from the line between the last place and the expected one. The object may have stopped or
    /// turned back unseen.
    pub fn distance_from_path(&self, to: DVec2, frames: u32) -> f64 {
        let path = self.expected(frames) - self.place;
        let along = ((to - self.place).dot(path) / path.length_squared().max(1e-9)).clamp(0.0, 1.0);
        to.distance(self.place + along * path)
    }

    pub fn see(&mut self, place: DVec2, frames: u32) {
        let step = (place - self.place) / f64::from(frames);
        self.place = place;
        let Some(velocity) = &mut self.velocity else {
            let error = self.errors[0].min(step.length_squared().max(4.0));
            (self.velocity, self.errors) = (Some(step), [error, error.max(step.length_squared())]);
            return;
        };
        for (error, miss) in self.errors.iter_mut().zip([step - *velocity, step]) {
            *error += ERROR_GAIN * (miss.length_squared() - *error);
        }
        *velocity += VELOCITY_GAIN * (step - *velocity);
    }
}
