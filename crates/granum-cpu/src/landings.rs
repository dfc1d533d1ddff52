//! What each contact takes from one step into the next: an impact to give back, a wedge or a nip.
//! Twin of `note_landings` in `shaders/integrate.wgsl`.

use granum_engine::SolverParams;
use granum_engine::params::{NOT_LANDED, WEDGED};

use crate::contact_law::Outcome;
use crate::control::Attempt;
use crate::lanes::{LANES, Real};
use crate::tile::{Tile, split};

/// Gives each contact its `rebound` for the next step. Only one that carried load has landed.
pub fn note_landings<T: Real>(
    tile: &mut Tile<T>,
    wedge_breaks: bool,
    attempt: &Attempt,
    params: &SolverParams,
) {
    for number in 0..tile.packs.len() {
        let (pack, detail) = (&tile.packs[number], &tile.details[number]);
        let ([px, py, pz], [nx, ny, nz]) = (&pack.impulse.0, &pack.normal.0);
        let pressures: [T; LANES] = std::array::from_fn(|lane| {
            px[lane] * nx[lane] + py[lane] * ny[lane] + pz[lane] * nz[lane]
        });
        let mut rebounds = std::array::from_fn(|lane| match pressures[lane] > T::default() {
            true => detail.next_rebound[lane],
            false => T::from_f64(NOT_LANDED),
        });
        let has_law = (0..LANES).fold(tile.laws_act, |any, lane| {
            any | (detail.solved_restitution[lane] > T::default())
                | (detail.rebound[lane] <= T::from_f64(WEDGED))
        });
        for lane in (0..LANES).take_while(|_| has_law) {
            let row = (number * LANES + lane) as u32;
            let state = tile.next_state(row, wedge_breaks, attempt.travel, params);
            if let Some(rebound) =
                state.or_else(|| rebound_by_law(tile, row, pressures[lane].into(), attempt))
            {
                rebounds[lane] = T::from_f64(rebound);
            }
        }
        tile.details[number].rebound = rebounds;
    }
}

/// That of a row which has the energy of an impact to give back.
fn rebound_by_law<T: Real>(
    tile: &Tile<T>,
    row: u32,
    pressure: f64,
    attempt: &Attempt,
) -> Option<f64> {
    let (number, lane) = split(row);
    let law = (tile.laws.get(number)).filter(|law| pressure > 0.0 && law.bounces(lane))?;
    let pack = &tile.packs[number];
    let inverse_mass = |slots: [u32; LANES]| tile.copies[slots[lane] as usize].inverse_mass();
    let outcome = Outcome {
        pressure,
        parting: tile.parting(row),
        inverse_mass: inverse_mass(pack.owner) + inverse_mass(pack.other),
        bounce_speed2: attempt.bounce_speed2(tile.details[number].radius[lane].into()),
    };
    law.rebound(lane, &outcome)
}
