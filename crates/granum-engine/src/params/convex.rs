//! The constants by which the contacts of convex grains are kept and checked.

shared_constants! {
    CONVEX:
    /// The contacts of a convex grain allow for a turn of this many radians in a step,
    LEAST_TURN: f64 = 0.03;
    /// and for this many times the turn that is expected.
    TURN_ALLOWANCE: f64 = 1.5;
    /// The contacts of a pair share a key and a normal. So each is remembered under its normal, tilted by this
    /// times its distance from the centres, in radii.
    MARK_TILT: f64 = 0.7;
    /// This is added to the cosine between two marks if the older was nipped, so that it always finds a successor.
    NIP_PRIORITY: f64 = 2.0;
    /// The contacts that overlap, or lie within this many radii of a pair's deepest, share its crushing force and its impacts.
    SHARING_BAND: f64 = 0.004;
    /// The share of the usual threshold at which a solve stops within its `thorough_sweeps`.
    THOROUGH_CHANGE: f64 = 1.0 / 8192.0;
    /// This share of `max_overlap` is left to the points that make no contact.
    UNLISTED_SINKING: f64 = 0.05;
    /// The guard gives relief for a true overlap of up to this many times its limit. A deeper one is no small
    /// error of the rows, and the step is redone.
    MOST_RELIEVED: f64 = 3.0;
    /// It measures the true overlap of grains whose turning moves their corners by this many times that limit,
    CHECKED_SWAY: f64 = 1.0;
    /// where their travel counts with this weight.
    CHECKED_TRAVEL: f64 = 0.1;
}
