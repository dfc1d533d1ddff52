//! The constants by which the contacts of bodies are found.

shared_constants! {
    BODY_CONTACTS:
    /// A leeway is this many times the travel that is expected in the step,
    TRAVEL_ALLOWANCE: f64 = 2.0;
    /// and this many half-thicknesses, for a body that is pushed from rest.
    RESTING_LEEWAY: f64 = 0.04;
    /// Two shapes are thin if both extend by more than this many half-thicknesses.
    THIN: f64 = 8.0;
    /// A contact is not continued by one whose normal has a lower cosine with its own.
    SAME_SIDE: f64 = 0.7;
    /// The share of the allowed overlap that is left to points without a contact.
    UNLISTED_SHARE: f64 = 1.0 / 3.0;
    /// A cylinder rolls if the contact's normal leans from its axis by a sine above this.
    ROLLING_LEAN: f64 = 0.01;
    /// Directions with a cosine above this are parallel.
    PARALLEL: f64 = 0.999;
    /// What has less room in a drum than this share of its own radius is held, and does not go round.
    LEAST_ORBIT: f64 = 0.02;
    /// The polygon that stands for a cylinder's end lies beyond this share of its radius.
    ON_RIM: f64 = 0.98;
    /// A circle bulges by this share of its radius beyond four points on it.
    BULGE: f64 = 0.3;
    /// A point of a rim within this angle of the lowest, in radians, stands for that one.
    LOWEST: f64 = 0.05;
}
